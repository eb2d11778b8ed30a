#include "tasks/settings/sql_text.h"

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

bool is_word_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || !is_ascii(c);
}

std::size_t length_until(std::string_view sql, std::string_view close, std::size_t from) {
  const std::size_t end = sql.find(close, from);
  return end == std::string_view::npos ? sql.size() : end + close.size();
}

// PostgreSQL's E'...', in which a backslash escapes too.
std::size_t escaped_length(std::string_view sql) {
  for (std::size_t at = 1; at < sql.size(); ++at) {
    if (sql[at] == '\\' || sql.substr(at, 2) == "''") {
      ++at;
    } else if (sql[at] == '\'') {
      return at + 1;
    }
  }
  return sql.size();
}

bool starts_name(std::string_view sql) {
  return sql.size() > 2 && sql.starts_with("$$") && (is_letter(sql[2]) || sql[2] == '{');
}

}  // namespace

SqlPiece piece_at(std::string_view whole, std::size_t at, bool has_names) {
  using Form = SqlPiece::Form;
  const std::string_view sql = whole.substr(at);
  const auto follows_word = [&](std::size_t back) {
    return at >= back && is_word_character(whole[at - back]);
  };
  if (sql.starts_with("--")) return {Form::comment, length_until(sql, "\n", 2)};
  if (sql.starts_with("/*")) return {Form::comment, length_until(sql, "*/", 2)};
  if (sql[0] == '\'' && at > 0 && lower(whole.substr(at - 1, 1)) == "e" && !follows_word(2))
    return {Form::escaped, escaped_length(sql)};
  if (sql[0] == '\'' || sql[0] == '"' || sql[0] == '`')
    return {Form::quoted, length_until(sql, sql.substr(0, 1), 1)};
  if (has_names && starts_name(sql)) return {Form::plain, 2};
  if (sql[0] != '$' || follows_word(1)) return {};
  const auto* end = std::find_if_not(sql.begin() + 1, sql.end(), is_word_character);
  if (end == sql.end() || *end != '$') return {};
  const std::string_view tag(sql.begin(), end + 1);
  std::size_t close = sql.find(tag, tag.size());
  while (has_names && close != std::string_view::npos && starts_name(sql.substr(close)))
    close = sql.find(tag, close + 2);
  if (close == std::string_view::npos) return {};
  return {Form::dollar_quoted, close + tag.size(), tag.size()};
}

std::vector<std::string> sql_words(std::string_view sql) {
  std::vector<std::string> words;
  for (std::size_t at = 0; at < sql.size();) {
    const SqlPiece piece = piece_at(sql, at);
    std::size_t length = piece.length;
    if (sql[at] == '"' || sql[at] == '`') {
      words.push_back(lower(sql.substr(at + 1, length - 2)));
    } else if (piece.form == SqlPiece::Form::dollar_quoted) {
      length = piece.tag_length;  // The body of a DO block is SQL too.
    } else if (sql[at] == ';') {
      words.emplace_back(";");
    } else if (is_word_character(sql[at])) {
      while (at + length < sql.size() && is_word_character(sql[at + length])) ++length;
      words.push_back(lower(sql.substr(at, length)));
    }
    at += length;
  }
  return words;
}

std::string_view without_leading_comments(std::string_view sql) {
  for (sql = trim(sql); !sql.empty() && piece_at(sql, 0).form == SqlPiece::Form::comment;)
    sql = trim(sql.substr(piece_at(sql, 0).length));
  return sql;
}

std::vector<std::string_view> postgres_statements(std::string_view sql) {
  std::vector<std::string_view> statements;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= sql.size(); at += at < sql.size() ? piece_at(sql, at).length : 1) {
    if (at < sql.size())
      depth += static_cast<int>(sql[at] == '(') - static_cast<int>(sql[at] == ')');
    if (at < sql.size() && (sql[at] != ';' || depth > 0)) continue;
    const std::string_view statement = sql.substr(start, at - start);
    if (!without_leading_comments(statement).empty()) statements.push_back(statement);
    start = at + 1;
  }
  return statements;
}

}  // namespace millrace
