#include "tasks/targets/postgres/table_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "tasks/system/hash.h"
#include "tasks/system/text.h"
#include "tasks/targets/sql/server_tables.h"
#include "tasks/targets/sql/table_changes.h"
#include "tasks/targets/sql/word_list.h"

namespace millrace::postgres {
namespace {

// False if the column could change values without a word, as any type that is not named here may.
// What it refuses, or what depends on the single value, shows when that is written.
bool keeps_values(const Column& column, const ColumnType& type) {
  const std::string& has = column.type;
  if (is_one_of(has, "text varchar bpchar citext")) return true;
  const bool is_exact = is_one_of(has, "int2 int4 int8 numeric");
  const bool is_timestamp = is_one_of(has, "timestamp timestamptz");
  // These refuse a text, or keep it or the same value in their own spelling.
  const bool checks_text = column.category == 'E' || is_one_of(has, "json xml uuid inet macaddr");
  switch (type.kind) {
    case Kind::integer:
      return is_exact;
    case Kind::decimal:
      return is_exact || (has == "float8" && type.precision > 0 && type.precision <= kExactDigits);
    case Kind::real:
      return has == "float8" || has == "numeric";
    case Kind::boolean:
      return has == "bool" || is_exact;
    case Kind::date:
      return has == "date" || is_timestamp;
    case Kind::timestamp:
      return is_timestamp;
    case Kind::any:
      return is_exact || is_timestamp || checks_text || is_one_of(has, "float8 bool date");
    default:
      return checks_text;
  }
}

void note_open_types(Transaction& transaction, const std::string& table,
                     const std::vector<ColumnSpec>& columns) {
  std::string sql;
  for (const ColumnSpec& column : columns) {
    if (column.type.kind != Kind::any) continue;
    sql += fmt::format("COMMENT ON COLUMN {}.{} IS '{}';", table,
                       identifier(stored_name(column.name)), kFollowsValues);
  }
  if (!sql.empty()) transaction.execute(sql);
}

// Rows that go into a table may come to lie in any partition or heir below it.
void inspect_parts(Transaction& transaction, Table& table) {
  const Result parts = transaction.query(
      "WITH RECURSIVE part (id) AS (SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN "
      "part ON inhparent = id) "
      "SELECT min(c.oid::regclass::text) FILTER (WHERE relpersistence = 'u'), "
      "min(c.oid::regclass::text) FILTER (WHERE relkind = 'f'), "
      "bool_or(EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)) "
      "FROM part JOIN pg_class c ON c.oid = id",
      {table.oid});
  table.unlogged_part = parts.text(0, 0);
  table.foreign_part = parts.text(0, 1);
  table.has_triggers = parts.truth(0, 2);
}

// Names match in any case, as they do in SQLite.
std::optional<Table> find_table(Transaction& transaction, const std::string& schema,
                                const std::string& name) {
  const Result found = transaction.query(
      "SELECT c.oid, relname, relkind, pg_has_role(relowner, 'USAGE'), relhasrules, "
      "row_security_active(c.oid), has_any_column_privilege(c.oid, 'SELECT') FROM pg_class c JOIN "
      "pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND lower(relname) = $2 "
      "ORDER BY relname = $3 DESC",
      {schema, stored_name(name), name});
  if (found.size() == 0) return std::nullopt;
  Table table;
  table.name = name;
  table.stored_name = found.text(0, 1);
  table.sql_name = identifier(schema) + "." + identifier(table.stored_name);
  table.oid = found.integer();
  table.kind = found.view(0, 2)[0];
  table.is_ours_to_alter = found.truth(0, 3);
  table.has_rules = found.truth(0, 4);
  table.has_row_security = found.truth(0, 5);
  table.is_readable = found.truth(0, 6);
  table.is_with_ledger = schema == transaction.ledger_schema();
  inspect_parts(transaction, table);
  const Result columns = transaction.query(
      "SELECT attname, b.typname, format_type(b.oid, -1), format_type(atttypid, atttypmod), "
      "b.typcategory, greatest(atttypmod, t.typtypmod), attnotnull AND NOT atthasdef AND "
      "attidentity = '', attgenerated <> '' OR attidentity = 'a', col_description(attrelid, "
      "attnum), nullif(attcollation, t.typcollation)::regcollation "
      "FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_type b ON b.oid = "
      "coalesce(nullif(t.typbasetype, 0), t.oid) WHERE attrelid = $1 AND attnum > 0",
      {table.oid});
  for (int row = 0; row < columns.size(); ++row) {
    Column column{{.name = columns.text(row, 0),
                   .declared = columns.text(row, 3),
                   .needs_value = columns.truth(row, 6),
                   .generated = columns.truth(row, 7),
                   .collation = columns.text(row, 9)}};
    column.sql_name = identifier(column.name);
    column.type = columns.text(row, 1);
    column.cast = columns.text(row, 2);
    column.category = columns.view(row, 4)[0];
    column.modifier = static_cast<int>(columns.integer(row, 5));
    column.follows_values = columns.view(row, 8) == kFollowsValues;
    column.keeps_values = [column](const ColumnType& type) { return keeps_values(column, type); };
    table.columns[lower(column.name)] = column;
  }
  return table;
}

std::optional<Table> find_in_either_schema(Transaction& transaction, const std::string& name) {
  if (transaction.ledger_schema() != transaction.schema()) {
    std::optional<Table> own = find_table(transaction, transaction.ledger_schema(), name);
    if (own && belongs_with_ledger(*own)) return own;
  }
  return find_table(transaction, transaction.schema(), name);
}

}  // namespace

const Column* Table::find(std::string_view column) const {
  const auto found = columns.find(postgres::stored_name(column));
  return found != columns.end() ? &found->second : nullptr;
}

std::string stored_name(std::string_view name) {
  std::string folded = lower(name);
  for (const char* taken : {"cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"}) {
    if (folded == taken) return folded + "_";
  }
  if (folded.size() <= 63) return folded;
  return fmt::format("{}_{}", cut(folded, 54), content_hash(folded).substr(0, 8));
}

const std::optional<Table>& PostgresTables::look_up(const std::string& name) {
  if (std::exchange(known_at_, transaction_.tables_version()) != transaction_.tables_version())
    known_.clear();
  if (!known_.contains(name)) known_.emplace(name, find_in_either_schema(transaction_, name));
  return known_.at(name);
}

const Table& PostgresTables::describe(const std::string& name) {
  const std::optional<Table>& table = look_up(name);
  if (!table) throw missing_table(name);
  return *table;
}

std::string PostgresTables::stored_name(std::string_view name) const {
  return postgres::stored_name(name);
}

std::string PostgresTables::type_name(const ColumnType& type) const {
  switch (type.kind) {
    case Kind::integer:
      return "bigint";
    case Kind::decimal:
      return type.precision > 0 ? fmt::format("numeric({},{})", type.precision, type.scale)
                                : "numeric";
    case Kind::real:
      return "double precision";
    case Kind::text:
    case Kind::any:
      return "text";
    default:
      return type.name();
  }
}

std::optional<StoredTable> PostgresTables::find(const std::string& name) {
  return look_up(name);
}

std::string PostgresTables::obstacle(const std::string& name) {
  const std::optional<Table>& table = look_up(name);
  if (!table) return "";
  if (table->kind != 'r' && table->kind != 'p') {
    return fmt::format("it is {}; load into a table of another name",
                       table->kind == 'v' ? "a view" : "not a table");
  }
  if (const std::string& part = table->unlogged_part; !part.empty()) {
    return fmt::format(
        "{} is unlogged, so a crash would empty it while its files count as loaded; "
        "run ALTER TABLE {} SET LOGGED",
        part == table->stored_name ? "it" : part, part);
  }
  if (table->foreign_part.empty()) return "";
  return fmt::format(
      "its part {} is a foreign table, whose rows would not commit together with the ledger; "
      "detach it, or load into another table",
      table->foreign_part);
}

TableDialect::Columns PostgresTables::columns(const StoredTable& table) {
  const auto& all = describe(table.name).columns;
  return {all.begin(), all.end()};
}

TableDialect::Keys PostgresTables::keys(const StoredTable& table, const std::string& /*ours*/) {
  const Result rows = transaction_.query(
      "SELECT relname, attname FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN "
      "pg_attribute ON attrelid = indexrelid WHERE indrelid = $1 AND indisunique AND indisvalid "
      "AND indpred IS NULL AND attnum <= indnkeyatts ORDER BY attnum",
      {describe(table.name).oid});
  Keys found;
  for (int row = 0; row < rows.size(); ++row) found[rows.text(row)].push_back(rows.text(row, 1));
  return found;
}

std::string PostgresTables::own_name(const std::string& name) const {
  return identifier(transaction_.ledger_schema()) + "." + identifier(stored_name(name));
}

void PostgresTables::copy_for_rehearsal(const std::string& name) {
  if (transaction_.real_schema() == transaction_.schema() || look_up(name)) return;
  const std::optional<Table> real = find_table(transaction_, transaction_.real_schema(), name);
  if (!real || (real->kind != 'r' && real->kind != 'p')) return;
  std::string columns = fmt::format("LIKE {} INCLUDING ALL", real->sql_name);
  // LIKE needs the right to read the table.
  if (!real->is_readable) {
    std::vector<std::string> definitions;
    for (const auto& [key, column] : real->columns) {
      definitions.push_back(column.sql_name + " " + column.declared +
                            (column.needs_value ? " NOT NULL" : ""));
    }
    columns = join(definitions, ", ");
  }
  transaction_.begin_change();
  transaction_.execute(
      fmt::format("CREATE TEMP TABLE {} ({})", identifier(real->stored_name), columns));
}

// The server's own counts need neither a scan nor the right to read, and leave other sessions out.
std::optional<std::int64_t> PostgresTables::row_balance(const StoredTable& table) {
  const Result sum = transaction_.query(
      "WITH RECURSIVE part (id) AS (SELECT $1::regclass::oid UNION SELECT inhrelid FROM "
      "pg_inherits JOIN part ON inhparent = id) SELECT sum(pg_stat_get_xact_tuples_inserted(id) - "
      "pg_stat_get_xact_tuples_deleted(id)) FROM part WHERE current_setting('track_counts')::bool",
      {table.sql_name});
  return sum.is_null() ? std::nullopt : std::optional(sum.integer());
}

bool PostgresTables::hides_all_rows(const StoredTable& table) {
  if (!table.has_row_security) return false;
  const Result reading_policies = transaction_.query(
      "SELECT FROM pg_policy, unnest(polroles) role WHERE polrelid = $1 AND polpermissive AND "
      "polcmd IN ('r', '*') AND CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END",
      {describe(table.name).oid});
  return reading_policies.size() == 0;
}

std::vector<std::string> PostgresTables::deferred_constraints(const StoredTable& table) {
  return transaction_
      .query(
          "SELECT connamespace::regnamespace || '.' || quote_ident(conname) "
          "FROM pg_constraint WHERE condeferred AND conrelid = $1::regclass",
          {table.sql_name})
      .texts();
}

// A table brings a type of its name.
std::vector<std::string> PostgresTables::taken_names() {
  return transaction_
      .query(
          "WITH own AS (SELECT oid FROM pg_namespace WHERE nspname IN ($1, $2)) "
          "SELECT lower(relname) FROM pg_class WHERE relnamespace IN (TABLE own) UNION "
          "SELECT lower(typname) FROM pg_type WHERE typnamespace IN (TABLE own)",
          {transaction_.schema(), transaction_.real_schema()})
      .texts();
}

void PostgresTables::create(const TableSpec& spec) {
  const std::vector<ColumnSpec> written = spec.written_columns();
  std::vector<std::string> definitions = column_definitions(*this, written);
  definitions[0] += fmt::format(" CONSTRAINT {} PRIMARY KEY DEFAULT nextval('_millrace_row_ids')",
                                identifier(stored_name("_millrace_id_" + stored_name(spec.name))));
  const std::string name =
      spec.is_own ? own_name(spec.name)
                  : identifier(transaction_.schema()) + "." + identifier(stored_name(spec.name));
  transaction_.begin_change();
  transaction_.execute(fmt::format("CREATE TABLE {} ({})", name, join(definitions, ", ")));
  note_open_types(transaction_, name, written);
}

void PostgresTables::add_columns(const StoredTable& table, const std::vector<ColumnSpec>& columns) {
  const std::string sql = fmt::format("ALTER TABLE {} ADD {}", table.sql_name,
                                      join(column_definitions(*this, columns), ", ADD "));
  if (!describe(table.name).is_ours_to_alter) {
    throw misfit(table.name, transaction_.connection().database().name,
                 "it lacks columns, which only its owner can add; have them run " + sql);
  }
  transaction_.begin_altering(table.sql_name);
  transaction_.execute(sql);
  note_open_types(transaction_, table.sql_name, columns);
}

bool PostgresTables::is_of_our_making(const StoredTable& table) {
  return keys(table, "").contains(stored_name("_millrace_id_" + table.stored_name));
}

bool PostgresTables::change_type(const Promotion::Move& column, const ColumnType& type,
                                 bool is_wider) {
  const Table table = describe(column.from_table);
  const Column& stored = *table.find(column.from_column);
  if (stored.declared == type_name(type)) return true;
  transaction_.begin_altering(table.sql_name);
  try {
    transaction_.execute(fmt::format("ALTER TABLE {} ALTER {} TYPE {}{}", table.sql_name,
                                     stored.sql_name, type_name(type),
                                     is_wider ? "" : " USING NULL"));
  } catch (const Failure& failure) {
    if (!failure.blames_values() && failure.state != "0A000" && failure.state != "42804") throw;
    throw column.blocked_by(failure.reason);
  }
  return true;
}

void PostgresTables::drop_key(const StoredTable& table, const std::string& index) {
  transaction_.begin_altering(table.sql_name);
  transaction_.execute(
      fmt::format("DROP INDEX {}.{}", identifier(transaction_.schema()), identifier(index)));
}

void PostgresTables::rename(const StoredTable& table, const std::string& name) {
  transaction_.begin_altering(table.sql_name);
  std::string sql = fmt::format("ALTER TABLE {} RENAME TO {};", table.sql_name, identifier(name));
  for (const std::string start : {"_millrace_id_", "_millrace_file_id_", "_millrace_parent_id_"}) {
    sql += fmt::format(
        "ALTER INDEX IF EXISTS {}.{} RENAME TO {};", identifier(transaction_.schema()),
        identifier(stored_name(start + table.stored_name)), identifier(stored_name(start + name)));
  }
  transaction_.execute(sql);
}

void PostgresTables::rename_column(const StoredTable& table, const std::string& from,
                                   const std::string& to) {
  transaction_.begin_altering(table.sql_name);
  transaction_.execute(fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", table.sql_name,
                                   identifier(from), identifier(to)));
}

void PostgresTables::ensure_index(const StoredTable& table, std::string_view column) {
  // Only its owner can index a table.
  const Result lacking = transaction_.query(
      "SELECT FROM pg_class WHERE oid = $1::regclass AND pg_has_role(relowner, 'USAGE') AND NOT "
      "EXISTS (SELECT FROM pg_index JOIN pg_attribute ON attrelid = indexrelid AND attnum = 1 "
      "WHERE indrelid = $1::regclass AND attname = $2 AND indpred IS NULL)",
      {table.sql_name, column});
  if (lacking.size() == 0) return;
  const std::string index = stored_name(fmt::format("_millrace{}_{}", column, table.stored_name));
  transaction_.be_alone();
  transaction_.execute(
      fmt::format("CREATE INDEX {} ON {} ({})", identifier(index), table.sql_name, column));
}

// PostgreSQL would drop a user's index or constraint with the column, unasked.
void PostgresTables::drop_moved_columns(const Promotion& promotion) {
  // They are looked up first, since each change would have them looked up again.
  std::map<std::string, std::string> sql_names;
  for (const Promotion::Move& move : promotion.moves)
    sql_names[move.from_table] = describe(move.from_table).sql_name;
  for (const Promotion::Move& move : promotion.moves) {
    const std::string& from = sql_names.at(move.from_table);
    const Result dependent = transaction_.query(
        "SELECT pg_describe_object(classid, objid, 0) FROM pg_depend JOIN pg_attribute ON "
        "attrelid = refobjid AND attnum = refobjsubid WHERE refclassid = 'pg_class'::regclass "
        "AND refobjid = $1::regclass AND classid <> 'pg_attrdef'::regclass AND "
        "(attname = $2 OR ($3 > 0 AND classid = 'pg_rewrite'::regclass))",
        {from, move.from_column, std::ranges::count(promotion.emptied, move.from_table)});
    if (dependent.size() > 0) throw move.blocked_by(dependent.text());
    transaction_.begin_altering(from);
    transaction_.execute(fmt::format("ALTER TABLE {} DROP {}", from, identifier(move.from_column)));
  }
  for (const std::string& name : std::set(promotion.emptied.begin(), promotion.emptied.end())) {
    const std::string emptied = describe(name).sql_name;
    transaction_.begin_altering(emptied);
    transaction_.execute("DROP TABLE " + emptied);
  }
}

}  // namespace millrace::postgres
