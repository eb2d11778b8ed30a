#include "orchestrator/monitor/schedule_words.h"

#include <fmt/core.h>

#include <functional>

#include "orchestrator/workflow/cron.h"
#include "tasks/system/calendar_names.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using Numbers = std::vector<std::size_t>;

// With more times of day than this, the minutes and the hours are told apart.
constexpr std::size_t kMostTimesListed = 6;

Numbers numbers_in(const std::bitset<64>& field, std::size_t least, std::size_t most) {
  Numbers numbers;
  for (std::size_t number = least; number <= most; ++number) {
    if (field[number]) numbers.push_back(number);
  }
  return numbers;
}

std::string with_and(std::vector<std::string> words) {
  std::string last = std::move(words.back());
  words.pop_back();
  return words.empty() ? last : join(words, ", ") + " and " + last;
}

std::string in_digits(std::size_t number) {
  return std::to_string(number);
}

// Three or more numbers in a row become a range.
std::string in_ranges(const Numbers& numbers,
                      const std::function<std::string(std::size_t)>& spell = in_digits) {
  std::vector<std::string> words;
  for (std::size_t first = 0; first < numbers.size();) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    if (last - first < 2) last = first;
    words.push_back(spell(numbers[first]) + (last > first ? " to " + spell(numbers[last]) : ""));
    first = last + 1;
  }
  return with_and(std::move(words));
}

std::string minutes_in_words(const Numbers& minutes) {
  if (minutes.size() == 60) return "every minute";
  const std::size_t step = 60 / minutes.size();
  bool is_even = minutes.size() > 1 && 60 % minutes.size() == 0;
  for (std::size_t i = 0; i < minutes.size(); ++i) is_even &= minutes[i] == i * step;
  if (is_even) return fmt::format("every {} minutes", step);
  return fmt::format("every hour at minute{} {}", minutes.size() > 1 ? "s" : "",
                     in_ranges(minutes));
}

std::string times_in_words(const Cron& cron) {
  const Numbers minutes = numbers_in(cron.minutes, 0, 59);
  const Numbers hours = numbers_in(cron.hours, 0, 23);
  if (minutes.size() * hours.size() > kMostTimesListed) {
    if (hours.size() == 24) return minutes_in_words(minutes);
    return fmt::format("{} during hour{} {}", minutes_in_words(minutes),
                       hours.size() > 1 ? "s" : "", in_ranges(hours));
  }
  std::vector<std::string> times;
  for (const std::size_t hour : hours) {
    for (const std::size_t minute : minutes)
      times.push_back(fmt::format("{:02}:{:02}", hour, minute));
  }
  return "at " + with_and(std::move(times));
}

std::string days_in_words(const Cron& cron) {
  const Numbers days = numbers_in(cron.days, 1, 31);
  const Numbers months = numbers_in(cron.months, 1, 12);
  // Sunday is counted as 7 here, so that a weekend is in order.
  const Numbers weekdays = numbers_in(std::bitset(cron.weekdays).set(7, cron.weekdays[0]), 1, 7);
  std::vector<std::string> limits;
  if (days.size() < 31)
    limits.push_back(
        fmt::format("day{} {} of the month", days.size() > 1 ? "s" : "", in_ranges(days)));
  if (weekdays.size() < 7)
    limits.push_back(
        in_ranges(weekdays, [](std::size_t day) { return std::string(kWeekdays.at(day - 1)); }));
  const bool is_daily = limits.size() < (cron.either_day ? 2U : 1U);
  std::string words =
      is_daily ? "every day" : "on " + join(limits, cron.either_day ? " and on " : " if it is ");
  if (months.size() == 12) return words;
  return words + " in " +
         in_ranges(months, [](std::size_t month) { return std::string(kMonths.at(month - 1)); });
}

}  // namespace

std::string schedule_in_words(const SettingNode& schedule, const SettingsContext& context) {
  const auto setting = [&](std::string_view name) {
    const SettingNode* node = schedule.find(name);
    return node != nullptr ? context.scalar(*node) : "";
  };
  const bool is_short = schedule.form == SettingNode::Form::scalar;
  std::string words;
  if (const std::string line = is_short ? context.scalar(schedule) : setting("cron");
      !line.empty()) {
    const Cron cron = Cron::parse(line);
    words = times_in_words(cron) + " " + days_in_words(cron);
  } else {
    words = "every " + setting("every");
    if (!setting("at").empty()) words += ", counted from " + setting("at");
  }
  return words + ", in " + (setting("zone").empty() ? "the daemon's zone" : setting("zone"));
}

}  // namespace millrace
