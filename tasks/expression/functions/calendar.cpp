#include "tasks/expression/functions/calendar.h"

#include <algorithm>
#include <array>

#include "tasks/core/text.h"

namespace millrace::expression {
namespace {

struct Unit {
  std::string_view spellings;
  std::int64_t DateParts::*part;
  int months;                // its length, if that is in months
  std::int64_t nanoseconds;  // its length otherwise

  // How many of the part make one of the unit: a millisecond is a million nanoseconds.
  std::int64_t step() const { return part == &DateParts::nanosecond ? nanoseconds : 1; }
};
constexpr auto kUnits = std::to_array<Unit>({
    {"Y YY YYY YYYY", &DateParts::year, 12, 0},
    {"MM MON MONTH", &DateParts::month, 1, 0},
    {"D DD DDD DY DAY", &DateParts::day, 0, kDay},
    {"HH HH12 HH24", &DateParts::hour, 0, 3600 * kSecond},
    {"MI", &DateParts::minute, 0, 60 * kSecond},
    {"SS", &DateParts::second, 0, kSecond},
    {"MS", &DateParts::nanosecond, 0, 1'000'000},
    {"US", &DateParts::nanosecond, 0, 1'000},
    {"NS", &DateParts::nanosecond, 0, 1},
});

Unit find_unit(std::string_view name) {
  for (const Unit& unit : kUnits) {
    for (const std::string_view spelling : split(unit.spellings, ' ')) {
      if (equal_ignoring_case(spelling, name)) return unit;
    }
  }
  throw Error(in_quotes(name) +
              " is not a unit; use 'YYYY', 'MM', 'DD', 'HH', 'MI', 'SS', 'MS', 'US' or 'NS'");
}

const Unit& unit_of(const Call& call, std::size_t index, std::string_view absent = {}) {
  return compiled<find_unit>(call.node, call.text(index, absent));
}

[[noreturn]] void refuse_range() {
  throw Error("the date would fall outside the years 1 to 9999; test the amount with IIF");
}

Int128 nanoseconds_of(const Date& date) {
  return Int128{date.day} * kDay + date.nanosecond;
}

std::int64_t months_of(const DateParts& parts) {
  return parts.year * 12 + parts.month - 1;
}

// A day past the month's end becomes its last.
DateParts add_months(DateParts parts, Int128 months) {
  months += months_of(parts);
  if (months < 12 || months >= Int128{10'000} * 12) refuse_range();
  parts.year = static_cast<std::int64_t>(months / 12);
  parts.month = static_cast<std::int64_t>(months % 12) + 1;
  parts.day = std::min<std::int64_t>(parts.day, days_in_month(parts.year, parts.month));
  return parts;
}

Date truncated(Date date, const Unit& unit) {
  if (unit.months == 0) return {date.day, date.nanosecond - date.nanosecond % unit.nanoseconds};
  const DateParts parts = date.parts();
  return Date::of(DateParts{parts.year, unit.months == 1 ? parts.month : 1});
}

Value add_to_date(const Call& call) {
  const Unit& unit = unit_of(call, 1);
  const Date& date = call[0].as_date();
  const Int128 amount = call.whole(2);
  // whole() stops at a bound that is only 146 years in nanoseconds.
  if (amount == kLargestWhole || amount == -kLargestWhole) {
    throw Error("the amount is too large for ADD_TO_DATE; use a larger unit");
  }
  if (unit.months > 0) return Value::date(Date::of(add_months(date.parts(), amount * unit.months)));
  static const Date first = Date::of(DateParts{});
  static const Date last = Date::of(DateParts{9999, 12, 31});
  const Int128 since_first =
      nanoseconds_of(date) - nanoseconds_of(first) + amount * unit.nanoseconds;
  if (since_first < 0 || since_first / kDay > last.day - first.day) refuse_range();
  return Value::date({first.day + static_cast<std::int64_t>(since_first / kDay),
                      static_cast<std::int64_t>(since_first % kDay)});
}

double ratio(Int128 nanoseconds, std::int64_t unit) {
  const Int128 whole = nanoseconds / unit;
  return static_cast<double>(whole) +
         static_cast<double>(nanoseconds % unit) / static_cast<double>(unit);
}

// Whole months, and the rest as a share of the month in which that rest begins.
double months_between(const Date& later, const Date& earlier) {
  if (later < earlier) return -months_between(earlier, later);
  const DateParts start = earlier.parts();
  std::int64_t months = months_of(later.parts()) - months_of(start);
  if (later < Date::of(add_months(start, months))) --months;
  const DateParts reached = add_months(start, months);
  return static_cast<double>(months) +
         ratio(nanoseconds_of(later) - nanoseconds_of(Date::of(reached)),
               days_in_month(reached.year, reached.month) * kDay);
}

Value date_diff(const Call& call) {
  const Unit& unit = unit_of(call, 2);
  const Date& a = call[0].as_date();
  const Date& b = call[1].as_date();
  return Value::real(unit.months > 0
                         ? months_between(a, b) / unit.months
                         : ratio(nanoseconds_of(a) - nanoseconds_of(b), unit.nanoseconds));
}

Value get_date_part(const Call& call) {
  const Unit& unit = unit_of(call, 1);
  return Value::integer(call[0].as_date().parts().*unit.part / unit.step());
}

// A part so far out of range that it would overflow stays out of range.
std::int64_t scaled(std::int64_t part, std::int64_t step) {
  return step == 1 ? part : std::clamp(part, -kSecond, kSecond) * step;
}

Value set_date_part(const Call& call) {
  const Unit& unit = unit_of(call, 1);
  DateParts parts = call[0].as_date().parts();
  parts.*unit.part = scaled(call.whole(2), unit.step());
  return Value::date(Date::of(parts));
}

Value last_day(const Call& call) {
  DateParts parts = call[0].as_date().parts();
  parts.day = days_in_month(parts.year, parts.month);
  return Value::date(Date::of(parts));
}

Value make_date_time(const Call& call) {
  return Value::date(Date::of(DateParts{call.whole(0), call.whole(1), call.whole(2), call.whole(3),
                                        call.whole(4), call.whole(5), call.whole(6)}));
}

Value date_compare(const Call& call) {
  return Value::integer(compare(call[0], call[1]));
}

Value system_timestamp(const Call& call) {
  return Value::date(truncated(Value::local_time(now()).as_date(), unit_of(call, 0, "US")));
}

constexpr auto kCalendarFunctions = std::to_array<Function>({
    {"ADD_TO_DATE(date, unit, amount)", "dtn", Type::date, add_to_date, precompile<find_unit, 1>},
    {"DATE_DIFF(date, earlier_date, unit)", "ddt", Type::real, date_diff, precompile<find_unit, 2>},
    {"DATE_COMPARE(date, other_date)", "dd", Type::integer, date_compare},
    {"GET_DATE_PART(date, unit)", "dt", Type::integer, get_date_part, precompile<find_unit, 1>},
    {"SET_DATE_PART(date, unit, number)", "dtn", Type::date, set_date_part,
     precompile<find_unit, 1>},
    {"LAST_DAY(date)", "d", Type::date, last_day},
    {"MAKE_DATE_TIME(year, month, day [, hour, minute, second, nanosecond])", "nnn|nnnn",
     Type::date, make_date_time},
    {"SYSTIMESTAMP([unit])", "|t", Type::date, system_timestamp, precompile<find_unit, 0>,
     Arguments::not_null, true},
});

}  // namespace

void check_truncate_date(Node& node) {
  node.type = Type::date;
  if (node.arguments.size() == 1) return;
  const Node& unit = node.arguments[1];
  if (unit.type != Type::text && unit.type != Type::null) {
    throw CompileError("TRUNC of a date needs a unit here, such as 'MM' or 'DD'", unit.offset);
  }
  precompile<find_unit, 1>(node);
}

Value truncate_date(const Call& call) {
  return Value::date(truncated(call[0].as_date(), unit_of(call, 1, "DD")));
}

std::span<const Function> date_functions() {
  return kCalendarFunctions;
}

}  // namespace millrace::expression
