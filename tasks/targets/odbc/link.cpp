#include "tasks/targets/odbc/link.h"

#include <fmt/args.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tasks/system/hash.h"
#include "tasks/system/text.h"
#include "tasks/targets/odbc/sql_text.h"

namespace millrace::odbc {
namespace {

std::string as_parameter(const SqlValue& each) {
  const auto* number = std::get_if<std::int64_t>(&each.value);
  return number != nullptr ? std::to_string(*number)
                           : std::string(std::get<std::string_view>(each.value));
}

// Writes a LIMIT as the database wants it. `select` is where the word SELECT ends in `sql`.
void add_limit(std::string_view rows, Syntax::Limit form, std::size_t select, std::string& sql) {
  if (form == Syntax::Limit::top) sql.insert(select, fmt::format(" TOP {}", rows));
  if (form == Syntax::Limit::fetch_first) sql += fmt::format("FETCH FIRST {} ROWS ONLY", rows);
  if (form == Syntax::Limit::limit) sql += fmt::format("LIMIT {}", rows);
}

}  // namespace

std::string filled(std::string_view pattern,
                   std::initializer_list<std::pair<std::string_view, std::string_view>> values) {
  fmt::dynamic_format_arg_store<fmt::format_context> named;
  for (const auto& [name, value] : values)
    named.push_back(fmt::arg(std::string(name).c_str(), std::string(value)));
  return fmt::vformat(pattern, named);
}

Link::Link(const DatabaseSetting& database) {
  connect(database);
}

void Link::connect(const DatabaseSetting& database) {
  connection_ = std::make_unique<Connection>(database);
  product_ = &product_called(connection_->product_and_version());
  connection_->traits = product_->driver;
  connection_->traits.speaks_utf8 = speaks_utf8(connection_->driver_name());
  syntax_ = product_->syntax;
  if (!product_->takes_loads()) return;
  set_up();
  const std::string_view question = product_->sessions.has_plain_backslash;
  if (!question.empty() && text(question) != "0") syntax_.backslash = Syntax::Backslash::plain;
  schema_ = ledger_schema_ = text(product_->dictionary.current_schema);
  const std::string& apart = database.ledger_schema;
  if (!apart.empty()) ledger_schema_ = syntax_.folds_to_upper ? stored_name(apart) : apart;
  connection_->commit();
}

void Link::set_up() {
  for (const std::string_view statement : product_->sessions.set_up) send({std::string(statement)});
}

bool Link::revive() {
  try {
    if (product_->takes_loads()) text(product_->dictionary.current_schema);
    connection_->rollback();
    return false;
  } catch (const Failure&) {
    connect(DatabaseSetting(connection_->database()));
    return true;
  }
}

std::string Link::stored_name(std::string_view name) const {
  constexpr std::size_t kHashDigits = 8;
  std::string folded = lower(name);
  if (folded.size() > syntax_.longest_name) {
    folded = fmt::format("{}_{}", cut(folded, syntax_.longest_name - kHashDigits - 1),
                         content_hash(folded).substr(0, kHashDigits));
  }
  for (char& c : folded) {
    if (syntax_.folds_to_upper && is_letter(c)) c = static_cast<char>(c - 'a' + 'A');
  }
  return folded;
}

std::string Link::quote(std::string_view name) const {
  const std::string mark(1, syntax_.name_quote);
  return mark + doubled(name, mark) + mark;
}

std::string Link::qualified(std::string_view schema, std::string_view name) const {
  return quote(schema) + "." + quote(name);
}

// Oracle lets no bare name start with an underscore, and some of our columns are keywords
// somewhere.
std::string Link::spell_word(std::string_view word) const {
  constexpr std::array<std::string_view, 4> kKeywords{"change", "file", "session", "size"};
  if (word.starts_with("_millrace_")) return qualified(ledger_schema_, stored_name(word));
  const bool is_ours = word.starts_with('_') && !word.starts_with("_pg_");
  return is_ours || std::ranges::count(kKeywords, word) > 0 ? quote(stored_name(word))
                                                            : std::string(word);
}

Request Link::translate(std::string_view sql, SqlValues values) const {
  constexpr std::string_view kDelete = "DELETE FROM ";
  std::string spelled;
  std::vector<const SqlValue*> markers;
  std::vector<std::size_t> selects{0};  // by depth of brackets: where the latest SELECT ends
  const std::vector<Token> tokens = tokens_of(sql, syntax_);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const auto [form, text] = tokens[at];
    if (text == "LIMIT") {
      add_limit(tokens.at(at += 2).text, syntax_.limit, selects.back(), spelled);
    } else if (form == Token::Form::word && text[0] == '$') {
      markers.push_back(&std::data(values)[std::stoul(std::string(text.substr(1))) - 1]);
      spelled += '?';
    } else if (form == Token::Form::word) {
      spelled += spell_word(text);
    } else if (text[0] == '"' && syntax_.name_quote != '"') {
      spelled += quote(text.substr(1, text.size() - 2));
    } else {
      spelled += text;
    }
    if (text == "SELECT") selects.back() = spelled.size();
    if (text == "(") selects.push_back(0);
    if (text == ")") selects.pop_back();
  }
  const std::size_t where = spelled.find(" WHERE ");
  if (syntax_.deletes_by_join && spelled.starts_with(kDelete) &&
      sql.find(" IN (SELECT ") != std::string_view::npos)
    spelled.insert(kDelete.find("FROM"),
                   spelled.substr(kDelete.size(), where + 1 - kDelete.size()));
  Parameters parameters(markers.size());
  for (const SqlValue* each : markers) {
    if (std::holds_alternative<std::nullptr_t>(each->value)) {
      parameters.add(std::nullopt);
    } else {
      parameters.add(as_parameter(*each));
    }
  }
  return {std::move(spelled), std::move(parameters)};
}

std::int64_t Link::send(const Request& request) {
  return Statement(*connection_, request.sql, request.parameters).finish();
}

// All rows are fetched first, since not every driver lets another statement run meanwhile.
void Link::read(const Request& request, const SqlConnection::RowVisitor& visit) {
  std::vector<std::vector<std::string>> rows;
  {
    Statement statement(*connection_, request.sql, request.parameters);
    while (statement.columns().empty() && statement.next_result()) {
    }
    while (statement.next_row()) {
      std::vector<std::string>& row = rows.emplace_back();
      for (std::size_t column = 0; column < statement.columns().size(); ++column)
        row.emplace_back(statement.value(column).value_or(""));
    }
  }
  for (const std::vector<std::string>& row : rows) {
    const auto spelling = [&](int column) -> std::string_view {
      return row.at(static_cast<std::size_t>(column));
    };
    if (visit({spelling}) == SqlConnection::Reading::stop) return;
  }
}

std::vector<std::string> Link::texts(std::string_view sql, SqlValues values) {
  std::vector<std::string> firsts;
  if (sql.empty()) return firsts;
  read(translate(sql, values), [&](const SqlRow& row) {
    firsts.push_back(row.text(0));
    return SqlConnection::Reading::go_on;
  });
  return firsts;
}

std::string Link::text(std::string_view sql, SqlValues values) {
  const std::vector<std::string> all = texts(sql, values);
  return all.empty() ? "" : all[0];
}

}  // namespace millrace::odbc
