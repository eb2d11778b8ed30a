// Brings a user's table in line with what a session will write to it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tasks/core/rows.h"
#include "tasks/targets/postgres/transaction.h"

namespace millrace::postgres {

// A row must fit a page of 8 kB, and each value that is stored elsewhere still leaves 24 bytes.
inline constexpr std::size_t kColumnLimit = 300;

struct Column {
  std::string sql_name;
  std::string type;      // pg_type's name; for a domain, that of its base
  std::string cast;      // as SQL spells it, without a length, to which a cast would cut
  std::string declared;  // as SQL spells it, in full
  char category = 0;     // pg_type's
  int modifier = -1;
  bool needs_value = false;
  bool generated = false;
  bool follows_values = false;  // we made it for a source that declares no types
};

struct Table {
  // Null if it has none of that name.
  const Column* find(std::string_view name) const;

  std::string sql_name;  // with its schema
  std::string stored_name;
  std::int64_t oid = 0;
  char kind = 0;  // pg_class's
  bool is_ours_to_alter = false;
  bool is_unlogged = false;
  std::map<std::string, Column> columns;  // by name in lower case
};

// What a new table or column is called: in lower case, so that it needs no quotes, and shortened
// with a hash where PostgreSQL would cut it.
std::string stored_name(std::string_view name);

// Names match in any case, as they do in SQLite.
std::optional<Table> find_table(Transaction& transaction, const std::string& name);

// Creates the table, or adds the columns and the key that it lacks. Throws Error, with the
// remedy, if it exists and would change or refuse the values.
Table ensure_table(Transaction& transaction, const TableSpec& spec);

// Indexes one of our columns. Done on first need, since most loads never look rows up.
void ensure_index(Transaction& transaction, const Table& table, std::string_view column);

}  // namespace millrace::postgres
