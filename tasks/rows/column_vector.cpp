#include "tasks/rows/column_vector.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tasks/rows/prefetch.h"

namespace millrace {
namespace {

// What seldom happens is kept out of line, here and below, so that adding a value stays short.
template <typename Buffer>
[[gnu::noinline]] void grow(Buffer& buffer, std::size_t size) {
  // resize() would move the bytes one by one, as it does with any allocator but the standard one.
  Buffer larger(size);
  std::ranges::copy(buffer, larger.data());
  buffer.swap(larger);
}

void prefetch_bytes(const void* start, std::size_t from, std::size_t to) {
  for (; from < to; from += kCacheLineBytes)
    prefetch_memory(static_cast<const char*>(start) + from);
}

}  // namespace

std::size_t ColumnVector::slot_size(Holds holds) {
  // In the order of Holds.
  static constexpr std::array<std::size_t, 8> kSizes{0,
                                                     sizeof(std::int64_t),
                                                     sizeof(double),
                                                     sizeof(DecimalValue),
                                                     sizeof(TextPlace),
                                                     sizeof(DateValue),
                                                     sizeof(TimestampValue),
                                                     sizeof(MixedSlot)};
  return kSizes[static_cast<std::size_t>(holds)];
}

void ColumnVector::prefetch(std::size_t first, std::size_t count) const {
  const std::size_t end = std::min(first + count, size_);
  if (first >= end) return;
  prefetch_bytes(nulls_.data(), first, end);
  prefetch_bytes(slots_.data(), first * slot_size(holds_), end * slot_size(holds_));
  // The texts' places are in slots that have not arrived yet, so they are taken to be even.
  prefetch_bytes(text_.data(), text_.size() * first / size_, text_.size() * end / size_);
}

void ColumnVector::reserve(std::size_t size) {
  constexpr std::size_t kFewestRows = 8;
  if (nulls_.size() < size) grow(nulls_, std::max({size, 2 * nulls_.size(), kFewestRows}));
  capacity_ = nulls_.size();
  const std::size_t bytes = capacity_ * slot_size(holds_);
  if (slots_.size() < bytes) grow(slots_, bytes);
}

// Makes room for `count` values of a type. False if the column is mixed, or has now become so.
[[gnu::noinline, gnu::flatten]] bool ColumnVector::prepare(Holds holds, std::size_t count) {
  if (holds_ == Holds::null) holds_ = holds;
  if (holds_ != holds) become_mixed();
  reserve(size_ + count);
  return holds_ != Holds::mixed;
}

[[gnu::noinline]] void ColumnVector::become_mixed() {
  if (holds_ == Holds::mixed) return;
  ColumnVector mixed;
  mixed.holds_ = Holds::mixed;
  for (std::size_t row = 0; row < size_; ++row) mixed.add(cell(row));
  *this = std::move(mixed);
}

// The column must be mixed, and have room.
[[gnu::noinline]] void ColumnVector::add_mixed(const Cell& cell) {
  if (cell.holds != Holds::text) return put(MixedSlot{cell, {}});
  put(MixedSlot{{.holds = Holds::text, .meant = cell.meant}, {text_.size(), cell.text.size()}});
  text_ += cell.text;
}

void ColumnVector::add(const Cell& cell) {
  if (cell.meant != Kind::any && !cell.is_null()) {
    prepare(Holds::mixed, 1);
    return add_mixed(cell);
  }
  switch (cell.holds) {
    case Holds::integer:
      return add_integer(cell.integer);
    case Holds::real:
      return add_real(cell.real);
    case Holds::decimal:
      return add_decimal(cell.decimal);
    case Holds::text:
      return add_text(cell.text);
    case Holds::date:
      return add_date(cell.date);
    case Holds::timestamp:
      return add_timestamp(cell.timestamp);
    default:
      return add_null();
  }
}

void ColumnVector::mean(Kind kind) {
  if (kind == Kind::any || is_null(size_ - 1)) return;
  become_mixed();
  slot<MixedSlot>(size_ - 1).cell.meant = kind;
}

void ColumnVector::append(const ColumnVector& from) {
  if (from.holds_ == Holds::null || !prepare(from.holds_, from.size_)) {
    for (std::size_t row = 0; row < from.size_; ++row) add(from.cell(row));
    return;
  }
  const std::size_t first = std::exchange(size_, size_ + from.size_);
  const std::size_t bytes = slot_size(holds_);
  std::copy_n(from.slots_.data(), from.size_ * bytes, slots_.data() + first * bytes);
  std::copy_n(from.nulls_.data(), from.size_, nulls_.data() + first);
  if (holds_ != Holds::text) return;
  if (const std::size_t distance = text_.size(); distance > 0) {
    for (std::size_t row = first; row < size_; ++row) slot<TextPlace>(row).offset += distance;
  }
  text_ += from.text_.view();
}

template <typename Slot>
void ColumnVector::gather(const ColumnVector& from, RowSelection rows) {
  const std::span<const Slot> values = from.slots<Slot>();
  const std::span<const std::uint8_t> nulls = from.nulls();
  Slot* value = &slot<Slot>(size_);
  std::uint8_t* null = nulls_.data() + size_;
  for (const std::size_t row : rows) {
    new (value++) Slot(values[row]);
    *null++ = nulls[row];
  }
  size_ += rows.size();
}

[[gnu::flatten]] void ColumnVector::append(const ColumnVector& from, RowSelection rows) {
  if (rows.empty()) return;
  if (rows.size() == from.size_) return append(from);
  const bool is_typed = from.holds_ != Holds::null && prepare(from.holds_, rows.size());
  switch (is_typed ? holds_ : Holds::mixed) {
    case Holds::integer:
      return gather<std::int64_t>(from, rows);
    case Holds::real:
      return gather<double>(from, rows);
    case Holds::decimal:
      return gather<DecimalValue>(from, rows);
    case Holds::date:
      return gather<DateValue>(from, rows);
    case Holds::timestamp:
      return gather<TimestampValue>(from, rows);
    case Holds::text:
      for (const std::size_t row : rows) from.is_null(row) ? add_null() : add_text(from.text(row));
      return;
    default:
      for (const std::size_t row : rows) add(from.cell(row));
  }
}

}  // namespace millrace
