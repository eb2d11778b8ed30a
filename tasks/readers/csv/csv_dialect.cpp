#include "tasks/readers/csv/csv_dialect.h"

#include "tasks/system/error.h"
#include "tasks/system/text.h"

namespace millrace {

char mark_from(const std::string& text) {
  if (lower(text) == "none") return kNoMark;
  if (text.size() != 1 || text[0] <= ' ' || !is_ascii(text[0]) || is_letter(text[0]) ||
      is_digit(text[0]))
    throw Error("this is one punctuation mark, or the word none");
  return text[0];
}

void check_marks(const CsvDialect& dialect) {
  if (dialect.delimiter &&
      (dialect.delimiter == dialect.quote || dialect.delimiter == dialect.escape))
    throw Error("the delimiter cannot be the quote or the escape too");
}

std::string mark_name(char mark) {
  if (mark == kNoMark) return "none";
  if (mark == '\t') return "tab";
  return mark == '\'' ? "\"'\"" : std::string("'") + mark + "'";
}

}  // namespace millrace
