// How a user's statements and queries run in PostgreSQL.
#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <utility>

#include "tasks/rows/value_parser.h"
#include "tasks/settings/sql_setting.h"
#include "tasks/settings/sql_text.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"
#include "tasks/targets/postgres/ledger_schema.h"
#include "tasks/targets/postgres/postgres_dialect.h"

namespace millrace::postgres {
namespace {

// PostgreSQL never changes the numbers of its built-in types.
enum TypeId : Oid {
  kBool = 16,
  kBytea = 17,
  kInt8 = 20,
  kInt2 = 21,
  kInt4 = 23,
  kFloat4 = 700,
  kFloat8 = 701,
  kDate = 1082,
  kTimestamp = 1114,
  kTimestampTz = 1184,
  kNumeric = 1700,
};

bool ends_transaction(std::string_view statement) {
  std::vector<std::string> words(3);
  for (std::string& word : words) {
    statement = without_leading_comments(statement);
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(statement, is_letter) -
                                                 statement.begin());
    word = lower(statement.substr(0, length));
    statement.remove_prefix(length);
  }
  if (words[0] == "rollback") return words[1] != "to" && words[2] != "to";
  return words[0] == "begin" || words[0] == "commit" || words[0] == "end" || words[0] == "abort" ||
         words[0] == "start" || (words[0] == "prepare" && words[1] == "transaction");
}

Kind kind_of(Oid type) {
  switch (type) {
    case kBool:
      return Kind::boolean;
    case kInt2:
    case kInt4:
    case kInt8:
      return Kind::integer;
    case kFloat4:
    case kFloat8:
      return Kind::real;
    case kNumeric:
      return Kind::decimal;
    case kDate:
      return Kind::date;
    case kTimestamp:
    case kTimestampTz:
      return Kind::timestamp;
    default:
      return Kind::text;
  }
}

// The server spells an instant in the session's zone, which may be that of its machine or of ours.
std::string with_zero_offset(std::string_view text) {
  const auto time = parse_iso_time(text);
  if (!time) return std::string(text);
  std::string in_utc;
  time->in_utc().append_timestamp(in_utc);
  return in_utc;
}

// What our own types cannot hold, such as NaN or a year BC, stays text.
void add_value(std::string_view text, Kind kind, RowBatch& rows) {
  if (kind == Kind::boolean) text = text == "t" ? "1" : "0";
  if (kind != Kind::text && ValueParser{{kind}}.add(text, rows)) return rows.mean(kind);
  rows.add_text(text);
}

std::set<std::string> tables_read_by(Connection& connection, const std::string& query) {
  constexpr std::string_view kLabel = "Relation Name: \"";
  const Result plan = connection.query("EXPLAIN (FORMAT YAML, COSTS OFF) " + query);
  std::set<std::string> tables;
  for (std::string_view line : split(plan.view(0, 0), '\n')) {
    line = trim(line);
    if (line.starts_with(kLabel))
      tables.insert(lower(line.substr(kLabel.size(), line.size() - kLabel.size() - 1)));
  }
  return tables;
}

std::vector<std::string> column_names(const Result& result) {
  std::vector<std::string> names;
  for (int column = 0; column < PQnfields(result.handle()); ++column) {
    names.emplace_back(PQfname(result.handle(), column));
    if (PQftype(result.handle(), column) != kBytea) continue;
    throw Error(
        fmt::format("column {} is not text; select it with encode()", in_quotes(names.back())));
  }
  return names;
}

// Fetches about a megabyte at a time.
void fetch_all(Connection& connection, const StopFlag& stop, const Queryable::Receiver& receiver) {
  RowBatch rows;
  bool is_first = true;
  for (int wanted = 16;; rows.clear()) {
    stop.check();
    const Result result = connection.query(fmt::format("FETCH {} FROM _millrace_query", wanted));
    if (std::exchange(is_first, false)) receiver.columns(column_names(result));
    for (int row = 0; row < result.size(); ++row) {
      rows.start_row({});
      for (int column = 0; column < PQnfields(result.handle()); ++column) {
        const Oid type = PQftype(result.handle(), column);
        if (result.is_null(row, column)) {
          rows.add_null();
        } else if (type == kTimestampTz) {
          add_value(with_zero_offset(result.view(row, column)), kind_of(type), rows);
        } else {
          add_value(result.view(row, column), kind_of(type), rows);
        }
      }
    }
    receiver.rows(rows);
    if (result.size() < wanted) return;
    wanted = rows.bytes() < kMiB / 2 ? wanted * 2 : std::max(wanted / 2, 1);
  }
}

}  // namespace

std::optional<std::string> PostgresDialect::execute(const std::string& sql,
                                                    const StopFlag& /*stop*/) {
  transaction_.begin_change();
  Connection& connection = transaction_.connection();
  const std::string path = transaction_.query("SHOW search_path").text();
  transaction_.execute(kUsualPlans);
  std::optional<std::string> value;
  int number = 0;
  for (const std::string_view statement : postgres_statements(sql)) {
    const auto fail = [&](std::string_view reason) {
      throw Error(
          fmt::format("statement {} failed in {}: {}", number, connection.database().name, reason));
    };
    ++number;
    if (ends_transaction(statement))
      fail("it already runs in a transaction; remove BEGIN and COMMIT");
    try {
      const Result result = connection.query(std::string(statement));
      const int last = result.size() - 1;
      if (last >= 0) value = result.is_null(last) ? std::nullopt : std::optional(result.text(last));
      if (last >= 0 && value && PQftype(result.handle(), 0) == kTimestampTz)
        value = with_zero_offset(*value);
      if (last >= 0 && value && PQftype(result.handle(), 0) == kBool)
        value = *value == "t" ? "1" : "0";
    } catch (const Failure& failure) {
      fail(failure.reason);
    }
  }
  connection.restore_settings();
  connection.query("SELECT set_config('search_path', $1, false)", {path});
  connection.execute(kPlansByKey);
  return value;
}

// It runs inside the transaction, if one is open.
std::set<std::string> PostgresDialect::query(const std::string& sql, const StopFlag& stop,
                                             const Receiver& receiver) {
  Connection& connection = transaction_.connection();
  constexpr std::string_view kOneSelect =
      "it must be one SELECT; change data with pre_sql or an sql task";
  const auto failed = [&](std::string_view reason) {
    return Error(fmt::format("the query failed in {}: {}", connection.database().name, reason));
  };
  const std::vector<std::string_view> statements = postgres_statements(sql);
  if (statements.size() != 1) throw failed(kOneSelect);
  const std::string query(without_leading_comments(statements[0]));
  if (std::ranges::none_of(std::array{"select", "with", "values", "table", "("},
                           [&](const char* word) { return lower(query).starts_with(word); }))
    throw failed(kOneSelect);

  const bool nested = connection.in_transaction();
  if (!nested && query.find("_millrace_") != std::string::npos && transaction_.schema().empty())
    own_schema(connection);
  // The connection outlives `stop`, so it gets its earlier flag back however the query ends.
  const auto restore = [outer = std::exchange(connection.stop, &stop)](Connection* own) {
    own->stop = outer;
  };
  std::unique_ptr<Connection, decltype(restore)> with_our_stop(&connection, restore);
  std::set<std::string> tables;
  try {
    connection.execute(fmt::format("{}; SET LOCAL transaction_read_only = on; {}",
                                   nested ? "SAVEPOINT query" : "BEGIN", kUsualPlans));
    connection.query("DECLARE _millrace_query NO SCROLL CURSOR FOR " + query);
    tables = tables_read_by(connection, query);
    fetch_all(connection, stop, receiver);
  } catch (const Failure& failure) {
    throw failed(failure.reason);
  }
  with_our_stop.reset();
  connection.execute(nested ? "ROLLBACK TO query; RELEASE query" : "ROLLBACK");
  return tables;
}

}  // namespace millrace::postgres
