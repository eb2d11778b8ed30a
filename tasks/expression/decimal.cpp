#include "tasks/expression/decimal.h"

#include <algorithm>
#include <array>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>

#include "tasks/system/error.h"
#include "tasks/system/text.h"

namespace millrace::expression {
namespace {

// Holds the product of two decimals, and never allocates.
using Int256 = boost::multiprecision::int256_t;
constexpr int kDigits = Decimal::kDigits;

template <typename Integer, int Most>
constexpr std::array<Integer, Most + 1> powers_of_ten() {
  std::array<Integer, Most + 1> powers{1};
  for (int i = 1; i <= Most; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}
constexpr auto kPowers = powers_of_ten<Int128, kDigits>();

const auto& wide_powers() {
  static const auto powers = powers_of_ten<Int256, 2 * kDigits + 1>();
  return powers;
}

int count_digits(const Int256& number) {
  const Int256 size = abs(number);
  return static_cast<int>(std::ranges::upper_bound(wide_powers(), size) - wide_powers().begin());
}

bool fits(Int128 units) {
  return units < kPowers[kDigits] && units > -kPowers[kDigits];
}

[[noreturn]] void overflow() {
  throw Error("a decimal would need more than 38 digits; ROUND the operands, or use TO_FLOAT");
}

Int128 shifted(Int128 units, std::int64_t places) {
  if (units == 0) return 0;
  if (places > kDigits || __builtin_mul_overflow(units, kPowers[places], &units) || !fits(units))
    overflow();
  return units;
}

template <typename Integer>
Integer divide(const Integer& units, const Integer& power, Rounding rounding) {
  Integer whole = units / power;
  const Integer rest = units % power;
  const bool half_away = rounding == Rounding::half_away;
  if (rest > 0 && (rounding == Rounding::up || (half_away && rest >= power / 2))) ++whole;
  if (rest < 0 && (rounding == Rounding::down || (half_away && -rest >= power / 2))) --whole;
  return whole;
}

std::size_t skip_digits(std::string_view text, std::size_t at) {
  while (at < text.size() && is_digit(text[at])) ++at;
  return at;
}

std::size_t skip_sign(std::string_view text, std::size_t at) {
  return at < text.size() && (text[at] == '-' || text[at] == '+') ? at + 1 : at;
}

// Saturates far beyond any exponent that could fit.
std::int64_t read_exponent(std::string_view text) {
  std::int64_t exponent = 0;
  for (const char digit : text.substr(skip_sign(text, 0))) {
    exponent = std::min<std::int64_t>(exponent * 10 + (digit - '0'), 1'000'000'000'000);
  }
  return text.starts_with('-') ? -exponent : exponent;
}

template <typename Digits>
char* spell_digits(Digits rest, int scale, char* end) {
  char* at = end;
  for (int place = -scale; rest > 0 || place <= 0; ++place, rest /= 10) {
    if (place == 0 && at != end) *--at = '.';
    const auto digit = static_cast<char>('0' + rest % 10);
    if (digit != '0' || place >= 0 || at != end) *--at = digit;
  }
  return at;
}

// Writes backwards from `end`, and gives the start.
char* spell(Int128 units, int scale, char* end) {
  const Int128 magnitude = units < 0 ? -units : units;
  // Dividing 64 bits is several times as fast, and most numbers need no more.
  char* at = magnitude >> 64U == 0 ? spell_digits(static_cast<std::uint64_t>(magnitude), scale, end)
                                   : spell_digits(magnitude, scale, end);
  if (units < 0) *--at = '-';
  return at;
}

}  // namespace

// The slow path, for intermediate results beyond 128 bits.
struct WideDecimal {
  static Int256 at_scale(const Decimal& number, int scale) {
    return Int256(number.units_) * wide_powers()[scale - number.scale_];
  }

  static Decimal narrow(Int256 units, int scale, Decimal::Exactness exactness,
                        int digits = kDigits) {
    const int excess = std::min(scale, std::max(count_digits(units) - digits, scale - kDigits));
    if (excess > 0) {
      const Int256& power = wide_powers().at(std::min(excess, 2 * kDigits + 1));
      if (exactness == Decimal::Exactness::exact && units % power != 0) overflow();
      units = divide(units, power, Rounding::half_away);
      scale -= excess;
    }
    // Rounding up may have added a digit, and spare zeros would slow later steps.
    for (const int zeros : {32, 16, 8, 4, 2, 1}) {
      if (scale >= zeros && units % wide_powers()[zeros] == 0) {
        units /= wide_powers()[zeros];
        scale -= zeros;
      }
    }
    if (count_digits(units) > kDigits) overflow();
    return {shifted(static_cast<Int128>(units), std::max(-scale, 0)), std::max(scale, 0),
            exactness};
  }
};

std::string_view leading_number(std::string_view text) {
  const std::size_t start = skip_sign(text, 0);
  std::size_t end = skip_digits(text, start);
  const bool point = end < text.size() && text[end] == '.';
  if (point) end = skip_digits(text, end + 1);
  if (end - start == (point ? 1U : 0U)) return {};
  if (end < text.size() && (text[end] == 'e' || text[end] == 'E')) {
    const std::size_t digits = skip_sign(text, end + 1);
    if (skip_digits(text, digits) > digits) end = skip_digits(text, digits);
  }
  return text.substr(0, end);
}

Decimal Decimal::parse(std::string_view number, std::optional<int> places, Rounding rounding) {
  const std::size_t start = skip_sign(number, 0);
  const std::size_t mark = std::min(number.find_first_of("eE"), number.size());
  // The power of ten that the digit being read stands for.
  std::int64_t power = static_cast<std::int64_t>(skip_digits(number, start) - start) +
                       read_exponent(number.substr(std::min(mark + 1, number.size())));
  Int128 units = 0;
  std::int64_t units_power = 0;
  for (const char digit : number.substr(start, mark - start)) {
    if (digit == '.') continue;
    --power;
    const bool beyond = places && power < -*places;
    if (beyond && rounding == Rounding::half_away && power == -*places - 1 && digit >= '5') {
      units = shifted(units, units_power + *places) + 1;
      units_power = -*places;
    }
    if (beyond) break;
    if (digit == '0') continue;
    units = shifted(units, units_power - power) + (digit - '0');
    units_power = power;
  }
  if (units_power < -kDigits) overflow();
  units = shifted(units, std::max<std::int64_t>(units_power, 0));
  return {number.starts_with('-') ? -units : units,
          static_cast<int>(std::max<std::int64_t>(-units_power, 0))};
}

Decimal Decimal::operator+(const Decimal& other) const {
  const int scale = std::max(scale_, other.scale_);
  const Exactness exactness = std::max(exactness_, other.exactness_);
  // Numbers of 64 bits, each times at most 10^18, cannot add up to more than 38 digits.
  const auto own_units = static_cast<std::int64_t>(units_);
  const auto other_units = static_cast<std::int64_t>(other.units_);
  if (own_units == units_ && other_units == other.units_ && scale <= 18) {
    return {Int128{own_units} * static_cast<std::int64_t>(kPowers[scale - scale_]) +
                Int128{other_units} * static_cast<std::int64_t>(kPowers[scale - other.scale_]),
            scale, exactness};
  }
  Int128 a = 0;
  Int128 b = 0;
  if (!__builtin_mul_overflow(units_, kPowers[scale - scale_], &a) &&
      !__builtin_mul_overflow(other.units_, kPowers[scale - other.scale_], &b) &&
      !__builtin_add_overflow(a, b, &a) && fits(a)) {
    return {a, scale, exactness};
  }
  return WideDecimal::narrow(
      WideDecimal::at_scale(*this, scale) + WideDecimal::at_scale(other, scale), scale, exactness);
}

Decimal Decimal::operator*(const Decimal& other) const {
  const int scale = scale_ + other.scale_;
  const Exactness exactness = std::max(exactness_, other.exactness_);
  Int128 product = 0;
  if (scale <= kDigits && !__builtin_mul_overflow(units_, other.units_, &product) &&
      fits(product)) {
    return {product, scale, exactness};
  }
  return WideDecimal::narrow(Int256(units_) * Int256(other.units_), scale, exactness);
}

Decimal Decimal::operator/(const Decimal& other) const {
  const Exactness exactness = std::max(exactness_, other.exactness_);
  // Most quotients that end do so within a few places, as when dividing by 100.
  constexpr int kFewPlaces = 6;
  const int near_scale = scale_ + kFewPlaces - other.scale_;
  Int128 near = 0;
  if (near_scale >= 0 && near_scale <= kDigits &&
      !__builtin_mul_overflow(units_, kPowers[kFewPlaces], &near) && fits(near) &&
      near % other.units_ == 0) {
    return {near / other.units_, near_scale, exactness};
  }

  // Long division in two steps, since one step can leave no digit to round by.
  const Int256 divisor(other.units_);
  const int shift = kDigits + count_digits(divisor) - count_digits(Int256(units_));
  const Int256 dividend = Int256(units_) * wide_powers()[shift];
  const Int256 carried = dividend % divisor * 10;
  const Int256 quotient = dividend / divisor * 10 + carried / divisor;
  const int scale = scale_ + shift + 1 - other.scale_;
  const int excess = std::max({0, count_digits(quotient) - kDigits, scale - kDigits});
  const bool ends =
      carried % divisor == 0 && quotient % wide_powers().at(std::min(excess, 2 * kDigits)) == 0;
  return WideDecimal::narrow(quotient, scale, ends ? exactness : Exactness::rounded,
                             ends ? kDigits : kQuotientDigits);
}

Decimal Decimal::operator%(const Decimal& other) const {
  const int scale = std::max(scale_, other.scale_);
  return WideDecimal::narrow(
      WideDecimal::at_scale(*this, scale) % WideDecimal::at_scale(other, scale), scale,
      std::max(exactness_, other.exactness_));
}

int Decimal::compare(const Decimal& other) const {
  if (scale_ < other.scale_) return -other.compare(*this);
  Int128 aligned = 0;
  if (__builtin_mul_overflow(other.units_, kPowers[scale_ - other.scale_], &aligned))
    return -other.sign();
  return static_cast<int>(units_ > aligned) - static_cast<int>(units_ < aligned);
}

Decimal Decimal::round(int places, Rounding rounding) const {
  if (places >= scale_) return {units_, scale_};
  if (scale_ - places > kDigits) return {};
  const Int128 units = divide(units_, kPowers[scale_ - places], rounding);
  return {shifted(units, std::max(-places, 0)), std::max(places, 0)};
}

std::optional<std::int64_t> Decimal::to_integer() const {
  const Int128 whole = units_ / kPowers[scale_];
  if (units_ % kPowers[scale_] != 0 || whole < INT64_MIN || whole > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(whole);
}

double Decimal::to_real() const {
  std::array<char, kDigits + 4> text{};
  double real = 0;
  std::from_chars(spell(units_, scale_, text.end()), text.end(), real);
  return real;
}

void Decimal::append(std::string& out) const {
  std::array<char, kDigits + 4> text{};
  const char* start = spell(units_, scale_, text.end());
  out += std::string_view(start, text.cend());
}

}  // namespace millrace::expression
