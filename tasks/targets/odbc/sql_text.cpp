#include "tasks/targets/odbc/sql_text.h"

#include <algorithm>
#include <span>

#include "tasks/system/text.h"
#include "tasks/targets/sql/word_list.h"

namespace millrace::odbc {
namespace {

using Form = Token::Form;

bool is_in_word(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '$' || !is_ascii(c);
}

Token token_until(Form form, std::string_view sql, std::string_view close, std::size_t from) {
  const std::size_t end = sql.find(close, from);
  return {form, end == std::string_view::npos ? sql : sql.substr(0, end + close.size())};
}

Token quoted_token(Form form, std::string_view sql, char close) {
  for (std::size_t at = 1; at < sql.size(); ++at) {
    const bool is_doubled = sql[at] == close && at + 1 < sql.size() && sql[at + 1] == close;
    if (is_doubled || (form == Form::escaped && sql[at] == '\\')) {
      ++at;
    } else if (sql[at] == close) {
      return {form, sql.substr(0, at + 1)};
    }
  }
  return {form, sql};
}

Token block_comment(std::string_view sql, const Syntax& syntax) {
  int depth = 1;
  std::size_t at = 2;
  while (at < sql.size() && depth > 0) {
    const bool opens = syntax.has_nested_comments && sql.substr(at, 2) == "/*";
    const bool closes = sql.substr(at, 2) == "*/";
    depth += static_cast<int>(opens) - static_cast<int>(closes);
    at += opens || closes ? 2 : 1;
  }
  return {Form::comment, sql.substr(0, at)};
}

bool starts_line_comment(std::string_view sql, const Syntax& syntax) {
  if (!syntax.has_hash_comments) return sql.starts_with("--");
  return sql[0] == '#' || (sql.starts_with("--") && (sql.size() == 2 || is_space(sql[2])));
}

// `word` stands right before it, in lower case.
Token string_token(std::string_view sql, const std::string& word, const Syntax& syntax) {
  if (syntax.has_q_quotes && (word == "q" || word == "nq") && sql.size() > 1) {
    const std::size_t pair = std::string_view("[({<").find(sql[1]);
    const char close = pair == std::string_view::npos ? sql[1] : "])}>"[pair];
    return token_until(Form::verbatim, sql, std::string{close, '\''}, 2);
  }
  const bool escapes =
      syntax.backslash == Syntax::Backslash::escapes || (syntax.has_dollar_quotes && word == "e");
  return quoted_token(escapes ? Form::escaped : Form::quoted, sql, '\'');
}

Token next_token(std::string_view sql, const std::string& word_before, const Syntax& syntax) {
  if (starts_line_comment(sql, syntax)) return token_until(Form::comment, sql, "\n", 1);
  if (sql.starts_with("/*")) return block_comment(sql, syntax);
  if (sql[0] == '\'') return string_token(sql, word_before, syntax);
  if (sql[0] == '"' && syntax.backslash == Syntax::Backslash::escapes)
    return quoted_token(Form::escaped, sql, '"');
  if (sql[0] == '"' || sql[0] == '`') return quoted_token(Form::quoted, sql, sql[0]);
  if (sql[0] == '[' && syntax.has_bracket_names) return quoted_token(Form::quoted, sql, ']');
  const std::string_view word(sql.begin(), std::ranges::find_if_not(sql, is_in_word));
  const std::size_t tag_end = word.find('$', 1);
  if (syntax.has_dollar_quotes && sql[0] == '$' && tag_end != std::string_view::npos)
    return token_until(Form::verbatim, sql, sql.substr(0, tag_end + 1), tag_end + 1);
  return word.empty() ? Token{Form::other, sql.substr(0, 1)} : Token{Form::word, word};
}

// Tells at which semicolons a script can be cut.
class StatementEnds {
 public:
  explicit StatementEnds(const Syntax& syntax) : syntax_(syntax) {}

  // Call it for each token but comments and blanks, with the next of those.
  bool is_end(const std::string& token, const std::string& next) {
    const std::string before = std::exchange(previous_, token);
    if (first_.empty()) first_ = token;
    const bool starts_transaction = next.empty() || is_one_of(next, "; work transaction isolation");
    const bool is_routine =
        first_ == "create" && is_one_of(token, "procedure function trigger package event");
    is_code_ |= is_routine || (token == first_ && token == "begin" && !starts_transaction);
    if (syntax_.scripts == Syntax::Scripts::split_until_block)
      takes_rest_ |= is_code_ || first_ == "declare";
    if (token == "(" || (is_code_ && (token == "begin" || (token == "case" && before != "end"))))
      ++depth_;
    if (token == ")" ||
        (is_code_ && token == "end" && !is_one_of(next, "if loop while repeat for")))
      --depth_;
    if (token != ";" || depth_ > 0 || takes_rest_ || syntax_.scripts == Syntax::Scripts::whole)
      return false;
    first_.clear();
    is_code_ = false;
    depth_ = 0;
    return true;
  }

 private:
  const Syntax& syntax_;
  std::string first_;
  std::string previous_;
  bool is_code_ = false;  // it may have statements of its own
  bool takes_rest_ = false;
  int depth_ = 0;
};

Error unquotable_value(std::string_view why) {
  return Error("a value cannot go into the SQL safely: " + std::string(why));
}

std::string inside(const Token& token, const Substituted& value, const Syntax& syntax) {
  std::string text = value.text.value_or("");
  const auto has = [&](std::string_view some) {
    return text.find_first_of(some) != std::string::npos;
  };
  if (syntax.backslash == Syntax::Backslash::unknown && has("\\"))
    throw unquotable_value(
        "it has a backslash, and Millrace does not know how this database reads one");
  // SQL Server joins two lines at a backslash, even inside a string.
  if (syntax.needs_national_mark &&
      (text.find("\\\n") != std::string::npos || text.find("\\\r") != std::string::npos))
    throw unquotable_value(
        "it has a backslash at the end of a line, which the database would drop");
  if (token.form == Form::verbatim && has("'$"))
    throw unquotable_value("it has a ' or a $, which these quotes cannot hold; use plain quotes");
  if (token.form == Form::verbatim) return text;
  const char close = token.text[0] == '[' ? ']' : token.text[0];
  return doubled(text, token.form == Form::escaped ? std::string{close, '\\'} : std::string{close});
}

// The blanks keep a value from joining its neighbours, as a minus sign would to make a comment.
std::string as_literal(const Substituted& value, const Syntax& syntax) {
  if (!value.text) return " NULL ";
  if (value.is_number) return " " + *value.text + " ";
  const Token quotes = string_token("''", "", syntax);
  return (syntax.needs_national_mark ? " N'" : " '") + inside(quotes, value, syntax) + "' ";
}

// Appends a token that has marks, and takes their values off `values`.
void append_filled(const Token& token, std::span<const Substituted>& values, const Syntax& syntax,
                   std::string& sql) {
  // The body of a function or of a DO block is SQL too.
  if (token.form == Form::verbatim && token.text[0] == '$') {
    const std::string_view tag = token.text.substr(0, token.text.find('$', 1) + 1);
    const auto count =
        static_cast<std::size_t>(std::ranges::count(token.text, SqlSetting::kValueMark));
    const SqlSetting body{
        .marked = std::string(token.text.substr(tag.size())),
        .values = {values.begin(), values.begin() + static_cast<std::ptrdiff_t>(count)}};
    for (const Substituted& value : body.values) {
      if (value.text.value_or("").find('$') != std::string::npos) inside(token, value, syntax);
    }
    sql.append(tag).append(with_values(body, syntax));
    values = values.subspan(count);
    return;
  }
  if (syntax.needs_national_mark && token.text[0] == '\'' && !ends_with_ignoring_case(sql, "n"))
    sql += 'N';
  bool is_escaping = false;
  for (const char c : token.text) {
    if (c != SqlSetting::kValueMark) {
      sql += c;
      is_escaping = token.form == Form::escaped && c == '\\' && !is_escaping;
      continue;
    }
    if (is_escaping) throw unquotable_value("a backslash stands before it; write two");
    if (token.form == Form::other) sql += as_literal(values.front(), syntax);
    if (token.form > Form::comment) sql += inside(token, values.front(), syntax);
    values = values.subspan(1);
  }
}

}  // namespace

std::vector<Token> tokens_of(std::string_view sql, const Syntax& syntax) {
  std::vector<Token> tokens;
  for (; !sql.empty(); sql.remove_prefix(tokens.back().text.size())) {
    const bool follows_word = sql[0] == '\'' && !tokens.empty() && tokens.back().form == Form::word;
    tokens.push_back(next_token(sql, follows_word ? lower(tokens.back().text) : "", syntax));
  }
  return tokens;
}

std::vector<std::string> words_of(std::string_view sql, const Syntax& syntax) {
  std::vector<std::string> words;
  for (const auto& [form, text] : tokens_of(sql, syntax)) {
    if (form == Form::word) words.push_back(lower(text));
    if ((form == Form::quoted || form == Form::escaped) && text[0] != '\'')
      words.push_back(lower(text.substr(1, text.size() - 2)));
  }
  return words;
}

std::vector<std::string> statements_of(std::string_view sql, const Syntax& syntax) {
  std::vector<Token> tokens = tokens_of(sql, syntax);
  std::erase_if(tokens, [](const Token& token) {
    return token.form == Form::comment || is_blank(token.text);
  });
  std::vector<std::string> statements;
  StatementEnds ends(syntax);
  std::size_t first = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const bool is_last = at + 1 == tokens.size();
    const bool is_end =
        ends.is_end(lower(tokens[at].text), is_last ? "" : lower(tokens[at + 1].text));
    if (!is_end && !is_last) continue;
    const std::size_t end = is_end ? at : at + 1;
    if (end > first)
      statements.emplace_back(tokens[first].text.begin(), tokens[end - 1].text.end());
    first = at + 1;
  }
  return statements;
}

std::string with_values(const SqlSetting& sql, const Syntax& syntax) {
  if (std::ranges::count(sql.marked, SqlSetting::kValueMark) != std::ssize(sql.values))
    throw Error("the SQL has the control character U+0001; take it out");
  std::string text;
  std::span<const Substituted> values = sql.values;
  for (const Token& token : tokens_of(sql.marked, syntax)) {
    if (token.text.find(SqlSetting::kValueMark) == std::string_view::npos) {
      text += token.text;
    } else {
      append_filled(token, values, syntax, text);
    }
  }
  return text;
}

std::string doubled(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(special.find(c) != std::string_view::npos ? 2 : 1, c);
  return result;
}

}  // namespace millrace::odbc
