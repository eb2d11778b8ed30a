#include "orchestrator/workflow/schedule.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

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

TEST(Schedule, NamesWhatIsWrong) {
  const auto error = [](const std::string& yaml) {
    return starts(yaml, "2026-01-01T00:00Z", 1)[0];
  };
  EXPECT_THAT(error("{cron: 0 24 * * *}"), HasSubstr("'24' is not valid for the hour"));
  EXPECT_THAT(error("{cron: '*/0 * * * *'}"), HasSubstr("not valid for the minute"));
  EXPECT_THAT(error("{cron: 0 0 * *}"), HasSubstr("not five fields"));
  EXPECT_THAT(error("{cron: 0 0 30 2 *, zone: UTC}"), HasSubstr("no date matches"));
  EXPECT_THAT(error("{every: 1h, zone: Paris}"), HasSubstr("'Paris' is not known"));
}

}  // namespace
}  // namespace millrace
