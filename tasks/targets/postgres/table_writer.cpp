#include "tasks/targets/postgres/table_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tasks/core/text.h"

namespace millrace::postgres {
namespace {

std::vector<std::size_t> all_up_to(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// The table `v` of the first parameters: a column vN for each of `columns`, and the row's number.
std::string unnested(const std::vector<std::size_t>& columns) {
  std::vector<std::string> parameters;
  std::vector<std::string> names;
  for (const std::size_t column : columns) {
    parameters.push_back(fmt::format("${}::text[]", parameters.size() + 1));
    names.push_back(fmt::format("v{}", column));
  }
  return fmt::format("unnest({}) WITH ORDINALITY v ({}, n)", join(parameters, ", "),
                     join(names, ", "));
}

}  // namespace

TableWriter::TableWriter(Transaction& transaction, RowIds& ids, const TableSpec& spec,
                         std::size_t rank)
    : transaction_(transaction),
      ids_(ids),
      spec_(spec),
      rank_(rank),
      table_(ensure_table(transaction, spec)) {
  describe();
  ids.stay_above(transaction.query("SELECT max(_id) FROM " + table_.sql_name).integer());
}

void TableWriter::describe() {
  columns_.clear();
  spellers_.clear();
  for (const ColumnSpec& column : spec_.columns) {
    columns_.push_back(table_.find(column.name));
    spellers_.emplace_back(column.name, *columns_.back());
  }
  std::vector<std::string> names;
  for (const ColumnSpec& column : spec_.written_columns())
    names.push_back(table_.find(column.name)->sql_name);
  copy_sql_ = fmt::format("COPY {} ({}) FROM STDIN", table_.sql_name, join(names, ", "));
}

void TableWriter::follow_values(const RowBatch& rows) {
  const auto read_types = [&] {
    table_ = find_table(transaction_, spec_.name).value();
    describe();
  };
  if (has_widened_) read_types();  // that may have been undone
  bool changed = false;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (spec_.columns[column].type.kind == Kind::any && columns_[column]->follows_values)
      changed |= widen_column(transaction_, table_, *columns_[column], rows, column);
  }
  has_widened_ |= changed;
  if (changed) read_types();
}

std::vector<Upserted> TableWriter::write(const RowBatch& rows, const FileTag& file,
                                         Overwrites& overwrites) {
  follow_values(rows);
  try {
    if (!spec_.key.empty()) return upsert(rows, file, overwrites);
  } catch (const Failure& failure) {
    if (!failure.blames_values()) throw;
    throw refusal(failure, spec_.name, rows.size() == 1 ? rows.links(0).line : 0);
  }
  Transaction::Copy& copy = transaction_.copy(copy_sql_, spec_.name, rank_);
  for (std::size_t row = 0; row < rows.size(); ++row)
    insert(rows, row, ids_.id_of(file.id_base + rows.links(row).id), file, copy);
  transaction_.added();
  return {};
}

void TableWriter::insert(const RowBatch& rows, std::size_t row, std::int64_t id,
                         const FileTag& file, Transaction::Copy& copy) {
  std::string& out = copy.rows;
  const RowLinks& links = rows.links(row);
  const auto cells = rows.row(row, spellers_.size());
  append_field(out, id);
  for (std::size_t column = 0; column < cells.size(); ++column)
    append_field(out += '\t', spellers_[column].spell(rows, row, cells[column]));
  if (!spec_.parents.empty() && links.parent_id == 0) {
    out += "\t\\N\t\\N";
  } else if (!spec_.parents.empty()) {
    append_field(out += '\t', ids_.id_of(file.id_base + links.parent_id));
    append_field(out += '\t', links.position);
  }
  append_field(out += '\t', file.name);
  append_field(out += '\t', file.file_id);
  out += '\n';
  copy.lines.push_back(links.line);
}

std::vector<Upserted> TableWriter::upsert(const RowBatch& rows, const FileTag& file,
                                          Overwrites& overwrites) {
  transaction_.be_alone();
  std::vector<Keyed> keys;
  const std::vector<std::size_t> key_of = look_up(rows, keys);
  std::vector<Upserted> upserted;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const RowLinks& links = rows.links(row);
    Keyed& key = keys[key_of[row]];
    StoredRow offered{ids_.id_of(file.id_base + links.id), file.file_id,
                      links.parent_id != 0 ? ids_.id_of(file.id_base + links.parent_id) : 0,
                      links.position};
    if (yields(spec_, file, key.row, overwrites)) {
      upserted.push_back({offered.id, offered.id, true});
      key.stays = true;
      continue;
    }
    check_upsert(spec_, rows, row, offered, key.row);
    const bool removes = links.action == RowAction::remove;
    const std::int64_t kept_id = key.row && key.row->id != 0 ? key.row->id : offered.id;
    if (key.row || removes) upserted.push_back({offered.id, kept_id, removes});
    if (key.row && !removes) count_overwrite(spec_, offered, *key.row, overwrites);
    offered.id = kept_id;
    key.row = removes ? std::nullopt : std::optional(offered);
    key.was_removed |= removes;
    key.latest = row;
  }
  remove(rows, keys);
  update(rows, keys, file);
  for (const Keyed& key : keys) {
    if (!key.row || (key.was_stored && !key.was_removed)) continue;
    insert(rows, key.latest, key.row->id, file, transaction_.copy(copy_sql_, spec_.name, rank_));
  }
  transaction_.added();
  return upserted;
}

// Returns each row's place in `keys`. The server says which keys are equal.
std::vector<std::size_t> TableWriter::look_up(const RowBatch& rows, std::vector<Keyed>& keys) {
  std::vector<std::string> values;
  for (const std::size_t column : spec_.key) values.push_back(value_of(column));
  const Result found = transaction_.query(
      fmt::format(
          "SELECT CASE WHEN ROW({0}) IS NOT NULL THEN min(n) OVER (PARTITION BY {0}) ELSE n "
          "END, s.* FROM {1} LEFT JOIN LATERAL (SELECT true, _id, _file_id, {2} FROM {3} t "
          "WHERE {4} LIMIT 1) s ON true ORDER BY v.n",
          join(values, ", "), unnested(spec_.key),
          spec_.parents.empty() ? "0, 0" : "_parent_id, _position", table_.sql_name,
          key_condition()),
      arrays(rows, all_up_to(rows.size()), spec_.key));
  std::vector<std::size_t> key_of;
  for (int row = 0; row < found.size(); ++row) {
    const auto first = static_cast<std::size_t>(found.integer(row) - 1);
    key_of.push_back(first < key_of.size() ? key_of[first] : keys.size());
    if (key_of.back() < keys.size()) continue;
    Keyed& key = keys.emplace_back();
    key.was_stored = found.truth(row, 1);
    if (!key.was_stored) continue;
    key.row = {found.integer(row, 2), found.integer(row, 3), found.integer(row, 4),
               found.integer(row, 5)};
  }
  return key_of;
}

void TableWriter::remove(const RowBatch& rows, const std::vector<Keyed>& keys) {
  std::vector<std::size_t> chosen;
  for (const Keyed& key : keys) {
    if (key.was_stored && key.was_removed) chosen.push_back(key.latest);
  }
  if (chosen.empty()) return;
  transaction_.query(fmt::format("DELETE FROM {} t USING {} WHERE {}", table_.sql_name,
                                 unnested(spec_.key), key_condition()),
                     arrays(rows, chosen, spec_.key));
}

void TableWriter::update(const RowBatch& rows, const std::vector<Keyed>& keys,
                         const FileTag& file) {
  std::vector<std::size_t> chosen;
  Array ids;
  Array parents;
  Array positions;
  for (const Keyed& key : keys) {
    if (!key.was_stored || key.was_removed || key.stays) continue;
    chosen.push_back(key.latest);
    ids.add(key.row->id);
    parents.add(key.row->parent_id);
    positions.add(key.row->position);
  }
  if (chosen.empty()) return;
  const std::vector<std::size_t> columns = all_up_to(columns_.size());
  Parameters parameters = arrays(rows, chosen, columns);
  const auto add = [&](Parameter parameter) {
    parameters.push_back(std::move(parameter));
    return parameters.size();
  };
  std::string assignments = fmt::format("_id = (${}::bigint[])[v.n]", add(ids));
  assignments += fmt::format(", _file = ${}", add(file.name));
  assignments += fmt::format(", _file_id = ${}", add(file.file_id));
  if (!spec_.parents.empty()) {
    assignments += fmt::format(", _parent_id = nullif((${}::bigint[])[v.n], 0)", add(parents));
    assignments += fmt::format(", _position = nullif((${}::bigint[])[v.n], 0)", add(positions));
  }
  for (const std::size_t column : columns)
    assignments += fmt::format(", {} = {}", columns_[column]->sql_name, value_of(column));
  transaction_.query(fmt::format("UPDATE {} t SET {} FROM {} WHERE {}", table_.sql_name,
                                 assignments, unnested(columns), key_condition()),
                     parameters);
}

Parameters TableWriter::arrays(const RowBatch& rows, const std::vector<std::size_t>& chosen,
                               const std::vector<std::size_t>& columns) {
  Parameters parameters;
  for (const std::size_t column : columns) {
    Array values;
    for (const std::size_t row : chosen)
      values.add(spellers_[column].spell(rows, row, rows.row(row, spellers_.size())[column]));
    parameters.emplace_back(values);
  }
  return parameters;
}

std::string TableWriter::value_of(std::size_t column) const {
  return fmt::format("v.v{}::{}", column, columns_[column]->cast);
}

std::string TableWriter::key_condition() const {
  std::vector<std::string> terms;
  for (const std::size_t column : spec_.key)
    terms.push_back(fmt::format("t.{} = {}", columns_[column]->sql_name, value_of(column)));
  return join(terms, " AND ");
}

}  // namespace millrace::postgres
