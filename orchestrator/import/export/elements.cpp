#include "orchestrator/import/export/elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "tasks/system/parsing.h"
#include "tasks/system/text.h"

namespace millrace::importing {

std::int64_t whole_number(std::string_view text, std::string_view what) {
  if (const auto number = parse_number(trim(text))) return *number;
  throw Refusal(fmt::format("{} is {}, where a number is needed", what, in_quotes(trim(text))));
}

std::int64_t size_of(Element element, const char* attribute) {
  const std::string text = text_of(element, attribute);
  if (text.empty()) return 0;
  const std::string what = fmt::format("{} of {}", attribute, name_of(element));
  const std::int64_t number = whole_number(text, what);
  if (number < 0 || number > std::numeric_limits<std::int32_t>::max())
    throw Refusal(fmt::format("{} is {}, which is no size", what, number));
  return number;
}

std::vector<Element> ordered_children(Element parent, const char* tag, const char* number) {
  std::vector<Element> children(parent.children(tag).begin(), parent.children(tag).end());
  std::ranges::stable_sort(children, {},
                           [&](Element child) { return child.attribute(number).as_int(); });
  return children;
}

std::string tidied(std::string_view text) {
  std::string result;
  bool in_literal = false;
  text = trim(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_line_end = text[at] == '\r' || text[at] == '\n';
    // An apostrophe in a comment opens no literal.
    if (!in_literal && (text.substr(at, 2) == "--" || text.substr(at, 2) == "//")) {
      const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
      result += text.substr(at, end - at);
      at = end - 1;
    } else if (is_line_end && !in_literal) {
      result.erase(result.find_last_not_of(" \t") + 1);
      if (text.substr(at, 2) != "\r\n") result += '\n';
    } else {
      in_literal ^= text[at] == '\'';
      result += text[at];
    }
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace millrace::importing
