#include "orchestrator/workflow/schedule.h"

#include <date/tz.h>
#include <fmt/core.h>

#include <cstdlib>

#include "tasks/core/dates.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

const date::time_zone* find_zone(const std::optional<std::string>& name) {
  const char* variable = std::getenv("TZ");
  const std::string wanted = name.value_or(variable != nullptr ? variable : "");
  try {
    return wanted.empty() ? date::current_zone()
                          : date::locate_zone(wanted.substr(wanted[0] == ':' ? 1 : 0));
  } catch (const std::exception&) {
    throw Error(
        fmt::format("the time zone {} is not known; set `zone` to a name such as "
                    "Europe/Paris or UTC, and check that tzdata is installed",
                    in_quotes(wanted)));
  }
}

// The instants at which the zone's clocks show `local`; for a skipped time, the change itself.
std::vector<Time> instants_of(const date::time_zone& zone, date::local_seconds local,
                              bool by_elapsed_time) {
  const Time earliest = zone.to_sys(local, date::choose::earliest);
  if (!by_elapsed_time) return {earliest};
  if (zone.get_info(local).result == date::local_info::nonexistent) return {};
  return {earliest, zone.to_sys(local, date::choose::latest)};
}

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
  settings.attempt("zone", [&] { zone_ = find_zone(zone); });
  settings.attempt("at", [&] {
    const auto time = parse_iso_time("2000-01-01 " + std::string(at.size() == 4 ? "0" : "") + at);
    if (!time)
      throw Error(fmt::format("expected a time of day such as 06:30, not {}", in_quotes(at)));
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
  const date::local_days today = std::chrono::floor<days>(zone_->to_local(time));
  std::optional<Time> next;
  // From yesterday, and to the end of a day: clocks that go back put local times out of order.
  for (date::local_days day = today - days(1); !next && day < today + days(366 * 30);
       day += days(1)) {
    if (!cron_->matches(std::chrono::sys_days(day.time_since_epoch()))) continue;
    for (std::size_t minute = 0; minute < std::size_t{24} * 60; ++minute) {
      if (!cron_->hours[minute / 60] || !cron_->minutes[minute % 60]) continue;
      for (const Time instant :
           instants_of(*zone_, day + std::chrono::minutes(minute), cron_->any_hour)) {
        if (instant > time && (!next || instant < *next)) next = instant;
      }
    }
  }
  return next;
}

// Counted from a fixed day, so that a restart does not shift the starts.
Time Schedule::next_by_interval(Time time) const {
  const date::local_days origin{date::year(2001) / 1 / 1};  // a Monday
  const Time first = zone_->to_sys(date::local_seconds(origin + at_), date::choose::earliest);
  const std::int64_t elapsed = (time - first) / *every_;
  if (*every_ % 24h != 0ns) return first + (elapsed + 1) * *every_;
  for (std::int64_t turn = elapsed - 1;; ++turn) {
    const date::local_seconds local = origin + days(turn * (*every_ / 24h)) + at_;
    const Time instant = zone_->to_sys(local, date::choose::earliest);
    if (instant > time) return instant;
  }
}

}  // namespace millrace
