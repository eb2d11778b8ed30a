// One column of a batch.
#pragma once

#include <boost/core/noinit_adaptor.hpp>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/rows/cell.h"
#include "tasks/rows/text_buffer.h"

namespace millrace {

// Some rows of a batch, by their numbers in ascending order.
using RowSelection = std::span<const std::size_t>;

// An array of values of one type, and an array that says which of them are NULL.
//
// The first value that is not NULL gives the column its type. If a value of another type follows,
// the column becomes `mixed`: an array of cells, which bring their own types. So an operator looks
// at holds() once for each batch, and then loops over that type's array, or else over cell().
class ColumnVector {
 public:
  // Holds::null while it has nothing but NULLs.
  Holds holds() const { return holds_; }
  std::size_t size() const { return size_; }
  bool is_null(std::size_t row) const { return nulls_[row] != 0; }
  // 1 for each row that is NULL, and 0 for the others.
  std::span<const std::uint8_t> nulls() const { return {nulls_.data(), size_}; }

  // Each is only for a column that holds its type. What stands in a NULL's place means nothing.
  std::span<const std::int64_t> integers() const { return slots<std::int64_t>(); }
  std::span<const double> reals() const { return slots<double>(); }
  std::span<const DecimalValue> decimals() const { return slots<DecimalValue>(); }
  std::span<const DateValue> dates() const { return slots<DateValue>(); }
  std::span<const TimestampValue> timestamps() const { return slots<TimestampValue>(); }
  // For a row that is not NULL. The result's data() is never null.
  std::string_view text(std::size_t row) const { return text_at(slots<TextPlace>()[row]); }

  // For a column of any type. Text is borrowed until the column changes.
  Cell cell(std::size_t row) const;

  void add_null() {
    if (size_ == capacity_) reserve(size_ + 1);
    nulls_[size_++] = 1;
  }
  void add_integer(std::int64_t value) { add_as<Holds::integer>(value, &Cell::integer); }
  void add_real(double value) { add_as<Holds::real>(value, &Cell::real); }
  void add_decimal(const DecimalValue& value) { add_as<Holds::decimal>(value, &Cell::decimal); }
  void add_date(DateValue value) { add_as<Holds::date>(value, &Cell::date); }
  void add_timestamp(const TimestampValue& value) {
    add_as<Holds::timestamp>(value, &Cell::timestamp);
  }
  void add_text(std::string_view text) {
    if (!is_ready_for(Holds::text)) return add_mixed({.holds = Holds::text, .text = text});
    put(TextPlace{text_.size(), text.size()});
    text_ += text;
  }
  void add(const Cell& cell);
  // Says what the value that was added last stands for.
  void mean(Kind kind);

  // `from` is another column.
  void append(const ColumnVector& from);
  void append(const ColumnVector& from, RowSelection rows);

  // Both keep the buffers for the next values.
  void truncate(std::size_t size) { size_ = std::min(size_, size); }
  void clear() {
    holds_ = Holds::null;
    size_ = capacity_ = 0;
    text_.clear();
  }

  // Has the processor fetch these rows' values, which another core may have written.
  void prefetch(std::size_t first, std::size_t count) const;

  std::size_t text_bytes() const { return text_.size(); }
  std::size_t reserved_bytes() const { return slots_.size() + nulls_.size() + text_.capacity(); }

  // unpack() replaces the values with those that it takes off the front of a record.
  void pack(std::string& record) const;
  void unpack(std::string_view& record);

 private:
  // Where a text is in `text_`.
  struct TextPlace {
    std::size_t offset;
    std::size_t size;
  };
  // The slot of a mixed column. A text's place is kept apart, since `text_` moves as it grows.
  struct MixedSlot {
    Cell cell;
    TextPlace text;
  };

  // Growing one leaves the new bytes as they are, since each is written before it is read.
  template <typename Byte>
  using Buffer = std::vector<Byte, boost::noinit_adaptor<std::allocator<Byte>>>;

  static std::size_t slot_size(Holds holds);

  template <typename Slot>
  std::span<const Slot> slots() const {
    return {reinterpret_cast<const Slot*>(slots_.data()), size_};
  }
  template <typename Slot>
  Slot& slot(std::size_t row) {
    return reinterpret_cast<Slot*>(slots_.data())[row];
  }
  std::string_view text_at(TextPlace place) const {
    return {text_.data() + place.offset, place.size};
  }

  // Makes room for one value. False if it must go in as a mixed one.
  bool is_ready_for(Holds holds) {
    return (holds_ == holds && size_ < capacity_) || prepare(holds, 1);
  }
  template <typename Slot>
  void put(const Slot& value) {
    const std::size_t row = size_++;
    new (&slot<Slot>(row)) Slot(value);
    nulls_[row] = 0;
  }
  template <Holds Type, typename Value>
  void add_as(const Value& value, Value Cell::*member) {
    if (is_ready_for(Type)) return put(value);
    Cell mixed{.holds = Type};
    new (&(mixed.*member)) Value(value);
    add_mixed(mixed);
  }
  void add_mixed(const Cell& cell);

  bool prepare(Holds holds, std::size_t count);
  void reserve(std::size_t size);
  void become_mixed();
  template <typename Slot>
  void gather(const ColumnVector& from, RowSelection rows);

  Holds holds_ = Holds::null;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;  // so many rows are known to fit in both arrays
  Buffer<std::byte> slots_;
  Buffer<std::uint8_t> nulls_;
  TextBuffer text_;
};

inline Cell ColumnVector::cell(std::size_t row) const {
  if (is_null(row)) return {};
  switch (holds_) {
    case Holds::integer:
      return {.holds = Holds::integer, .integer = integers()[row]};
    case Holds::real:
      return {.holds = Holds::real, .real = reals()[row]};
    case Holds::decimal:
      return {.holds = Holds::decimal, .decimal = decimals()[row]};
    case Holds::text:
      return {.holds = Holds::text, .text = text(row)};
    case Holds::date:
      return {.holds = Holds::date, .date = dates()[row]};
    case Holds::timestamp:
      return {.holds = Holds::timestamp, .timestamp = timestamps()[row]};
    default:
      const MixedSlot& mixed = slots<MixedSlot>()[row];
      if (mixed.cell.holds != Holds::text) return mixed.cell;
      return {.holds = Holds::text, .meant = mixed.cell.meant, .text = text_at(mixed.text)};
  }
}

}  // namespace millrace
