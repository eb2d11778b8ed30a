#include "tasks/core/sql_setting.h"

namespace millrace {
namespace {

std::string doubled(const std::string& text, char quote) {
  if (text.find('\0') != std::string::npos) throw Error("a value in the SQL has a NUL byte");
  std::string result;
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result;
}

// The blanks keep a value from joining its neighbours, as a minus sign would to make a comment.
std::string literal(const Substituted& value) {
  if (!value.text) return " NULL ";
  return value.is_number ? " " + *value.text + " " : " '" + doubled(*value.text, '\'') + "' ";
}

// The length of the quoted text or comment at the start of `sql`; 0 if none starts there.
std::size_t enclosed_length(std::string_view sql) {
  const auto until = [&](std::string_view close, std::size_t from) {
    const std::size_t end = sql.find(close, from);
    return end == std::string_view::npos ? sql.size() : end + close.size();
  };
  if (sql.starts_with("--")) return until("\n", 2);
  if (sql.starts_with("/*")) return until("*/", 2);
  if (sql[0] == '[') return until("]", 1);
  return sql[0] == '\'' || sql[0] == '"' || sql[0] == '`' ? until(sql.substr(0, 1), 1) : 0;
}

}  // namespace

void SettingType<SqlSetting>::read(const SettingNode& node, SqlSetting& field,
                                   SettingsContext& context) {
  for (std::string_view sql = node.scalar(); !sql.empty();) {
    std::size_t length = enclosed_length(sql);
    const char quote = sql[0];
    if (length == 0) {
      while (length < sql.size() && enclosed_length(sql.substr(length)) == 0) ++length;
      field.text += context.substitute_as(sql.substr(0, length), literal);
    } else if (quote == '\'' || quote == '"' || quote == '`') {
      field.text += context.substitute_as(sql.substr(0, length), [&](const Substituted& value) {
        return doubled(value.text.value_or(""), quote);
      });
    } else {
      field.text += sql.substr(0, length);
    }
    sql.remove_prefix(length);
  }
}

}  // namespace millrace
