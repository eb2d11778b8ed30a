// How a user's statements and queries run through ODBC.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tasks/rows/value_parser.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"
#include "tasks/targets/odbc/odbc_dialect.h"
#include "tasks/targets/odbc/sql_text.h"
#include "tasks/targets/sql/word_list.h"

namespace millrace::odbc {
namespace {

// Empty if the statement may run in our transaction.
std::string objection_to(const std::string& statement, const Link& link, bool is_with_rows) {
  std::vector<std::string> words = words_of(statement, link.syntax());
  const bool sets_autocommit = std::ranges::count(words, "autocommit") > 0;
  const bool may_hide_commit = is_with_rows && link.product().sessions.release.empty() &&
                               std::ranges::count(words, "commit") > 0;
  const bool is_bare = words.size() == 1;
  words.resize(std::max<std::size_t>(words.size(), 4));
  const bool ends = is_one_of(words[0], "commit end abort start xa") ||
                    (words[0] == "rollback" && words[1] != "to" && words[2] != "to") ||
                    (words[0] == "begin" &&
                     (is_bare || is_one_of(words[1], "work tran transaction isolation"))) ||
                    (words[0] == "prepare" && words[1] == "transaction") ||
                    (words[0] == "set" && sets_autocommit);
  if (ends || may_hide_commit) return "it already runs in a transaction; remove BEGIN and COMMIT";
  const bool is_temporary =
      is_one_of(words[0], "create drop") && (words[1] == "temporary" || words[3] == "temporary");
  if (!is_with_rows || !link.product().alterations.commit || is_temporary ||
      is_one_of(words[0],
                "select with values insert update delete replace merge set call do begin declare"))
    return "";
  return fmt::format(
      "in {} it would commit, and so part the rows from the ledger; {}move it to an sql task",
      link.product().name, words[0] == "truncate" ? "write DELETE FROM, or " : "");
}

// A zoned time is spelled as UTC with its offset, whatever the session's zone.
std::string_view respelled(std::string_view text, const ResultColumn& column,
                           const Product& product, std::string& room) {
  const bool is_utc = !product.takes_offsets && column.type_name == "timestamp";
  std::optional<CivilTime> time =
      column.kind == Kind::timestamp ? parse_iso_time(text) : std::nullopt;
  if (!time) return text;
  // Drivers fill a fraction up with zeros.
  time->fraction = time->fraction.substr(0, time->fraction.find_last_not_of('0') + 1);
  if (is_utc) time->offset = 0;
  room.clear();
  (column.type_name == "timestamptz" ? time->in_utc() : *time).append_timestamp(room);
  return room;
}

// Hands a query's rows to a receiver, about half a megabyte at a time.
class Answer {
 public:
  Answer(Link& link, const StopFlag& stop, const Queryable::Receiver& receiver)
      : link_(link), stop_(stop), receiver_(receiver) {}

  void read(std::string query) {
    const Paging& paging = link_.product().paging;
    if (paging.casts_to_text) query = with_server_spellings(query);
    if (paging.open.empty() || !open_pages(query)) {
      Statement statement(link_.connection(), query);
      take_rows(statement, 0);
    } else {
      read_pages();
    }
    receiver_.rows(rows_);
  }

 private:
  std::string with_server_spellings(const std::string& query) {
    const Statement outline(link_.connection(),
                            fmt::format("SELECT * FROM ({}\n) q LIMIT 0", query));
    columns_ = outline.columns();
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const ResultColumn& column : columns_) {
      names.push_back(fmt::format("c{}", names.size()));
      const bool is_time = column.kind == Kind::date || column.kind == Kind::timestamp;
      // The driver would spell a UUID in capitals.
      values.push_back(names.back() + (is_time || column.type_name == "uuid" ? "::text" : "") +
                       (column.type_name == "money" ? "::numeric" : ""));
    }
    if (names.empty()) return query;
    return fmt::format("SELECT {} FROM ({}\n) q ({})", join(values, ", "), query,
                       join(names, ", "));
  }

  // A table for the pages needs a right that many accounts lack, and names that suit a table. If
  // the fault is the query's own, it shows again when that runs directly; but a value that had to
  // be cut would then be cut unseen.
  bool open_pages(const std::string& query) {
    const Paging& paging = link_.product().paging;
    try {
      if (paging.numbers_rows) link_.send({std::string(paging.close)});
      link_.send({filled(paging.open, {{"query", query}})});
      return true;
    } catch (const Failure& failure) {
      if (!paging.numbers_rows || failure.blames_values() || failure.state.starts_with("08") ||
          failure.state.starts_with("40"))
        throw;
      return false;
    }
  }

  void read_pages() {
    constexpr std::size_t kPageBytes = 2 * kMiB;
    const Paging& paging = link_.product().paging;
    for (std::size_t wanted = 16;;) {
      Statement page(link_.connection(), filled(paging.page, {{"rows", std::to_string(wanted)},
                                                              {"after", last_number_}}));
      bytes_ = 0;
      if (take_rows(page, paging.numbers_rows ? 1 : 0) < wanted) break;
      wanted = std::clamp<std::size_t>(wanted * kPageBytes / (bytes_ + 1), 1, 4 * wanted);
    }
    link_.send({std::string(paging.close)});
  }

  void name_columns(const Statement& statement, std::size_t first) {
    if (columns_.empty())
      columns_.assign(statement.columns().begin() + static_cast<std::ptrdiff_t>(first),
                      statement.columns().end());
    std::vector<std::string> names;
    for (const ResultColumn& column : columns_) names.push_back(as_utf8(column.name));
    receiver_.columns(names);
  }

  // The columns before `first` are not the query's. Returns how many rows there were.
  std::size_t take_rows(Statement& statement, std::size_t first) {
    if (!std::exchange(has_named_, true)) name_columns(statement, first);
    std::size_t count = 0;
    for (; statement.next_row(); ++count) {
      if (first > 0) last_number_ = *statement.value(0);
      rows_.start_row({});
      for (std::size_t column = 0; column < columns_.size(); ++column)
        add_value(statement.value(first + column), columns_[column]);
      if (rows_.bytes() < kMiB / 2) continue;
      stop_.check();
      receiver_.rows(rows_);
      rows_.clear();
    }
    return count;
  }

  // What our own types cannot hold, such as NaN or a year BC, stays text.
  void add_value(Text value, const ResultColumn& column) {
    constexpr std::size_t kCellBytes = 16;
    constexpr std::size_t kWholeSeconds = 19;
    bytes_ += kCellBytes + value.value_or("").size();
    if (!value) return rows_.add_null();
    // It is refused only here, since MariaDB gives that type to a plain NULL too.
    if (column.is_binary)
      throw Error(
          fmt::format("column {} is not text; select it as hexadecimal digits or as a number",
                      in_quotes(column.name)));
    std::string_view text = *value;
    if (column.kind == Kind::timestamp &&
        (text.size() > kWholeSeconds || column.type_name == "timestamp"))
      text = respelled(text, column, link_.product(), room_);
    if (column.kind != Kind::text && !text.empty() && ValueParser{{column.kind}}.add(text, rows_))
      return rows_.mean(column.kind);
    // An unsigned integer may be too large for ours.
    if (column.kind == Kind::integer && !text.empty() &&
        ValueParser{{Kind::decimal}}.add(text, rows_))
      return rows_.mean(Kind::decimal);
    if (!is_utf8(text))
      throw Error(fmt::format("column {} has {}, which is not UTF-8; have the driver convert it",
                              in_quotes(column.name), in_quotes(text)));
    rows_.add_text(text);
  }

  Link& link_;
  const StopFlag& stop_;
  const Queryable::Receiver& receiver_;
  std::vector<ResultColumn> columns_;
  bool has_named_ = false;
  RowBatch rows_;
  std::size_t bytes_ = 0;  // of the page in hand
  std::string last_number_ = "0";
  std::string room_;
};

// ODBC takes a question mark for a parameter, although PostgreSQL has operators with one.
std::string reason_of(const Failure& failure) {
  const bool lacks_parameter = failure.state == "07002";
  return failure.reason +
         (lacks_parameter ? "; through ODBC, a ? outside quotes stands for a parameter, so call a "
                            "function such as jsonb_exists() in place of that operator"
                          : "");
}

void note_last_value(Statement& statement, const Product& product,
                     std::optional<std::string>& last) {
  std::string room;
  do {
    while (statement.next_row()) {
      const Text value = statement.value(0);
      last.reset();
      if (value) last = respelled(*value, statement.columns()[0], product, room);
    }
  } while (statement.next_result());
}

}  // namespace

std::string OdbcDialect::spell_sql(const SqlSetting& sql) {
  return with_values(sql, link_->syntax());
}

// A procedure may commit too, which shows in a savepoint that is gone.
std::optional<std::string> OdbcDialect::execute(const std::string& sql, const StopFlag& stop) {
  const bool is_with_rows = transaction_.has_ledger();
  std::optional<std::string> value;
  int number = 0;
  const auto fail = [&](std::string_view reason) {
    throw Error(fmt::format("statement {} failed in {}: {}", number, traits.database, reason));
  };
  for (const std::string& statement : statements_of(sql, link_->syntax())) {
    ++number;
    stop.check();
    if (const std::string objection = objection_to(statement, *link_, is_with_rows);
        !objection.empty())
      fail(objection);
    try {
      const bool has_held = transaction_.run_for_user(statement, [&] {
        Statement running(link_->connection(), statement);
        // MariaDB's driver takes a trigger's body for more statements, and crashes if asked for
        // their results.
        if (!link_->syntax().has_hash_comments || !lower(statement).starts_with("create"))
          note_last_value(running, link_->product(), value);
      });
      if (!has_held)
        fail(
            "it has ended the transaction, so its effects may stay; take the COMMIT out of what it "
            "calls");
    } catch (const Failure& failure) {
      fail(reason_of(failure));
    }
  }
  transaction_.resumed().set_up();
  return value;
}

// It runs inside the transaction, if one is open.
std::set<std::string> OdbcDialect::query(const std::string& sql, const StopFlag& stop,
                                         const Receiver& receiver) {
  const auto failed = [&](std::string_view reason) {
    return Error(fmt::format("the query failed in {}: {}", traits.database, reason));
  };
  Syntax syntax = link_->syntax();
  syntax.scripts = Syntax::Scripts::split;
  const std::vector<std::string> statements = statements_of(sql, syntax);
  const std::vector<std::string> words = words_of(sql, syntax);
  if (statements.size() != 1 || words.empty() || !is_one_of(words[0], "select with values table"))
    throw failed("it must be one SELECT; change data with pre_sql or an sql task");
  const StopFlag* outer_stop = std::exchange(link_->connection().stop, &stop);
  const auto restore = [outer_stop](Connection* connection) { connection->stop = outer_stop; };
  const std::unique_ptr<Connection, decltype(restore)> restoring(&link_->connection(), restore);
  try {
    transaction_.try_out([&] { Answer(*link_, stop, receiver).read(statements[0]); });
  } catch (const Failure& failure) {
    throw failed(reason_of(failure));
  }
  // Any name in it may be a table's.
  return {words.begin(), words.end()};
}

// Unlike a user's query, it reads nothing that would differ if the transaction were sent again.
void OdbcDialect::read_typed(const std::string& sql, const StopFlag& stop,
                             const RowsVisitor& visit) {
  const bool has_shown_writes = transaction_.has_shown_writes();
  SqlDialect::read_typed(sql, stop, visit);
  transaction_.set_shown_writes(has_shown_writes);
}

}  // namespace millrace::odbc
