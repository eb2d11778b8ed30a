#include "tasks/readers/draft/yaml_text.h"

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {

std::string yaml_text(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || !is_ascii(c) ||
           std::string_view("_-./@").find(c) != std::string_view::npos;
  };
  const std::string words = " null true false yes no on off y n ";
  if (!text.empty() && text[0] != '@' && text[0] != '-' && std::ranges::all_of(text, is_plain) &&
      words.find(" " + lower(text) + " ") == std::string::npos) {
    return std::string(text);
  }
  std::string quoted = "\"";
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' || text[i] == '\\') quoted += '\\';
    if (text.substr(i).starts_with("${")) quoted += '$';
    quoted += is_ascii(text[i]) ? printable(text.substr(i, 1)) : std::string(1, text[i]);
  }
  return quoted + '"';
}

std::string yaml_texts(const std::vector<std::string>& texts) {
  std::vector<std::string> spelled;
  std::ranges::transform(texts, std::back_inserter(spelled), yaml_text);
  return spelled.size() == 1 ? spelled[0] : "[" + join(spelled, ", ") + "]";
}

}  // namespace millrace
