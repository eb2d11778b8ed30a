#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <span>
#include <vector>

#include "tasks/expression/bounds.h"
#include "tasks/transforms/engine/keyed_rows.h"

namespace millrace {

// Finds those rows of a key whose values lie within bounds, without a look at the others. It never
// changes once it is made.
//
// A key's rows are sorted by their first bounded value, and so form a binary tree: the middle row
// of any stretch is the root of that stretch. A root knows its stretch's earliest row, and for each
// bound the value that is most likely to pass. A search takes the stretches by their earliest rows,
// and leaves out those in which no value passes.
class RangeIndex {
 public:
  // Gives a row's value for each bound.
  using ValuesOf = std::function<std::span<const expression::Value>(std::size_t number)>;

  // Rows of the index that a search has yet to look at.
  struct Stretch {
    std::uint32_t earliest;
    std::uint32_t begin;
    std::uint32_t end;  // `begin` if it is just that row, which is within the bounds
  };
  struct Search {
    std::span<const expression::Bound> bounds;
    std::span<const expression::Value> limits;  // by bound; none is NULL
    std::vector<Stretch>& open;                 // room for the search
  };

  // `rows` are in memory. With `backwards`, searches give the row that was added last first.
  // Throws what `values_of` throws.
  RangeIndex(const KeyedRows& rows, std::span<const expression::Bound> bounds,
             const ValuesOf& values_of, bool backwards);

  // `first` is the number of a key's first row. A key with few rows is left out.
  bool has_key(std::size_t first) const { return trees_.contains(first); }
  // Calls `take` with the number of each row within the bounds, until that returns false.
  void search(std::size_t first, const Search& search,
              const std::function<bool(std::size_t number)>& take) const;

 private:
  struct Entry {
    std::uint32_t turn;      // rises in the order in which searches give the rows
    std::uint32_t earliest;  // the lowest turn in the stretch that this is the root of
    std::uint32_t row;       // counts the rows of `values_`
  };

  std::uint32_t turn_of(std::size_t number) const;
  const expression::Value& value(std::uint32_t row, std::size_t bound) const {
    return values_[row * width_ + bound];
  }
  void add_entry(std::size_t number, std::span<const expression::Value> values);
  void put_values_in_order(std::uint32_t begin);
  void summarise(std::uint32_t begin, std::uint32_t end, std::span<const expression::Bound> bounds);
  void prefetch_below(std::uint32_t begin, std::uint32_t end) const;
  void open_stretch(std::uint32_t begin, std::uint32_t end, const Search& search) const;

  std::size_t width_;  // the number of bounds
  bool backwards_;
  boost::unordered_flat_map<std::size_t, std::pair<std::uint32_t, std::uint32_t>> trees_;
  std::vector<Entry> entries_;
  std::vector<expression::Value> values_;  // by row and bound
  RecordBuffer texts_;                     // that those borrow
  std::vector<std::uint32_t> likeliest_;   // by entry and bound: the row that has that value
};

}  // namespace millrace
