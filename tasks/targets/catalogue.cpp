#include "tasks/targets/catalogue.h"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

#include "tasks/system/clock.h"
#include "tasks/system/text.h"
#include "tasks/targets/row_writer.h"
#include "tasks/targets/sql/dialect.h"

namespace millrace {
namespace {

// Stored ids count from 1, and NULL, which reads as 0, is PathEntry::kNone.
SqlValue stored_id(int index) {
  return index == PathEntry::kNone ? SqlValue(nullptr) : SqlValue(index + 1);
}

int index_at(const SqlRow& row, int column) {
  return static_cast<int>(row.integer(column)) - 1;
}

bool can_store(const SqlDialect& dialect, const std::string& text) {
  return dialect.traits.stores_nul || text.find('\0') == std::string::npos;
}

Refused unstorable_path(const std::string& path, std::string_view reason) {
  return {fmt::format("the database cannot store the name {}: {}", in_quotes(path), reason),
          "Correct the file."};
}

std::vector<int> shifted(std::vector<int> ids, int by) {
  for (int& id : ids) id += by;
  return ids;
}

// The column `history`: what earlier files have shown, as a JSON object without empty members.
std::string history_of(const PathEntry& entry) {
  boost::json::object history;
  if (!entry.former_columns.empty())
    history["former_columns"] = boost::json::value_from(entry.former_columns);
  if (!entry.follows.empty())
    history["follows"] = boost::json::value_from(shifted(entry.follows, 1));
  if (entry.keeps_order) history["keeps_order"] = true;
  for (const std::vector<int>& line : entry.header_lines) {
    boost::json::value& lines =
        history.emplace("header_lines", boost::json::array()).first->value();
    lines.as_array().push_back(boost::json::value_from(shifted(line, 1)));
  }
  return history.empty() ? "" : boost::json::serialize(history);
}

// Returns false if one of them is not as Catalogue::store() writes it.
bool read_json_columns(const std::string& links, const std::string& history, PathEntry& entry) try {
  if (!links.empty())
    entry.links = boost::json::value_to<decltype(entry.links)>(boost::json::parse(links));
  if (history.empty()) return true;
  const boost::json::object members = boost::json::parse(history).as_object();
  const auto read = [&]<typename Member>(std::string_view name, Member& member) {
    if (members.contains(name)) member = boost::json::value_to<Member>(members.at(name));
  };
  read("former_columns", entry.former_columns);
  read("follows", entry.follows);
  read("keeps_order", entry.keeps_order);
  read("header_lines", entry.header_lines);
  entry.follows = shifted(entry.follows, -1);
  for (std::vector<int>& line : entry.header_lines) line = shifted(line, -1);
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

std::vector<PathEntry> Catalogue::paths() {
  std::vector<PathEntry> entries;
  const auto edited_at = [&](std::size_t index) {
    return Error(fmt::format("_millrace_paths in {} was edited at id {}; restore it from a backup",
                             dialect_.traits.database, index + 1));
  };
  const auto add = [&](const SqlRow& row) {
    const int index = index_at(row, 0);
    const auto type = ColumnType::parse(row.text(9));
    if (index != std::ssize(entries) || index_at(row, 1) >= index || index_at(row, 11) >= index ||
        !type)
      throw edited_at(entries.size());
    entries.push_back({.parent = index_at(row, 1),
                       .name = row.text(2),
                       .space = row.text(3),
                       .attribute = row.truth(4),
                       .path = row.text(5),
                       .rows_table = row.text(6),
                       .table = row.text(7),
                       .column = row.text(8),
                       .type = *type,
                       .mixed = row.truth(10),
                       .same_as = index_at(row, 11),
                       .header = row.text(12)});
    if (!read_json_columns(row.text(13), row.text(14), entries.back()))
      throw edited_at(entries.size() - 1);
    return SqlConnection::Reading::go_on;
  };
  dialect_.read(
      fmt::format("SELECT id, parent_id, name, namespace, is_attribute, path, rows_table, "
                  "table_name, column_name, type, is_mixed, same_as_id, {} FROM _millrace_paths "
                  "ORDER BY id",
                  dialect_.header().is_format_1 ? "NULL, NULL, NULL" : "header, links, history"),
      {}, add);
  const auto is_unknown = [&](int index) { return index < 0 || index >= std::ssize(entries); };
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const auto has_unknown = [&](const auto& ids) { return std::ranges::any_of(ids, is_unknown); };
    if (has_unknown(entries[index].follows) ||
        std::ranges::any_of(entries[index].header_lines, has_unknown))
      throw edited_at(index);
  }
  return entries;
}

void Catalogue::store(int index, const PathEntry& entry) {
  if (!can_store(dialect_, entry.path)) throw unstorable_path(entry.path, "it has a NUL character");
  const std::string links =
      entry.links.empty() ? "" : boost::json::serialize(boost::json::value_from(entry.links));
  const std::string history = history_of(entry);
  dialect_.begin_change();
  try {
    dialect_.run("DELETE FROM _millrace_paths WHERE id = $1", {stored_id(index)});
    dialect_.run(
        "INSERT INTO _millrace_paths VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, "
        "$13, $14, $15)",
        {stored_id(index), entry.path, SqlValue::null_if_empty(entry.rows_table),
         SqlValue::null_if_empty(entry.table), SqlValue::null_if_empty(entry.column),
         entry.type.name(), stored_id(entry.parent), entry.name, entry.space, entry.attribute,
         entry.mixed, stored_id(entry.same_as), SqlValue::null_if_empty(entry.header),
         SqlValue::null_if_empty(links), SqlValue::null_if_empty(history)});
  } catch (const SqlFailure& failure) {
    if (!failure.blames_values()) throw;
    throw unstorable_path(entry.path, failure.reason);
  }
}

void Catalogue::record_change(const std::string& file, const std::string& path,
                              const std::string& change) {
  dialect_.begin_change();
  dialect_.run(
      "INSERT INTO _millrace_changes (changed_at, file, path, change) VALUES ($1, $2, $3, $4)",
      {utc_timestamp(now()), file, can_store(dialect_, path) ? path : printable(path), change});
}

std::set<std::string> Catalogue::format_1_columns(const std::string& step) {
  std::set<std::string> names;
  const LedgerHeader& header = dialect_.header();
  if (!header.is_format_1 && header.last_format_1_id == 0) return names;
  const std::vector<std::string> last = dialect_.texts(
      "SELECT row_counts FROM _millrace_files WHERE step = $1 AND id <= $2 ORDER BY id DESC LIMIT "
      "1",
      {step, header.is_format_1 ? INT64_MAX : header.last_format_1_id});
  if (last.empty()) return names;
  const RowCounts written = RowCounts::from_json(last[0]);
  std::set<std::string> tables{step};
  for (const auto& entry : written.entries()) tables.insert(entry.table);
  for (const std::string& table : tables) {
    if (const std::optional<StoredTable> stored = dialect_.tables().find(table)) {
      for (const auto& [name, column] : dialect_.tables().columns(*stored)) names.insert(name);
    }
  }
  return names;
}

std::vector<std::string> Catalogue::taken_names() {
  return dialect_.tables().taken_names();
}

std::size_t Catalogue::column_limit() const {
  return dialect_.traits.automatic_columns;
}

}  // namespace millrace
