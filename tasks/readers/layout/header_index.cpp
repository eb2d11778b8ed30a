#include "tasks/readers/layout/header_index.h"

#include <algorithm>

#include "tasks/readers/csv/csv_names.h"

namespace millrace {

void HeaderIndex::add(int column, const PathEntry& entry) {
  known_.add(entry.header.empty() ? entry.name : entry.header);
  if (entry.header.empty()) {
    tables_with_bare_names_.insert(entry.parent);
    return;
  }
  const std::string key = header_key(entry.header);
  std::vector<int>& twins = by_key_[{entry.parent, key}];
  if (twins.empty()) tables_by_key_[key].push_back(entry.parent);
  twins.insert(std::ranges::upper_bound(twins, column), column);
  const std::string words = spelled_words(entry.header, false);
  if (!words.empty()) by_words_[{entry.parent, words}].push_back(column);
}

const std::vector<int>& HeaderIndex::with_key(int table, const std::string& key) const {
  return find(by_key_, table, key);
}

const std::vector<int>& HeaderIndex::with_words(int table, const std::string& words) const {
  return find(by_words_, table, words);
}

std::vector<std::size_t> HeaderIndex::most_shared(const std::vector<std::string>& keys,
                                                  int nodes) const {
  std::vector<std::size_t> counts(static_cast<std::size_t>(nodes));
  for (const std::string& key : keys) {
    const auto tables = tables_by_key_.find(key);
    if (tables == tables_by_key_.end()) continue;
    for (const int table : tables->second) ++counts[static_cast<std::size_t>(table)];
  }
  for (const int table : tables_with_bare_names_)
    counts[static_cast<std::size_t>(table)] = keys.size();
  return counts;
}

const std::vector<int>& HeaderIndex::find(const Columns& columns, int table,
                                          const std::string& text) {
  static const std::vector<int> kNone;
  const auto found = columns.find({table, text});
  return found != columns.end() ? found->second : kNone;
}

}  // namespace millrace
