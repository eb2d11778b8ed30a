#include "orchestrator/workflow/schedule.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>

#include "orchestrator/workflow/yaml_file.h"

namespace millrace {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The next starts in UTC, to the minute; or the error in the schedule.
std::vector<std::string> starts(const std::string& yaml, const std::string& after, int count) {
  SettingsContext context{
      ".", [](std::string_view text, const auto& /*spell*/) { return std::string(text); }};
  Schedule schedule;
  SettingType<Schedule>::read(parse_yaml(yaml, context.diagnostics), schedule, context);
  if (!context.diagnostics.empty()) return {context.diagnostics[0].message};
  std::vector<std::string> found;
  for (Time time = parse_utc_timestamp(after); count-- > 0;) {
    time = schedule.next_after(time).value();
    found.push_back(utc_timestamp(time).substr(0, 16));
  }
  return found;
}

// Paris skips 02:00 to 03:00 on 29 March 2026, and repeats 02:00 to 03:00 on 25 October.
TEST(Schedule, RunsASkippedTimeAtTheChange) {
  EXPECT_THAT(starts("{cron: 30 2 * * *, zone: Europe/Paris}", "2026-03-28T00:00Z", 3),
              ElementsAre("2026-03-28T01:30", "2026-03-29T01:00", "2026-03-30T00:30"));
}

TEST(Schedule, RunsARepeatedTimeOnce) {
  EXPECT_THAT(starts("{cron: 30 2 * * *, zone: Europe/Paris}", "2026-10-24T12:00Z", 2),
              ElementsAre("2026-10-25T00:30", "2026-10-26T01:30"));
  EXPECT_THAT(starts("{cron: 30 2 * * *, zone: Europe/Paris}", "2026-10-25T01:10Z", 1),
              ElementsAre("2026-10-26T01:30"));
}

TEST(Schedule, FollowsElapsedTimeWhenNoHourIsNamed) {
  for (const std::string rule : {"cron: 30 * * * *", "every: 1h, at: '00:30'"}) {
    EXPECT_THAT(starts("{zone: Europe/Paris, " + rule + "}", "2026-10-24T23:45Z", 3),
                ElementsAre("2026-10-25T00:30", "2026-10-25T01:30", "2026-10-25T02:30"));
    EXPECT_THAT(starts("{zone: Europe/Paris, " + rule + "}", "2026-03-29T00:00Z", 2),
                ElementsAre("2026-03-29T00:30", "2026-03-29T01:30"));
  }
}

TEST(Schedule, KeepsTheTimeOfDayOverWholeDays) {
  EXPECT_THAT(starts("{every: 1d, at: '6:00', zone: America/New_York}", "2026-03-07T00:00Z", 2),
              ElementsAre("2026-03-07T11:00", "2026-03-08T10:00"));
}

TEST(Schedule, ReadsCronAsCronDoes) {
  EXPECT_THAT(starts("{cron: 0 9-17/8 * JAN mon-fri, zone: UTC}", "2026-01-30T09:00Z", 2),
              ElementsAre("2026-01-30T17:00", "2027-01-01T09:00"));
  EXPECT_THAT(starts("{cron: 0 0 3 * 7, zone: UTC}", "2026-01-31T00:00Z", 3),
              ElementsAre("2026-02-01T00:00", "2026-02-03T00:00", "2026-02-08T00:00"));
  EXPECT_THAT(starts("{cron: 0 0 29 2 *, zone: UTC}", "2026-01-01T00:00Z", 1),
              ElementsAre("2028-02-29T00:00"));
  EXPECT_THAT(starts("{cron: '@monthly', zone: UTC}", "2026-01-01T00:00Z", 1),
              ElementsAre("2026-02-01T00:00"));
}

TEST(Schedule, TakesTabsAndStepsAsLongAsTheirField) {
  EXPECT_THAT(starts("{cron: \"*/60\\t*/24 \\t* *\\t*\", zone: UTC}", "2026-01-01T00:00Z", 2),
              ElementsAre("2026-01-02T00:00", "2026-01-03T00:00"));
  // Santiago skips the first hour of 6 September 2026.
  EXPECT_THAT(starts("{cron: 0 */24 * * *, zone: America/Santiago}", "2026-09-05T12:00Z", 2),
              ElementsAre("2026-09-06T04:00", "2026-09-07T03:00"));
}

// The same as starts(), for 02:30 each day on a machine with this TZ.
std::vector<std::string> starts_under(const char* zone) {
  const char* variable = std::getenv("TZ");
  const std::optional<std::string> before =
      variable != nullptr ? std::optional<std::string>(variable) : std::nullopt;
  setenv("TZ", zone, 1);
  std::vector<std::string> found = starts("{cron: 30 2 * * *}", "2026-03-28T00:00Z", 3);
  before ? setenv("TZ", before->c_str(), 1) : unsetenv("TZ");
  tzset();
  return found;
}

TEST(Schedule, FollowsEveryFormOfTz) {
  for (const char* paris : {"Europe/Paris", ":Europe/Paris", ":/usr/share/zoneinfo/Europe/Paris",
                            "CET-1CEST,M3.5.0,M10.5.0/3"}) {
    EXPECT_THAT(starts_under(paris),
                ElementsAre("2026-03-28T01:30", "2026-03-29T01:00", "2026-03-30T00:30"))
        << paris;
  }
  EXPECT_EQ(starts_under("UTC0")[0], "2026-03-28T02:30");
  EXPECT_EQ(starts_under("<+0530>-5:30")[0], "2026-03-28T21:00");
  EXPECT_THAT(starts_under("Europe/Pariss")[0], HasSubstr("is not known"));
  EXPECT_THAT(starts_under(":/no/such/zone")[0], HasSubstr("is not known"));
}

TEST(Schedule, NamesWhatIsWrong) {
  const auto error = [](const std::string& yaml) {
    return starts(yaml, "2026-01-01T00:00Z", 1)[0];
  };
  EXPECT_THAT(error("{cron: 0 24 * * *}"), HasSubstr("'24' is not valid for the hour"));
  EXPECT_THAT(error("{cron: '*/0 * * * *'}"), HasSubstr("not valid for the minute"));
  EXPECT_THAT(error("{cron: '*/90 * * * *'}"), HasSubstr("use `every`"));
  EXPECT_THAT(error("{cron: 0 0 * *}"), HasSubstr("not five fields"));
  EXPECT_THAT(error("{cron: 0 0 30 2 *, zone: UTC}"), HasSubstr("no date matches"));
  EXPECT_THAT(error("{every: 1h, zone: Paris}"), HasSubstr("'Paris' is not known"));
  EXPECT_THAT(error("{every: 1d, at: '06:30:00+02:00'}"), HasSubstr("give a `zone`"));
}

}  // namespace
}  // namespace millrace
