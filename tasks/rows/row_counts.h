#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// Rows by table, in the order in which the tables were first counted.
class RowCounts {
 public:
  struct Entry {
    std::string table;
    std::int64_t rows = 0;
  };

  void add(std::string_view table, std::int64_t rows);
  void add(const RowCounts& other);
  std::int64_t of(std::string_view table) const;
  std::int64_t total() const;
  const std::vector<Entry>& entries() const { return entries_; }

  // {"orders": 2, "order_lines": 7}: how ledgers and the history store them.
  std::string to_json() const;
  static RowCounts from_json(std::string_view json);

 private:
  std::vector<Entry> entries_;
};

// Rows that took the place of one with the same key.
struct Overwrites {
  RowCounts of_same_file;
  RowCounts of_earlier_files;
  RowCounts removed;  // by a full load, with nothing in their place

  RowCounts withheld;  // by a replay, since a later file has written the key

  // What the ledger keeps, by the other load's id: the rows that it lost to this file, and those
  // of this file that gave way to its. A file can lose rows to itself.
  std::map<std::int64_t, RowCounts> lost_by;
  std::map<std::int64_t, RowCounts> yielded_to;

  void add(const Overwrites& other) {
    for (const auto& [id, rows] : other.lost_by) lost_by[id].add(rows);
    for (const auto& [id, rows] : other.yielded_to) yielded_to[id].add(rows);
    withheld.add(other.withheld);
    of_same_file.add(other.of_same_file);
    of_earlier_files.add(other.of_earlier_files);
    removed.add(other.removed);
  }
};

}  // namespace millrace
