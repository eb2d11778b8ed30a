#include "tasks/settings/sql_setting.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/settings/sql_text.h"
#include "tasks/system/dates.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

std::string doubled(const std::string& text, std::string_view special) {
  if (text.find('\0') != std::string::npos) throw Error("a value in the SQL has a NUL byte");
  std::string result;
  for (const char c : text) result.append(special.find(c) != std::string_view::npos ? 2 : 1, c);
  return result;
}

// The blanks keep a value from joining its neighbours, as a minus sign would to make a comment.
std::string literal(const Substituted& value) {
  if (!value.text) return " NULL ";
  return value.is_number ? " " + *value.text + " " : " '" + doubled(*value.text, "'") + "' ";
}

// Plain pieces that follow each other count as one, so that a parameter's name stays whole.
SqlPiece longest_piece_at(std::string_view sql, std::size_t at) {
  SqlPiece piece = piece_at(sql, at, true);
  while (piece.form == SqlPiece::Form::plain && at + piece.length < sql.size()) {
    const SqlPiece next = piece_at(sql, at + piece.length, true);
    if (next.form != SqlPiece::Form::plain) break;
    piece.length += next.length;
  }
  return piece;
}

// `tags` are those of the dollar quotes that `sql` stands in, such as a function's body.
void append_substituted(std::string_view sql, SettingsContext& context,
                        std::vector<std::string_view> tags, SqlSetting& result) {
  using Form = SqlPiece::Form;
  for (std::size_t at = 0; at < sql.size();) {
    const SqlPiece piece = longest_piece_at(sql, at);
    const std::string_view text = sql.substr(at, piece.length);
    at += piece.length;
    const auto spell = [&](const Substituted& value) {
      if (!tags.empty() && value.text.value_or("").find('$') != std::string::npos) {
        throw Error(fmt::format("a value with a $ cannot stand between {0} and {0}; use it outside",
                                tags.back()));
      }
      if (!value.variable.empty()) result.variables.push_back(value.variable);
      if (piece.form == Form::plain) return literal(value);
      return doubled(value.text.value_or(""),
                     piece.form == Form::escaped ? "'\\" : text.substr(0, 1));
    };
    if (piece.form == Form::dollar_quoted) {
      const std::string_view tag = tags.emplace_back(text.substr(0, piece.tag_length));
      result.text += tag;
      result.marked += tag;
      append_substituted(text.substr(tag.size(), text.size() - 2 * tag.size()), context, tags,
                         result);
      result.text += tag;
      result.marked += tag;
      tags.pop_back();
    } else if (piece.form == Form::comment) {
      result.text += text;
      result.marked += text;
    } else {
      result.text += context.substitute_as(text, spell);
      result.marked += context.substitute_as(text, [&](const Substituted& value) {
        result.values.push_back(value);
        return std::string(1, SqlSetting::kValueMark);
      });
    }
  }
}

// Stands for a dollar sign of pasted text, which must never be taken for the start of a name.
constexpr char kPastedDollar = '\x02';

// Nothing unless the name is that of a date.
std::optional<std::string> as_powercenter_date(const std::string& name, SettingsContext& context) {
  static const DateFormat kFormat("MM/DD/YYYY HH24:MI:SS");
  std::optional<NamedValue> value;
  for (const char* prefix : {"$$", "$", ""}) {
    if (!value) value = context.find_name(prefix + name);
  }
  if (!value || value->kind != Kind::timestamp || !value->text) return std::nullopt;
  const std::optional<CivilTime> time = parse_iso_time(*value->text);
  if (!time) return value->text;
  std::string text;
  kFormat.append(*time, text);
  return text;
}

std::string text_to_paste(const std::string& name, SettingsContext& context,
                          std::vector<std::string>& variables) {
  std::optional<std::string> text;
  if (context.dialect == Dialect::powercenter) text = as_powercenter_date(name, context);
  if (!text) {
    text = context.substitute_as("${" + name + "}", [&](const Substituted& value) {
      if (!value.variable.empty()) variables.push_back(value.variable);
      return value.text.value_or("");
    });
  }
  if (text->find_first_of({'\0', SqlSetting::kValueMark, kPastedDollar}) != std::string::npos)
    throw Error(fmt::format("the value of {} has a control character; take it out", name));
  std::ranges::replace(*text, '$', kPastedDollar);
  return *text;
}

// Replaces each ${sql:NAME}. This comes first, since a pasted quote decides how later values are
// escaped.
std::string with_pasted_values(std::string_view sql, SettingsContext& context,
                               std::vector<std::string>& variables) {
  constexpr std::string_view kOpening = "${sql:";
  std::string result;
  for (std::size_t start = 0; (start = sql.find(kOpening)) != std::string_view::npos;) {
    const std::size_t end = sql.find('}', start);
    if (end == std::string_view::npos) break;
    const bool is_escaped = start > 0 && sql[start - 1] == '$';
    const std::size_t name = start + kOpening.size();
    result += sql.substr(0, is_escaped ? end + 1 : start);
    if (!is_escaped)
      result += text_to_paste(std::string(sql.substr(name, end - name)), context, variables);
    sql.remove_prefix(end + 1);
  }
  return result += sql;
}

bool starts_removal(const std::string& word) {
  return word == "delete" || word == "truncate" || word == "drop";
}

bool starts_writing(const std::string& word) {
  return word == "insert" || word == "replace" || word == "merge" || word == "update" ||
         word == "create";
}

}  // namespace

bool SqlSetting::removes_rows() const {
  return std::ranges::any_of(sql_words(text), starts_removal);
}

bool SqlSetting::removes_rows_from(std::string_view table) const {
  bool names_what_goes = false;
  for (const std::string& word : sql_words(text)) {
    if (names_what_goes && equal_ignoring_case(word, table)) return true;
    if (starts_removal(word)) names_what_goes = true;
    if (word == ";" || word == "where" || word == "using") names_what_goes = false;
  }
  return false;
}

bool SqlSetting::names(std::string_view table) const {
  return std::ranges::count(sql_words(text), lower(table)) > 0;
}

bool SqlSetting::may_copy_from(std::string_view table) const {
  return names(table) && std::ranges::any_of(sql_words(text), starts_writing);
}

bool SqlSetting::may_read_rows() const {
  std::string before = ";";
  for (const std::string& word : sql_words(text)) {
    // Any other statement may call a procedure.
    if (before == ";" && word != ";" && word != "analyze" && !starts_writing(word)) return true;
    if (word == "select" || word == "from" || word == "using" || word == "table") return true;
    before = word;
  }
  return false;
}

void SettingType<SqlSetting>::read(const SettingNode& node, SqlSetting& field,
                                   SettingsContext& context) {
  field = {};
  const std::string pasted = with_pasted_values(node.scalar(), context, field.variables);
  const std::string_view sql = pasted;
  // The opening quote of $$BEGIN ... END$$ looks like a name, so only the closing one shows.
  std::vector<std::string_view> tags;
  for (std::size_t at = 0; at < sql.size(); at += piece_at(sql, at, true).length) {
    if (sql.substr(at).starts_with("$$") && piece_at(sql, at, true).length == 1) tags = {"$$"};
  }
  append_substituted(sql, context, tags, field);
  if (pasted == node.scalar()) return;
  // A value that is spelled as a literal may have that character too, and must keep it.
  const auto has_mark = [](const Substituted& value) {
    return value.text.value_or("").find(kPastedDollar) != std::string::npos;
  };
  if (std::ranges::any_of(field.values, has_mark))
    throw Error("a value in the SQL has a control character; take it out");
  std::ranges::replace(field.text, kPastedDollar, '$');
  std::ranges::replace(field.marked, kPastedDollar, '$');
}

}  // namespace millrace
