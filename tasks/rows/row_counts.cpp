#include "tasks/rows/row_counts.h"

#include <algorithm>
#include <array>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace millrace {

void RowCounts::add(std::string_view table, std::int64_t rows) {
  const auto found = std::ranges::find(entries_, table, &Entry::table);
  if (found == entries_.end()) {
    entries_.push_back({std::string(table), rows});
  } else {
    found->rows += rows;
  }
}

void RowCounts::add(const RowCounts& other) {
  for (const Entry& entry : other.entries_) add(entry.table, entry.rows);
}

std::int64_t RowCounts::of(std::string_view table) const {
  const auto found = std::ranges::find(entries_, table, &Entry::table);
  return found == entries_.end() ? 0 : found->rows;
}

std::int64_t RowCounts::total() const {
  std::int64_t sum = 0;
  for (const Entry& entry : entries_) sum += entry.rows;
  return sum;
}

std::string RowCounts::to_json() const {
  // This is called twice for each file, and mostly for a few tables.
  std::array<unsigned char, 1024> room;
  boost::json::monotonic_resource memory(room.data(), room.size());
  boost::json::object object(entries_.size(), &memory);
  for (const Entry& entry : entries_) object[entry.table] = entry.rows;
  return boost::json::serialize(object);
}

RowCounts RowCounts::from_json(std::string_view json) {
  RowCounts counts;
  const boost::json::value parsed = boost::json::parse(json);
  for (const auto& member : parsed.as_object()) {
    counts.entries_.push_back({std::string(member.key()), member.value().as_int64()});
  }
  return counts;
}

}  // namespace millrace
