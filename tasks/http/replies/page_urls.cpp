#include "tasks/http/replies/page_urls.h"

#include <algorithm>
#include <map>

#include "tasks/http/replies/element.h"
#include "tasks/http/replies/envelope_names.h"
#include "tasks/system/parsing.h"
#include "tasks/system/percent.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::string_view kOffsetWords = "offset skip start";

// The parameters that may choose a page. A number in the path's last part has the name "/".
std::map<std::string, std::string> page_choices(std::string_view url) {
  std::map<std::string, std::string> choices;
  for (const std::string& pair : query_pairs(url)) {
    const std::string name = pair.substr(0, pair.find('='));
    const std::string value = pair.substr(std::min(name.size() + 1, pair.size()));
    const EnvelopeName words(name, "");
    if (value.empty() || words.has("size limit per count max top take rows length pagelen version"))
      continue;
    if (parse_number(value) || words.is_cursor() || words.has("page before")) choices[name] = value;
  }
  std::string_view path = url.substr(0, url.find('?'));
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view part = path.substr(path.rfind('/') + 1);
  if (const std::size_t last = part.find_last_of("0123456789"); last != std::string_view::npos) {
    const std::size_t first = part.find_last_not_of("0123456789", last) + 1;
    choices["/"] = part.substr(first, last + 1 - first);
  }
  return choices;
}

std::map<std::string, std::int64_t> positions_in(std::string_view url) {
  std::map<std::string, std::int64_t> positions;
  for (const auto& [name, value] : page_choices(url)) {
    const EnvelopeName words(name, "");
    const std::optional<std::int64_t> number = parse_number(value);
    if (number && words.is_generic() && (words.has("page") || words.has(kOffsetWords)))
      positions[name] = *number;
  }
  return positions;
}

}  // namespace

std::vector<std::string> query_pairs(std::string_view url) {
  std::vector<std::string> pairs;
  if (const std::size_t mark = url.find('?'); mark != std::string_view::npos) {
    for (const std::string_view pair : split(url.substr(mark + 1), '&'))
      pairs.push_back(percent_decoded(pair));
  }
  return pairs;
}

bool asks_by_position(std::string_view url) {
  return !positions_in(url).empty();
}

bool is_later_page(std::string_view link, std::string_view here) {
  const auto reached = positions_in(here);
  return std::ranges::any_of(positions_in(link), [&](const auto& position) {
    const auto own = reached.find(position.first);
    return own != reached.end() && position.second > own->second;
  });
}

bool may_be_later_page(std::string_view link, std::string_view first) {
  const auto start = page_choices(first);
  return std::ranges::any_of(page_choices(link), [&](const auto& choice) {
    const auto& [name, value] = choice;
    const auto own = start.find(name);
    const std::optional<std::int64_t> number = parse_number(value);
    if (own != start.end())
      return number ? number > parse_number(own->second) : value != own->second;
    // The first page need not spell its number.
    return !number || *number > (EnvelopeName(name, "").has("offset skip") ? 0 : 1);
  });
}

}  // namespace millrace
