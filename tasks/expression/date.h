#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tasks/core/dates.h"

namespace millrace::expression {

inline constexpr std::int64_t kSecond = 1'000'000'000;
inline constexpr std::int64_t kDay = 86'400 * kSecond;

// Year, month, day, hour, minute, second and nanosecond, not yet checked.
struct DateParts {
  std::int64_t year = 1;
  std::int64_t month = 1;
  std::int64_t day = 1;
  std::int64_t hour = 0;
  std::int64_t minute = 0;
  std::int64_t second = 0;
  std::int64_t nanosecond = 0;
};

// A day in the years 1 to 9999 and a time on the clock, in no zone.
struct Date {
  std::int64_t day = 0;         // since 1970-01-01
  std::int64_t nanosecond = 0;  // since midnight

  // Throws Error if there is no such date.
  static Date of(const DateParts& parts);
  // Nothing if the fraction is finer than a nanosecond. The offset is not looked at.
  static std::optional<Date> of(const CivilTime& time);
  // What the machine's clock showed, so many seconds after 1970 began in UTC.
  static Date local(std::int64_t seconds, std::int64_t nanosecond);
  // Reads MM/DD/YYYY, which HH24:MI:SS and then a fraction may follow.
  static std::optional<Date> parse_default(std::string_view text);

  DateParts parts() const;
  void append(const DateFormat& format, std::string& out) const;
  // As MM/DD/YYYY HH24:MI:SS.US.
  void append_default(std::string& out) const;
  // As "2026-01-31 09:30:00", with a fraction if it has one.
  void append_iso(std::string& out) const;

  bool operator==(const Date&) const = default;
  bool operator<(const Date& other) const {
    return day != other.day ? day < other.day : nanosecond < other.nanosecond;
  }
};

int days_in_month(std::int64_t year, std::int64_t month);

}  // namespace millrace::expression
