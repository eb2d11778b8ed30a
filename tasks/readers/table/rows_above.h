#pragma once

#include <array>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "tasks/readers/table/cell_row.h"
#include "tasks/readers/table/total_words.h"

namespace millrace {

// What the rows of a table have held so far, to judge the next one by.
class RowsAbove {
 public:
  // How a row's numbers relate to the rows above it.
  struct Arithmetic {
    int sums = 0;                // how many are the sum of a column
    int significant_digits = 0;  // that those have; the more, the less likely is chance
    std::int64_t addends = 0;    // the most values other than zero in one of those sums
    bool are_single_digits = true;
    bool is_near_sum = false;    // one differs from a sum by no more than rounding would
    bool has_same_sign = false;  // one of the sums has the sign of its column's
    bool exceeds_sum = false;    // a number is more than the sum of several above it
    bool is_half_of_sum = false;
    bool has_row_count = false;
    int other_figures = 0;
  };

  // The numbers of some rows in their order, read but not yet added.
  struct Numbers {
    struct Number {
      std::uint32_t column;
      bool is_in_cents;  // otherwise it is the next of `others`
      std::int64_t cents;
    };
    void clear() {
      all.clear();
      others.clear();
      rows = 0;
    }

    std::vector<Number> all;
    std::vector<Amount> others;
    std::int64_t rows = 0;
  };

  explicit RowsAbove(std::size_t width) : columns_(width) {}

  void add(const KeptRow& row);
  // These two add only the numbers of rows, which is many times quicker. The first appends those of
  // one row to `numbers`, and returns false if a cell is unusual for its column or says "total".
  // The second adds nothing and returns false if one of them is near the sum of those above it.
  bool read_numbers(std::span<const std::string_view> cells, Numbers& numbers) const;
  bool add_numbers(const Numbers& numbers);
  void add_column() { columns_.push_back({.blanks = rows_}); }
  // After a subtotal, the next one may be the sum of only the rows that follow.
  void begin_section();
  // Nobody will ask about totals, so not every row will be added.
  void forget_sums() { has_sums_ = false; }

  std::int64_t count() const { return rows_; }
  std::int64_t count_all() const { return rows_ + rows_with_only_numbers_added_; }
  bool has_sums() const { return has_sums_; }
  bool has_figures() const;
  bool is_column_of_figures(std::size_t column) const;
  // True if every value of the column has had a digit, and none was blank.
  bool always_has_digits(std::size_t column) const;
  bool never_has_words(std::size_t column) const { return columns_[column].words == 0; }

  // True if a blank row is above it, in a table that has few of those.
  bool stands_apart(const KeptRow& row) const { return row.follows_gap && !has_many_gaps(); }
  bool has_many_gaps() const { return gaps_ * 3 >= rows_ * 2; }
  // True if the row has text where the column has figures, or a mere word where it has codes.
  bool clashes(const KeptRow& row, std::size_t column) const;
  std::size_t count_clashes(const KeptRow& row) const;
  // True if the row lacks a value that all others have; or such a figure; or such a date.
  bool lacks_value(const KeptRow& row) const;
  bool lacks_figure(const KeptRow& row) const;
  bool lacks_date(const KeptRow& row) const;
  // For a row that has been added: true if no other has a blank cell in one of its columns.
  bool is_alone_with_a_gap(const KeptRow& row) const;
  // True if its first cell has more words, or more bytes, than that of any row above.
  bool is_wordier(const KeptRow& row) const;
  bool is_longer(const KeptRow& row) const { return row.cells[0].size() > most_bytes_; }
  // True if one of its words is also in the table's first rows.
  bool repeats_word(const KeptRow& row) const;
  // In a column that has had such a label as data, a word for "total" counts only partly, and
  // one for another result not at all.
  TotalLabel total_label(const KeptRow& row, std::size_t column) const;
  Arithmetic arithmetic(const KeptRow& row) const;
  // True if one of its numbers is the average of a column whose values differ, as it is rounded.
  bool has_average(const KeptRow& row) const;
  // True if one of its numbers is the sum of only the rows since begin_section().
  bool sums_section(const KeptRow& row) const;

 private:
  struct Sum {
    std::array<Amount::Billionths, 2> values{};
    std::int64_t addends = 0;

    Sum minus(const Sum& other) const {
      return {{values[0] - other.values[0], values[1] - other.values[1]}, addends - other.addends};
    }
  };
  struct Column {
    std::int64_t blanks = 0;
    std::int64_t words = 0;
    std::int64_t codes = 0;
    std::int64_t figures = 0;
    std::int64_t dates = 0;         // among the figures
    bool is_summed = true;          // it has had numbers, or nothing yet
    std::array<bool, 4> has_had{};  // for each TotalLabel, whether one was data

    bool is_new_label(TotalLabel label) const {
      return label > TotalLabel::partly && !has_had[static_cast<std::size_t>(label)];
    }
    void count_cell(const KeptRow& row, std::size_t index);
    Sum of_all() const;
    void add(const Sum& sum);
    bool read_cell(std::string_view text, std::uint32_t index, Numbers& numbers) const;
    bool read_other_cell(std::string_view text, std::uint32_t index, Numbers& numbers) const;
    bool add_unless_near(std::int64_t value);
    bool add_unless_near(const Amount& amount);

    std::string first_value;
    Sum before_section;
    // Most numbers have two decimals or none. These are added in cents, and the rest to `others`.
    Amount::Billionths cents = 0;
    std::int64_t addends_in_cents = 0;
    Sum others;
    // The sums of the table and the section in cents, good enough to see that a number is far off.
    double rough_sum = 0;
    double rough_section = 0;
  };

  bool numbers_rows(const KeptRow& row) const;
  void take_back(const Numbers& numbers, std::size_t count);
  static bool compare(const Amount& amount, const Sum& sum, Arithmetic& result);

  std::vector<Column> columns_;
  std::unordered_set<std::string> first_words_;
  std::int64_t rows_ = 0;
  std::int64_t rows_with_only_numbers_added_ = 0;
  std::int64_t gaps_ = 0;
  std::int64_t most_spaces_ = 0;  // in a first cell
  std::size_t most_bytes_ = 0;
  bool has_sums_ = true;
};

}  // namespace millrace
