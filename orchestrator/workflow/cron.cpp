#include "orchestrator/workflow/cron.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "tasks/system/error.h"
#include "tasks/system/parsing.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

struct Field {
  std::string_view name;
  int least;
  int most;
  std::string_view words;  // three letters for each value from `least`
};

std::optional<int> value_of(std::string_view text, const Field& field) {
  const std::size_t word =
      text.size() == 3 ? field.words.find(lower(text)) : std::string_view::npos;
  if (word != std::string_view::npos && word % 3 == 0)
    return field.least + static_cast<int>(word / 3);
  const auto value = parse_number<int>(text);
  return value >= field.least && value <= field.most ? value : std::nullopt;
}

std::bitset<64> parse_field(std::string_view text, const Field& field) {
  std::bitset<64> values;
  for (const std::string_view part : split(text, ',')) {
    const auto stepped = split(part, '/');
    const auto range = split(stepped[0], '-');
    const bool all = stepped[0] == "*";
    const auto step = stepped.size() > 1 ? parse_number<int>(stepped[1]) : 1;
    const auto first = all ? field.least : value_of(range[0], field);
    auto last = all || (range.size() == 1 && stepped.size() > 1) ? field.most
                                                                 : value_of(range.back(), field);
    if (field.most == 7 && last == 0 && first > 0) last = 7;  // sat-sun
    if (stepped.size() > 2 || range.size() > 2 || !first || last < first || step < 1) {
      throw Error(
          fmt::format("{} is not valid for the {}; write *, values from {} to {}, a range a-b, "
                      "or a step such as */5",
                      in_quotes(part), field.name, field.least, field.most));
    }
    // A step starts again in each hour, day and so on. So */60 is hourly, but */90 would be too.
    if (step > field.most - field.least + 1) {
      throw Error(fmt::format(
          "the step in {} is longer than the range of the {}; for such an interval, use `every`",
          in_quotes(part), field.name));
    }
    for (int value = *first; value <= *last; value += *step)
      values.set(static_cast<std::size_t>(value));
  }
  return values;
}

}  // namespace

Cron Cron::parse(std::string_view text) {
  static const std::map<std::string_view, std::string_view> kNames{
      {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
      {"@annually", "0 0 1 1 *"}};
  if (const auto named = kNames.find(trim(text)); named != kNames.end()) text = named->second;
  std::string line(trim(text));
  std::ranges::replace(line, '\t', ' ');
  std::vector<std::string_view> fields = split(line, ' ');
  std::erase(fields, "");
  if (fields.size() != 5) {
    throw Error(fmt::format("{} is not five fields: minute, hour, day, month and weekday",
                            in_quotes(text)));
  }
  Cron cron{
      .minutes = parse_field(fields[0], {"minute", 0, 59}),
      .hours = parse_field(fields[1], {"hour", 0, 23}),
      .days = parse_field(fields[2], {"day of the month", 1, 31}),
      .months = parse_field(fields[3], {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"}),
      .weekdays = parse_field(fields[4], {"weekday", 0, 7, "sunmontuewedthufrisat"}),
      .either_day = !fields[2].starts_with('*') && !fields[4].starts_with('*')};
  cron.any_hour = fields[1].starts_with('*') && cron.hours.count() > 1;
  if (cron.weekdays[7]) cron.weekdays.set(0);
  return cron;
}

bool Cron::matches(std::chrono::year_month_day date) const {
  const bool day = days[static_cast<unsigned>(date.day())];
  const bool weekday = weekdays[std::chrono::weekday(date).c_encoding()];
  return months[static_cast<unsigned>(date.month())] &&
         (either_day ? day || weekday : day && weekday);
}

}  // namespace millrace
