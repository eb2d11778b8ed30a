#include "tasks/readers/csv/format_1_names.h"

#include <map>
#include <set>

#include "tasks/readers/csv/csv_names.h"

namespace millrace {

std::vector<Format1Name> format_1_names(std::span<const std::string> headers) {
  std::vector<Format1Name> names;
  std::map<std::string, std::set<std::string>> spellings;
  for (const std::string& header : headers) {
    names.push_back({spelled_words(header, false), spelled_words(header, true)});
    spellings[names.back().words].insert(names.back().with_signs);
  }
  std::vector<std::string> given;
  given.reserve(names.size());
  for (const Format1Name& name : names) {
    const bool needs_signs = name.words.empty() || spellings[name.words].size() > 1;
    given.push_back(needs_signs ? name.with_signs : name.words);
  }
  number_repeated(given);
  for (std::size_t i = 0; i < names.size(); ++i) names[i].given = given[i];
  return names;
}

}  // namespace millrace
