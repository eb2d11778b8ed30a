#include "tasks/system/clock.h"

#include <fmt/chrono.h>
#include <fmt/compile.h>

#include <array>
#include <charconv>
#include <optional>

#include "tasks/system/dates.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view suffix;
  Duration length;
};
constexpr std::array<Unit, 5> kUnits{{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

std::time_t whole_seconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

}  // namespace

std::string utc_timestamp(Time time) {
  // The ledger asks for each file, so mostly within the same second.
  thread_local std::optional<std::time_t> second;
  thread_local std::string spelled;
  if (second != whole_seconds(time)) {
    second = whole_seconds(time);
    spelled = fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(*second));
  }
  return fmt::format(FMT_COMPILE("{}.{:03}Z"), spelled, time.time_since_epoch() % 1s / 1ms);
}

Time parse_utc_timestamp(std::string_view timestamp) {
  const CivilTime time = parse_iso_time(timestamp).value_or(CivilTime{.year = 1970});
  int milliseconds = 0;
  std::from_chars(time.fraction.begin(), time.fraction.end(), milliseconds);
  return std::chrono::sys_days(std::chrono::year(time.year) / time.month / time.day) +
         time.hour * 1h + time.minute * 1min + time.second * 1s + milliseconds * 1ms;
}

std::string local_date(Time time) {
  return fmt::format("{:%Y-%m-%d}", fmt::localtime(whole_seconds(time)));
}

std::optional<Duration> parse_duration(std::string_view text) {
  double amount = 0;
  const auto [rest, error] =
      std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  std::string_view suffix = trim(std::string_view(rest, text.end()));
  if (suffix.empty()) suffix = "s";
  for (const Unit& unit : kUnits) {
    const double ticks = amount * static_cast<double>(unit.length.count());
    if (unit.suffix == suffix && ticks >= 0 && ticks < 3e18) {
      return Duration(static_cast<Duration::rep>(ticks));
    }
  }
  return std::nullopt;
}

std::string format_duration(Duration duration) {
  for (const Unit& unit : kUnits) {
    if (duration >= unit.length && duration % unit.length == 0ns) {
      return fmt::format("{}{}", duration / unit.length, unit.suffix);
    }
  }
  return fmt::format("{}s", std::chrono::duration<double>(duration).count());
}

}  // namespace millrace
