#include "tasks/targets/upsert.h"

#include <fmt/core.h>

#include "tasks/system/text.h"
#include "tasks/targets/sink.h"

namespace millrace {
namespace {

std::string key_text(const TableSpec& table, const RowBatch& rows, std::size_t row) {
  std::vector<std::string> key;
  for (const std::size_t column : table.key) {
    key.push_back(table.columns[column].name + " = " +
                  in_quotes(cell_text(rows.cell(row, column))));
  }
  return join(key, ", ");
}

void check_upsert(const TableSpec& table, const RowBatch& rows, std::size_t row,
                  const StoredRow& offered, const std::optional<StoredRow>& stored) {
  const RowAction action = rows.links(row).action;
  const Position at{rows.links(row).line};
  if (!stored && action == RowAction::update) {
    throw Refused(fmt::format("table '{}' has no row with {} to update", table.name,
                              key_text(table, rows, row)),
                  "Deliver that row first, or leave out `action` to upsert.", at);
  }
  if (stored && action == RowAction::insert) {
    throw Refused(
        fmt::format("table '{}' already has a row with {}", table.name, key_text(table, rows, row)),
        "Give the row the action DD_UPDATE, or leave out `action` to upsert.", at);
  }
  if (stored && action == RowAction::write && stored->file_id == offered.file_id &&
      offered.parent_id != 0 && stored->parent_id == offered.parent_id) {
    throw Refused(
        fmt::format("rows {} and {} of one parent in table '{}' share the key {}", stored->position,
                    offered.position, table.name, key_text(table, rows, row)),
        "Add a column to the key that tells them apart, or remove the key: a parent's "
        "children are replaced as a set without one.",
        at);
  }
}

}  // namespace

UpsertStep decide_upsert(const TableSpec& table, const RowBatch& rows, std::size_t row,
                         const FileTag& file, const StoredRow& offered,
                         const std::optional<StoredRow>& stored, TableChanges& changes) {
  Overwrites& overwrites = changes.overwrites;
  if (stored && stored->file_id > file.yields_after && stored->file_id != file.file_id) {
    overwrites.withheld.add(table.name, 1);
    overwrites.yielded_to[stored->file_id].add(table.name, 1);
    changes.upserted.push_back({offered.id, offered.id, true});
    return UpsertStep::yield;
  }
  check_upsert(table, rows, row, offered, stored);
  // A row that someone else has inserted may have no id, and so no children to replace.
  const bool has_id = stored && stored->id != 0;
  const bool removes = rows.links(row).action == RowAction::remove;
  if (has_id || removes)
    changes.upserted.push_back({offered.id, has_id ? stored->id : offered.id, removes});
  if (stored) overwrites.lost_by[stored->file_id].add(table.name, 1);
  if (removes) {
    overwrites.lost_by[file.file_id].add(table.name, 1);
    return UpsertStep::remove;
  }
  if (!stored) return UpsertStep::insert;
  (stored->file_id == file.file_id ? overwrites.of_same_file : overwrites.of_earlier_files)
      .add(table.name, 1);
  return UpsertStep::update;
}

}  // namespace millrace
