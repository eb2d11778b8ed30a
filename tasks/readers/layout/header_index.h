#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tasks/readers/table/known_headers.h"
#include "tasks/targets/catalogue.h"

namespace millrace {

// The columns of a layout's top tables by their headers, so that the time to read a CSV file does
// not grow with the columns that other files have brought. A table is named by its node.
class HeaderIndex {
 public:
  // Call it for a new column, and again if that gets its header later.
  void add(int column, const PathEntry& entry);

  // Those of all tables. A column from JSON, or from a database of format 1, has only its name.
  const KnownHeaders& known() const { return known_; }
  // The columns whose header has that header_key(), the oldest first.
  const std::vector<int>& with_key(int table, const std::string& key) const;
  // Those whose header has these words, as spelled_words() gives them without signs.
  const std::vector<int>& with_words(int table, const std::string& words) const;
  // For each of a layout's `nodes`: at most how many of the headers with these keys are its
  // columns.
  std::vector<std::size_t> most_shared(const std::vector<std::string>& keys, int nodes) const;

 private:
  using Columns = std::map<std::pair<int, std::string>, std::vector<int>>;

  static const std::vector<int>& find(const Columns& columns, int table, const std::string& text);

  KnownHeaders known_;
  Columns by_key_;
  Columns by_words_;
  std::map<std::string, std::vector<int>> tables_by_key_;
  std::set<int> tables_with_bare_names_;  // they have had a column without a header
};

}  // namespace millrace
