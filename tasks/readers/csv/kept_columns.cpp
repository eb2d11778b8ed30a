#include "tasks/readers/csv/kept_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tasks/readers/csv/csv_names.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

std::string old_name(const std::string& choice) {
  return choice.substr(choice.find('/') + 1);
}

std::string choice_of(const std::string& present, const std::string& old) {
  return present == old ? present : present + "/" + old;
}

}  // namespace

// A name of today never has a slash.
std::string present_name(const std::string& choice) {
  return choice.substr(0, choice.find('/'));
}

std::vector<std::string> kept_column_choices(std::span<const std::string> headers) {
  std::vector<std::string> names(headers.size());
  std::ranges::transform(headers, names.begin(), column_name);
  const std::multiset<std::string> all(names.begin(), names.end());
  std::map<std::string, int> numbers;
  for (std::string& name : names) {
    if (!name.empty() && all.count(name) > 1) name = fmt::format("{}_{}", name, ++numbers[name]);
  }
  names = column_names(names);
  const std::vector<Format1Name> old = format_1_names(headers);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = choice_of(names[i], old[i].given);
  return names;
}

std::vector<std::string> choose_kept_columns(const std::vector<std::string>& choices,
                                             const std::set<std::string>& format_1_columns) {
  std::vector<std::string> names(choices.size());
  std::ranges::transform(choices, names.begin(), present_name);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string old = old_name(choices[i]);
    const bool is_new_twin = names[i] == old + "_1" && !format_1_columns.contains(old + "_2");
    if (format_1_columns.contains(old) && !format_1_columns.contains(names[i]) && !is_new_twin &&
        std::ranges::count(names, old) == 0)
      names[i] = old;
  }
  // Several choices may stand for one column.
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

std::size_t find_kept_column(const std::vector<ColumnSpec>& columns, const std::string& choice) {
  auto found = std::ranges::find(columns, present_name(choice), &ColumnSpec::name);
  if (found == columns.end())
    found = std::ranges::find(columns, old_name(choice), &ColumnSpec::name);
  return static_cast<std::size_t>(found - columns.begin());
}

std::string beside_declared(const std::string& choice, const std::vector<std::string>& declared) {
  const auto beside = [&](std::string name) {
    const auto is_it = [&](const std::string& other) { return equal_ignoring_case(other, name); };
    while (std::ranges::any_of(declared, is_it) || name.starts_with("sqlite_"))
      name.insert(0, "other_");
    return name;
  };
  return choice_of(beside(present_name(choice)), beside(old_name(choice)));
}

}  // namespace millrace
