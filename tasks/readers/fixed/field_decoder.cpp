#include "tasks/readers/fixed/field_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>

#include "tasks/readers/fixed/overpunch.h"

namespace millrace {
namespace {

constexpr std::string_view kCheckPlace = "Correct the value, or the column's `start` and `width`.";

bool is_all(std::string_view bytes, char byte) {
  return bytes.find_first_not_of(byte) == std::string_view::npos;
}

bool is_sign(char c) {
  return c == '-' || c == '+';
}

bool stands_for_null(const FixedField& field, std::string_view text) {
  return !field.nulls.empty() && std::ranges::count(field.nulls, trim(text)) > 0;
}

std::string in_hex(std::string_view bytes) {
  std::string hex = "X'";
  for (const char byte : bytes.substr(0, 40))
    hex += fmt::format("{:02X}", static_cast<unsigned char>(byte));
  return hex + "'";
}

// Looks at eight bytes at a time, since a loop over single ones would be mispredicted for each
// value.
[[gnu::always_inline]] inline std::string_view without_last_spaces(std::string_view text) {
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  constexpr std::uint64_t kSpaces = 0x2020202020202020;
  for (; text.size() >= kWord; text.remove_suffix(kWord)) {
    const auto* last = reinterpret_cast<const unsigned char*>(&text[text.size() - kWord]);
    const std::uint64_t others = boost::endian::load_little_u64(last) ^ kSpaces;
    if (others != 0)
      return {text.data(), text.size() - static_cast<std::size_t>(std::countl_zero(others)) / 8};
  }
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

[[gnu::always_inline]] inline std::string_view without_padding(const FixedField& field,
                                                               std::string_view text) {
  const bool keeps_a_side = field.align && field.is_text();
  if (!keeps_a_side || field.align == Alignment::left) text = without_last_spaces(text);
  if (!keeps_a_side || field.align == Alignment::right) {
    while (text.starts_with(' ')) text.remove_prefix(1);
  }
  return text;
}

std::string_view without_leading_zeros(std::string_view digits) {
  while (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) digits.remove_prefix(1);
  return digits;
}

// How many of a number's leading zeros belong to a column that is no number.
std::size_t digits_to_keep(const FixedField& field, std::string_view digits) {
  if (field.parser.format)
    return field.parser.format->pattern().size() -
           (field.parser.format->pattern().find("HH24") == std::string::npos ? 0 : 2);
  if (!field.is_text() || field.implied_decimals.value_or(0) != 0) return 1;
  return field.most_digits > 0 ? field.most_digits : digits.size();
}

// Where only the place of a digit tells its worth, spaces after the last one leave it in doubt.
// Without a picture, one may stand for a plus.
bool ends_early(const FixedField& field, std::string_view bytes, char space) {
  if (!bytes.ends_with(space) || field.implied_decimals.value_or(0) == 0 ||
      field.align == Alignment::left)
    return false;
  const std::size_t spaces = bytes.size() - (bytes.find_last_not_of(space) + 1);
  return spaces > std::max<std::size_t>(field.trailing_symbols, field.most_digits > 0 ? 0 : 1);
}

Decoded by_last_position(const FixedField& field, std::string_view bytes, std::string_view text,
                         char space) {
  const bool is_placed_by_digits = field.implied_decimals.value_or(0) != 0 &&
                                   field.most_digits == 0 && field.align != Alignment::left;
  if (!is_placed_by_digits || text.empty() || !is_digit(text.back())) return Decoded::value;
  return bytes.ends_with(space) ? Decoded::spaced : Decoded::flush;
}

// For a whole number, or one with implied decimals. False leaves the verdict to the general way.
bool add_filling_digits(const FixedField& field, std::string_view bytes, RowBatch& batch) {
  const ColumnType& type = field.parser.type;
  int decimals = field.implied_decimals.value_or(0);
  const auto width = static_cast<int>(field.width);
  const bool always_fits = decimals == 0 ? type.kind == Kind::integer
                                         : type.kind == Kind::decimal && decimals > 0 &&
                                               decimals <= type.scale &&
                                               width - decimals <= type.precision - type.scale;
  if (!always_fits || bytes.size() != field.width || width > kExactDigits ||
      !field.parser.leading_zeros || field.edited_decimals || field.has_separate_sign ||
      (field.most_digits > 0 && field.most_digits < field.width))
    return false;
  std::int64_t units = 0;
  for (const char digit : bytes) {
    if (!is_digit(digit)) return false;
    units = units * 10 + (digit - '0');
  }
  if (type.kind == Kind::integer) {
    batch.add_integer(units);
    return true;
  }
  for (; decimals > 0 && units % 10 == 0; --decimals) units /= 10;
  batch.add_decimal({units, static_cast<std::uint8_t>(decimals), 0});
  return true;
}

Decoded add_nothing(RowBatch& batch) {
  batch.add_null();
  return Decoded::nothing;
}

}  // namespace

bool FieldDecoder::fail(std::string cause, std::string remedy) {
  fault_ = {std::move(cause), std::move(remedy)};
  return false;
}

// Most fields are plain text, or digits from end to end. They are spared the general way.
[[gnu::flatten]] Decoded FieldDecoder::add(const FixedField& field, std::ptrdiff_t offset,
                                           RowBatch& batch) {
  const std::string_view bytes = bytes_of(field, offset);
  if (record_.is_decoded() && field.usage == FieldUsage::display && field.nulls.empty()) {
    if (!field.holds_number()) {
      const std::string_view text = without_padding(field, bytes);
      if (field.parser.add(text, batch)) return is_blank(text) ? Decoded::nothing : Decoded::value;
    } else if (add_filling_digits(field, bytes, batch)) {
      return field.parser.type.kind == Kind::decimal ? Decoded::flush : Decoded::value;
    }
  }
  return add_any_field(field, bytes, batch);
}

[[gnu::noinline]] Decoded FieldDecoder::add_any_field(const FixedField& field,
                                                      std::string_view bytes, RowBatch& batch) {
  if (field.usage != FieldUsage::display) return add_stored(field, bytes, batch);
  std::string_view text;
  if (record_.is_decoded()) {
    text = without_padding(field, bytes);
  } else if (!bytes.empty() && is_all(bytes, '\0')) {
    return add_nothing(batch);
  } else if (!read_text(field, bytes, text)) {
    return Decoded::failed;
  }
  if (stands_for_null(field, text)) return add_nothing(batch);
  if (field.holds_number()) {
    if (text.empty() && !field.blank_is_zero) return add_nothing(batch);
    Digits digits{"0"};
    if (!text.empty() && !read_display(field, bytes, text, digits)) return Decoded::failed;
    const Decoded decoded = add_digits(field, digits, text, batch);
    return decoded == Decoded::value ? by_last_position(field, bytes, text, page_.space())
                                     : decoded;
  }
  if (field.parser.add(text, batch)) return is_blank(text) ? Decoded::nothing : Decoded::value;
  fail(field.parser.cause(text), is_all(text, '0') && !field.is_text()
                                     ? "If zeros stand for no value, list them under `nulls`."
                                     : field.parser.remedy(text));
  return Decoded::failed;
}

bool FieldDecoder::read_text(const FixedField& field, std::string_view bytes,
                             std::string_view& text) {
  const auto decoded = page_.decode(bytes, text_room_);
  if (!decoded) {
    return fail(fmt::format("{} is not valid {}", in_hex(bytes), page_.name()),
                "Set `encoding` to the one that the sender uses. If a character is cut in two, "
                "check `positions` and the column's place.");
  }
  text = *decoded;
  // Low-values pad text. Beside digits, they may have taken the place of some.
  if (!field.holds_number()) {
    while (text.ends_with('\0') || (text.ends_with(' ') && text.find('\0') != std::string::npos))
      text.remove_suffix(1);
  }
  text = without_padding(field, text);
  if (text.find('\0') == std::string_view::npos) return true;
  return fail(in_hex(bytes) + " has a NUL byte",
              "If it is a packed or binary number, give the column its `usage`. Otherwise check "
              "`start`, `width` and the step's `records`.");
}

bool FieldDecoder::read_display(const FixedField& field, std::string_view bytes,
                                std::string_view text, Digits& digits) {
  if (field.edited_decimals) return read_edited(field, text, digits);
  if (field.is_overpunched() && read_overpunch(field, bytes, digits)) {
    return has_only_digits(digits.text) ||
           fail(in_quotes(text) + " is not a number", std::string(kCheckPlace));
  }
  if (ends_early(field, bytes, page_.space())) {
    return fail(in_quotes(text) + " ends before its column does, though its decimals are implied",
                "It may be shifted. If it is meant so, give the column `align: left`.");
  }
  digits.text = text;
  if (field.has_separate_sign) {
    const char sign = field.sign == SignForm::leading ? text.front() : text.back();
    if (!is_sign(sign) && bytes.size() == text.size())
      return fail(in_quotes(text) + " has no sign in its place", std::string(kCheckPlace));
  }
  if (is_sign(text.front())) {
    digits = {trim(text.substr(1)), text.front() == '-'};
  } else if (is_sign(text.back())) {
    digits = {trim(text.substr(0, text.size() - 1)), text.back() == '-'};
  }
  return true;
}

// False if the digit in the sign's place is a plain one.
bool FieldDecoder::read_overpunch(const FixedField& field, std::string_view bytes, Digits& digits) {
  const std::size_t at = field.sign == SignForm::overpunch ? bytes.find_last_not_of(page_.space())
                                                           : bytes.find_first_not_of(page_.space());
  if (at == std::string_view::npos) return false;
  const auto punch = Overpunch::of(bytes[at], page_.is_ebcdic());
  if (!punch) return false;
  number_room_ = bytes;
  number_room_[at] =
      page_.is_ebcdic() ? static_cast<char>(0xF0 + (punch->digit - '0')) : punch->digit;
  if (page_.is_ebcdic()) {
    digits = {trim(page_.decode(number_room_, digits_room_).value_or("")), punch->is_negative};
  } else {
    digits_room_.swap(number_room_);
    digits = {trim(digits_room_), punch->is_negative};
  }
  return true;
}

bool FieldDecoder::read_edited(const FixedField& field, std::string_view text, Digits& digits) {
  const char mark = field.parser.decimal_mark;
  std::string_view rest = text;
  int signs = 0;
  if (rest.ends_with("CR") || rest.ends_with("DB")) {
    rest.remove_suffix(2);
    digits.is_negative = true;
    ++signs;
  }
  digits_room_ = "0";
  std::optional<std::size_t> decimals;
  bool is_valid = true;
  for (const char c : rest) {
    if (is_digit(c) || (c == '*' && decimals)) {
      digits_room_ += c == '*' ? '0' : c;
      if (decimals) ++*decimals;
    } else if (is_sign(c)) {
      digits.is_negative = c == '-';
      ++signs;
    } else if (c == mark) {
      is_valid &= !decimals;
      decimals = 0;
    } else {
      is_valid &= std::string_view(" $*,.").find(c) != std::string_view::npos;
    }
  }
  digits.text = digits_room_;
  return (is_valid && signs <= 1 && decimals.value_or(0) == field.edited_decimals) ||
         fail(in_quotes(text) + " does not have the form of its picture",
              "Correct the value or the copybook, or set `decimal_mark`.");
}

bool FieldDecoder::read_packed(std::string_view bytes, Digits& digits) {
  digits_room_.resize(bytes.size() * 2);
  char* out = digits_room_.data();
  for (const char byte : bytes) {
    *out++ = static_cast<char>('0' + (static_cast<unsigned char>(byte) >> 4U));
    *out++ = static_cast<char>('0' + (static_cast<unsigned char>(byte) & 0xFU));
  }
  const int sign = digits_room_.back() - '0';
  digits = {std::string_view(digits_room_).substr(0, digits_room_.size() - 1),
            sign == 0xD || sign == 0xB};
  return (sign > 9 && has_only_digits(digits.text)) ||
         fail(in_hex(bytes) + " is not a packed number",
              "Check the layout, and have the file transferred as binary, with no conversion.");
}

void FieldDecoder::read_binary(const FixedField& field, std::string_view bytes, Digits& digits) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char byte = bytes[field.byte_order == ByteOrder::big ? i : bytes.size() - 1 - i];
    if (i == 0 && field.sign != SignForm::none && !is_ascii(byte)) {
      digits.is_negative = true;
      bits = ~bits;
    }
    bits = (bits << 8U) | static_cast<unsigned char>(byte);
  }
  digits_room_ = std::to_string(digits.is_negative ? 0 - bits : bits);
  digits.text = digits_room_;
}

// Leaves the digits empty for a field that has no value.
bool FieldDecoder::read_stored(const FixedField& field, std::string_view bytes, Digits& digits) {
  if (bytes.empty()) return true;
  if (bytes.size() < field.width)
    return fail("the record ends inside the number", "Have the file sent again.");
  if (field.usage == FieldUsage::binary) {
    read_binary(field, bytes, digits);
    return true;
  }
  return is_all(bytes, page_.space()) || is_all(bytes, '\0') || read_packed(bytes, digits);
}

Decoded FieldDecoder::add_stored(const FixedField& field, std::string_view bytes, RowBatch& batch) {
  Digits digits;
  if (!read_stored(field, bytes, digits)) return Decoded::failed;
  if (digits.text.empty() ||
      (!field.nulls.empty() && stands_for_null(field, spell_number(field, digits))))
    return add_nothing(batch);
  return add_digits(field, digits, {}, batch);
}

// For digits that have something else among them.
bool FieldDecoder::has_valid_marks(const FixedField& field, std::string_view digits,
                                   std::string_view shown) {
  const ValueParser& parser = field.parser;
  const std::string value = in_quotes(shown);
  if (digits.size() > 1 && !field.is_overpunched()) {
    const bool is_last = has_only_digits(digits.substr(0, digits.size() - 1));
    if ((is_last || has_only_digits(digits.substr(1))) &&
        Overpunch::of(is_last ? digits.back() : digits.front(), false)) {
      return fail(value + " is not a number, unless its sign is overpunched",
                  fmt::format("If it is, give the column `sign: {}overpunch`. If not, check its "
                              "`start` and `width`.",
                              is_last ? "" : "leading_"));
    }
  }
  if (field.implied_decimals.value_or(0) != 0 && digits.find_first_of(".,") != std::string::npos) {
    return fail(value + " has a mark, though its decimals are implied",
                "Correct the value, or take `implied_decimals` off the column.");
  }
  if (field.doubts_point && may_have_thousands_point(digits)) {
    return fail(value + " may have a decimal point, or a point between thousands",
                "Set `decimal_mark`, and `thousands_mark` if there is one.");
  }
  const bool is_number =
      field.implied_decimals.value_or(0) == 0 && field.is_number() && !digits.empty() &&
      !is_sign(digits[0]) &&
      (parser.type.kind == Kind::real ||
       digits.find_first_not_of("0123456789.," + parser.thousands_mark) == std::string::npos);
  return is_number || fail(value + " is not a number", std::string(kCheckPlace));
}

std::string_view FieldDecoder::spell_number(const FixedField& field, Digits digits) {
  const int decimals = field.implied_decimals.value_or(0);
  const std::string_view text =
      field.parser.leading_zeros ? without_leading_zeros(digits.text) : digits.text;
  if (decimals == 0 && !digits.is_negative && field.is_number()) return text;

  const auto fraction = static_cast<std::size_t>(std::max(decimals, 0));
  const auto zeros_after = static_cast<std::size_t>(std::max(-decimals, 0));
  const std::size_t least = fraction + (field.is_number() ? 1 : digits_to_keep(field, digits.text));
  const std::size_t size = (digits.is_negative ? 1 : 0) + std::max(text.size(), least) +
                           zeros_after + (fraction > 0 ? 1 : 0);
  if (number_room_.size() < size) number_room_.resize(size);
  // From the last digit to the first.
  char* out = number_room_.data() + size - zeros_after;
  std::fill_n(out, zeros_after, '0');
  for (std::size_t i = 0; i < std::max(text.size(), least); ++i) {
    if (i == fraction && i > 0) *--out = field.parser.decimal_mark;
    *--out = i < text.size() ? text[text.size() - 1 - i] : '0';
  }
  if (digits.is_negative) *--out = '-';
  return {out, size};
}

Decoded FieldDecoder::add_digits(const FixedField& field, Digits digits, std::string_view shown,
                                 RowBatch& batch) {
  const ValueParser& parser = field.parser;
  const char* const end = digits.text.end();
  const char* const mark =
      std::find_if(digits.text.begin(), end, [](char c) { return !is_digit(c); });
  // Nearly every number has only digits, or one mark that is not followed by three of them.
  const bool is_usual =
      !digits.text.empty() &&
      (mark == end ||
       (*mark == parser.decimal_mark && end - mark != 4 && field.is_number() &&
        field.implied_decimals.value_or(0) == 0 && has_only_digits({mark + 1, end})));
  if (!is_usual && !has_valid_marks(field, digits.text, shown)) return Decoded::failed;

  const std::string_view number = spell_number(field, digits);
  if (digits.is_negative && field.sign == SignForm::none && !is_all(digits.text, '0')) {
    fail(in_quotes(number) + " is negative, though the field has no sign",
         "Correct the value or the layout.");
  } else if (field.most_digits > 0 &&
             without_leading_zeros(digits.text).size() > field.most_digits) {
    fail(fmt::format("{} has more than the {} of its picture", in_quotes(number),
                     counted(static_cast<std::int64_t>(field.most_digits), "digit")),
         "Check the copybook. A binary field that uses its whole range is COMP-5.");
  } else if (!parser.add(number, batch)) {
    const bool may_be_implied = mark == end && !field.implied_decimals && parser.type.scale > 0;
    fail(parser.cause(number), may_be_implied
                                   ? "If its last digits are the fraction, set `implied_decimals`."
                                   : parser.remedy(number));
  } else if (std::find(mark, end, parser.decimal_mark) != end) {
    return Decoded::marked;
  } else {
    return field.implied_decimals || is_all(digits.text, '0') ? Decoded::value : Decoded::unmarked;
  }
  return Decoded::failed;
}

std::string_view FieldDecoder::text_of(const FixedField& field, std::ptrdiff_t offset) {
  const std::string_view bytes = bytes_of(field, offset);
  if (field.usage == FieldUsage::display) {
    if (record_.is_decoded()) return trim(bytes);
    std::string_view text;
    if (is_all(bytes, '\0') || read_text(field, bytes, text)) return trim(text);
  } else if (Digits digits; read_stored(field, bytes, digits)) {
    return digits.text.empty() ? digits.text : spell_number(field, digits);
  }
  return text_room_ = in_hex(bytes);
}

}  // namespace millrace
