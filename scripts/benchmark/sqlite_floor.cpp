// The time that SQLite alone needs for a load's rows: they are already in memory, and go into the
// same tables by multi-row inserts, with the same durability and page size.
//
// Usage: sqlite_floor LOADED.db NEW.db
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr std::size_t kRowsPerStatement = 64;
constexpr std::size_t kStatementsPerCommit = 3200;

struct Value {
  int type = SQLITE_NULL;
  int size = 0;
  union {
    sqlite3_int64 integer = 0;  // or where the text starts
    double real;
  };
};

struct Table {
  std::string name;
  std::string definition;
  std::size_t width = 0;
  std::vector<Value> values;
  std::string text;
};

void check(sqlite3* database, int result) {
  if (result == SQLITE_OK || result == SQLITE_DONE) return;
  std::fprintf(stderr, "%s\n", sqlite3_errmsg(database));
  std::exit(1);
}

void execute(sqlite3* database, const std::string& sql) {
  check(database, sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* prepare(sqlite3* database, const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  check(database, sqlite3_prepare_v2(database, sql.c_str(), -1, &statement, nullptr));
  return statement;
}

sqlite3* open_database(const char* path) {
  sqlite3* database = nullptr;
  const int result = sqlite3_open_v2(
      path, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  check(database, result);
  return database;
}

const char* text_at(sqlite3_stmt* row, int column) {
  return reinterpret_cast<const char*>(sqlite3_column_text(row, column));
}

void read_rows(sqlite3* database, Table& table) {
  sqlite3_stmt* rows = prepare(database, "SELECT * FROM `" + table.name + "`");
  table.width = static_cast<std::size_t>(sqlite3_column_count(rows));
  while (sqlite3_step(rows) == SQLITE_ROW) {
    for (int column = 0; column < sqlite3_column_count(rows); ++column) {
      Value& value = table.values.emplace_back();
      value.type = sqlite3_column_type(rows, column);
      if (value.type == SQLITE_INTEGER) value.integer = sqlite3_column_int64(rows, column);
      if (value.type == SQLITE_FLOAT) value.real = sqlite3_column_double(rows, column);
      if (value.type != SQLITE_TEXT) continue;
      value.integer = static_cast<sqlite3_int64>(table.text.size());
      value.size = sqlite3_column_bytes(rows, column);
      table.text += text_at(rows, column);
    }
  }
  sqlite3_finalize(rows);
}

std::vector<Table> read_tables(const char* path) {
  sqlite3* database = open_database(path);
  sqlite3_stmt* found = prepare(
      database, "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_*'");
  std::vector<Table> tables;
  while (sqlite3_step(found) == SQLITE_ROW)
    read_rows(database, tables.emplace_back(Table{text_at(found, 0), text_at(found, 1)}));
  sqlite3_finalize(found);
  sqlite3_close(database);
  return tables;
}

std::string insert_sql(const Table& table, std::size_t values) {
  std::string sql = "INSERT OR FAIL INTO `" + table.name + "` VALUES (?";
  for (std::size_t i = 1; i < values; ++i) sql += i % table.width == 0 ? "), (?" : ", ?";
  return sql + ")";
}

void bind(sqlite3_stmt* insert, int parameter, const Table& table, const Value& value) {
  if (value.type == SQLITE_TEXT) {
    sqlite3_bind_text(insert, parameter, table.text.data() + value.integer, value.size,
                      SQLITE_STATIC);
  } else if (value.type == SQLITE_INTEGER) {
    sqlite3_bind_int64(insert, parameter, value.integer);
  } else if (value.type == SQLITE_FLOAT) {
    sqlite3_bind_double(insert, parameter, value.real);
  } else {
    sqlite3_bind_null(insert, parameter);
  }
}

void write_rows(sqlite3* database, const Table& table) {
  const std::size_t full = kRowsPerStatement * table.width;
  sqlite3_stmt* insert = nullptr;
  for (std::size_t first = 0; first < table.values.size(); first += full) {
    const std::size_t count = std::min(full, table.values.size() - first);
    if (first == 0 || count < full) {
      sqlite3_finalize(insert);
      insert = prepare(database, insert_sql(table, count));
    }
    for (std::size_t i = 0; i < count; ++i)
      bind(insert, static_cast<int>(i) + 1, table, table.values[first + i]);
    check(database, sqlite3_step(insert));
    sqlite3_reset(insert);
    if ((first / full + 1) % kStatementsPerCommit == 0) execute(database, "COMMIT; BEGIN");
  }
  sqlite3_finalize(insert);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const std::vector<Table> tables = read_tables(arguments[1]);
  sync();
  const auto start = std::chrono::steady_clock::now();
  sqlite3* database = open_database(arguments[2]);
  execute(database,
          "PRAGMA page_size = 16384; PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL; BEGIN");
  for (const Table& table : tables) {
    execute(database, table.definition);
    write_rows(database, table);
  }
  execute(database, "COMMIT");
  sqlite3_close(database);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", taken.count());
}
