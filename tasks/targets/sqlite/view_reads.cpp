#include "tasks/targets/sqlite/view_reads.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <map>

#include "tasks/system/text.h"

namespace millrace::sqlite {
namespace {

// True if `sql`, which is in lower case, has the word other than as a function or a 'text'.
bool has_name(const std::string& sql, const std::string& name) {
  const auto is_wordy = [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '\'' || !is_ascii(c);
  };
  for (auto at = sql.find(lower(name), 1); at < sql.size(); at = sql.find(lower(name), at + 1)) {
    const char next = sql[at + name.size()];
    if (!is_wordy(sql[at - 1]) && !is_wordy(next) && next != '(') return true;
  }
  return false;
}

// A natural join compares all the columns that its tables share, and tells no authorizer.
void add_shared_columns(Database& database, const std::string& sql, TableDialect::View& view) {
  std::map<std::string, int> tables_with;
  for (const std::string& table :
       database.texts("SELECT name FROM sqlite_schema WHERE type = 'table'")) {
    if (!has_name(sql, table)) continue;
    for (const auto& column : database.texts("SELECT lower(name) FROM pragma_table_info(?)", table))
      if (++tables_with[column] > 1) view.named.insert(column + " in its natural join");
  }
}

}  // namespace

TableDialect::View describe_view(Database& database, const std::string& name) {
  std::string sql = lower(
      database.texts("SELECT sql FROM sqlite_schema WHERE type = 'view' AND name = ?", name)[0]);
  sql.erase(0, sql.find(' ', std::string_view("create view ").size()));
  // SQLite tells its authorizer of each column that a statement reads, also through views. It
  // numbers a name that a view has twice, as in `_id:1`, and the later numbers are random.
  using Reads = std::set<std::pair<std::string, std::string>>;
  const auto note = [](void* reads, int action, const char* table, const char* column,
                       const char* /*database*/, const char* /*inside*/) noexcept {
    if (action == SQLITE_READ && *column != '\0')
      static_cast<Reads*>(reads)->emplace(table, column);
    return SQLITE_OK;
  };
  TableDialect::View view;
  Reads reads;
  sqlite3* handle = database.handle();
  sqlite3_stmt* statement = nullptr;
  sqlite3_set_authorizer(handle, note, &reads);
  const std::string query = "SELECT * FROM " + identifier(name);
  if (sqlite3_prepare_v2(handle, query.c_str(), -1, &statement, nullptr) != SQLITE_OK)
    view.error = sqlite3_errmsg(handle);
  sqlite3_set_authorizer(handle, nullptr, nullptr);
  for (const auto& [table, column] : reads) {
    if (column.find(':') != std::string::npos) continue;
    view.columns.insert(fmt::format("{}.{}", table, column));
    if (has_name(sql, column)) view.named.insert(fmt::format("{}.{}", table, column));
  }
  // Where `*` gives a name twice, the first has it.
  for (int place = 0; place < sqlite3_column_count(statement); ++place) {
    const std::string_view shown = sqlite3_column_name(statement, place);
    const char* table = sqlite3_column_table_name(statement, place);
    if (table != nullptr && shown.find(':') == std::string_view::npos)
      view.columns.insert(fmt::format("its column {} from table {}", shown, table));
  }
  sqlite3_finalize(statement);
  if (has_name(sql, "natural")) add_shared_columns(database, sql, view);
  return view;
}

}  // namespace millrace::sqlite
