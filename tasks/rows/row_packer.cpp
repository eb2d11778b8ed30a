// Single rows as records, for sorting, groups and lookups. The smaller they are, the more of them
// fit in memory, so numbers take only as many bytes as they need.
//
// A row is its links, and then its cells. A cell is a byte that has `holds` and `meant`, and then
// its value. The structs' padding stays out, so that equal rows give equal records.
#include "tasks/rows/row_packer.h"

#include <cstring>

namespace millrace {
namespace {

constexpr std::size_t kMostLinkBytes = 48;
constexpr std::size_t kMostCellBytes = 32;  // beside its text
constexpr unsigned kRoundedBit = 0x80;      // these two are in the byte of a decimal's scale
constexpr unsigned kLongFormBit = 0x40;

// This and its counterpart work on bytes that are known to be there.
class RowWriting {
 public:
  explicit RowWriting(char* start) : to(start) {}

  template <typename Value>
  void value(Value whole) {
    std::memcpy(to, &whole, sizeof whole);
    to += sizeof whole;
  }
  // Seven bits to a byte, whose highest says that more follow.
  void count(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) *to++ = static_cast<char>(number | 0x80U);
    *to++ = static_cast<char>(number);
  }
  // The sign goes into the lowest bit, so that small negative numbers are short too.
  void number(std::int64_t value) {
    const auto doubled = static_cast<std::uint64_t>(value) << 1U;
    count(value < 0 ? ~doubled : doubled);
  }

  char* to;
};

class RowReading {
 public:
  explicit RowReading(const char* start) : from(start) {}

  template <typename Value>
  Value value() {
    Value whole;
    std::memcpy(&whole, from, sizeof whole);
    from += sizeof whole;
    return whole;
  }
  std::uint64_t count() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = value<std::uint8_t>();
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
  }
  std::int64_t number() {
    const std::uint64_t doubled = count();
    return static_cast<std::int64_t>((doubled & 1U) != 0 ? ~(doubled >> 1U) : doubled >> 1U);
  }

  const char* from;
};

void write_links(RowWriting& out, const RowLinks& links) {
  out.number(links.id);
  out.number(links.parent_id);
  out.number(links.position);
  out.count(links.line);
  out.count(links.origin);
  out.value<RowAction>(links.action);
}

RowLinks read_links(RowReading& in) {
  constexpr std::uint32_t kOriginBits = 0xFFFFFF;
  return {in.number(),
          in.number(),
          in.number(),
          static_cast<std::uint32_t>(in.count()),
          static_cast<std::uint32_t>(in.count()) & kOriginBits,
          in.value<RowAction>()};
}

void write_decimal(RowWriting& out, const DecimalValue& decimal) {
  const auto units = static_cast<std::int64_t>(decimal.units);
  const bool is_short = units == decimal.units && decimal.padding == 0;
  out.value(static_cast<std::uint8_t>(decimal.scale | (decimal.is_rounded ? kRoundedBit : 0U) |
                                      (is_short ? 0U : kLongFormBit)));
  if (is_short) return out.number(units);
  out.value(decimal.units);
  out.value(decimal.padding);
}

DecimalValue read_decimal(RowReading& in) {
  const auto head = in.value<std::uint8_t>();
  const auto scale = static_cast<std::uint8_t>(head & ~(kRoundedBit | kLongFormBit));
  const bool is_rounded = (head & kRoundedBit) != 0;
  if ((head & kLongFormBit) == 0) return {in.number(), scale, 0, is_rounded};
  return {in.value<Int128>(), scale, in.value<std::uint16_t>(), is_rounded};
}

void write_cell(RowWriting& out, const Cell& cell) {
  out.value(static_cast<std::uint8_t>(static_cast<unsigned>(cell.holds) |
                                      static_cast<unsigned>(cell.meant) << 4U));
  switch (cell.holds) {
    case Holds::integer:
      return out.number(cell.integer);
    case Holds::real:
      return out.value(cell.real);
    case Holds::decimal:
      return write_decimal(out, cell.decimal);
    case Holds::text:
      out.count(cell.text.size());
      out.to += cell.text.copy(out.to, cell.text.size());
      return;
    case Holds::date:
      return out.value(cell.date);
    case Holds::timestamp:
      out.value(cell.timestamp.nanosecond);
      out.value(cell.timestamp.date);
      out.value(cell.timestamp.offset);
      return out.value(cell.timestamp.fraction_digits);
    default:
      return;
  }
}

void read_value(RowReading& in, Holds holds, RowBatch& rows) {
  switch (holds) {
    case Holds::integer:
      return rows.add_integer(in.number());
    case Holds::real:
      return rows.add_real(in.value<double>());
    case Holds::decimal:
      return rows.add_decimal(read_decimal(in));
    case Holds::text: {
      const std::size_t size = in.count();
      rows.add_text({in.from, size});
      in.from += size;
      return;
    }
    case Holds::date:
      return rows.add_date(in.value<DateValue>());
    case Holds::timestamp:
      return rows.add_timestamp({in.value<std::int64_t>(), in.value<DateValue>(),
                                 in.value<std::int16_t>(), in.value<std::uint8_t>()});
    default:
      return rows.add_null();
  }
}

// Writes over `room` from `start` on, which it enlarges as needed. Returns where the row ends.
[[gnu::flatten]] std::size_t write_row(const RowBatch& rows, std::size_t row, std::string& room,
                                       std::size_t start) {
  std::size_t most = start + kMostLinkBytes + rows.width() * kMostCellBytes;
  if (room.size() < most) room.resize(most);
  RowWriting out(&room[start]);
  write_links(out, rows.links(row));
  for (const ColumnVector& column : rows.columns()) {
    const Cell cell = column.cell(row);
    if (cell.holds == Holds::text && room.size() < (most += cell.text.size())) {
      const std::ptrdiff_t written = out.to - room.data();
      room.resize(most);
      out.to = room.data() + written;
    }
    write_cell(out, cell);
  }
  return static_cast<std::size_t>(out.to - room.data());
}

}  // namespace

std::string_view RowPacker::pack(const RowBatch& rows, std::size_t row) {
  const std::size_t size = write_row(rows, row, room_, 0);
  return {room_.data(), size};
}

void RowBatch::pack_row(std::size_t row, std::string& record) const {
  record.resize(write_row(*this, row, record, record.size()));
}

[[gnu::flatten]] void RowBatch::unpack_row(std::string_view record) {
  RowReading in(record.data());
  start_row(read_links(in));
  while (in.from < record.data() + record.size()) {
    const auto head = in.value<std::uint8_t>();
    read_value(in, static_cast<Holds>(head & 0xFU), *this);
    if (const auto meant = static_cast<Kind>(head >> 4U); meant != Kind::any) mean(meant);
  }
}

}  // namespace millrace
