#include "orchestrator/workflow/schedule.h"

#include <fmt/core.h>

#include "tasks/system/dates.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::local_days;

}  // namespace

void Schedule::declare(Settings& settings) {
  std::optional<std::string> cron;
  std::optional<std::string> zone;
  std::string at = "00:00";
  settings.optional("cron", cron, "Five crontab fields, or `@hourly`, `@daily` and their kin.");
  settings.optional("every", every_, "An interval. Whole days follow the calendar.");
  settings.optional("at", at, "With `every`: a time of day that the starts are aligned to.");
  settings.optional("zone", zone, "Such as `Europe/Paris`. Default: the machine's.");
  if (!settings.read_cleanly()) return;

  if (cron.has_value() == every_.has_value() || (cron && settings.given("at"))) {
    return settings.reject("every",
                           "a schedule has either `cron`, or `every` with an optional `at`");
  }
  if (every_ && *every_ < 100ms) settings.reject("every", "the shortest interval is 100ms");
  settings.attempt("zone", [&] { zone_ = zone ? TimeZone::named(*zone) : TimeZone::of_machine(); });
  settings.attempt("at", [&] {
    const auto time = parse_iso_time("2000-01-01 " + std::string(at.size() == 4 ? "0" : "") + at);
    if (!time)
      throw Error(fmt::format("expected a time of day such as 06:30, not {}", in_quotes(at)));
    if (time->offset) throw Error("write the time of day without an offset, and give a `zone`");
    at_ = std::chrono::hours(time->hour) + std::chrono::minutes(time->minute);
  });
  if (cron) settings.attempt("cron", [&] { cron_ = Cron::parse(*cron); });
  if (settings.read_cleanly() && !next_after(now()))
    settings.reject("cron", "no date matches this line");
}

std::optional<Time> Schedule::next_after(Time time) const {
  return cron_ ? next_by_cron(time) : next_by_interval(time);
}

std::optional<Time> Schedule::next_by_cron(Time time) const {
  const local_days today =
      std::chrono::floor<days>(zone_.clock_at(std::chrono::floor<std::chrono::seconds>(time)));
  std::optional<Time> next;
  // From yesterday, and to the end of a day: clocks that go back put local times out of order.
  for (local_days day = today - days(1); !next && day < today + days(366 * 30); day += days(1)) {
    if (!cron_->matches(std::chrono::sys_days(day.time_since_epoch()))) continue;
    for (std::size_t minute = 0; minute < std::size_t{24} * 60; ++minute) {
      if (!cron_->hours[minute / 60] || !cron_->minutes[minute % 60]) continue;
      const TimeZone::ClockTime local = day + std::chrono::minutes(minute);
      for (const Time instant :
           cron_->any_hour ? zone_.instants_of(local) : std::vector{zone_.first_reaching(local)}) {
        if (instant > time && (!next || instant < *next)) next = instant;
      }
    }
  }
  return next;
}

// Counted from a fixed day, so that a restart does not shift the starts.
Time Schedule::next_by_interval(Time time) const {
  const local_days origin{std::chrono::year(2001) / 1 / 1};  // a Monday
  const Time first = zone_.first_reaching(origin + at_);
  const std::int64_t elapsed = (time - first) / *every_;
  if (*every_ % 24h != 0ns) return first + (elapsed + 1) * *every_;
  for (std::int64_t turn = elapsed - 1;; ++turn) {
    const Time instant = zone_.first_reaching(origin + days(turn * (*every_ / 24h)) + at_);
    if (instant > time) return instant;
  }
}

}  // namespace millrace
