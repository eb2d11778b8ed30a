// One thing stays out of order for a whole run, and is mended before the next.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/faults/feeds.h"

namespace millrace::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

Trap refusal(CallFilter refused, int error = EACCES) {
  return {Effect::fail_lastingly, 1, std::move(refused), error};
}

void expect_next_run_finishes(Machine& machine, const Feed& feed) {
  const Attempt next = machine.run(feed.command);
  EXPECT_NE(next.exit_code, 1) << next.err;
  machine.cut_power();
  EXPECT_EQ(feed.differences(machine), "");
}

// The value of a path in a run's `--json`.
std::string field(const Machine& machine, const Attempt& attempt, const std::string& path) {
  return machine.query("SELECT '" + attempt.out + "' ->> '$." + path + "'").at(0);
}

TEST(Obstacle, AnUnwritableArchiveLeavesFilesInStagingAndLoadsThemOnce) {
  for (const Feed& feed : {several_passes(), other_file_system()}) {
    // Either its folders cannot be made, or nothing can be put into them.
    for (const bool makes_folders : {false, true}) {
      SCOPED_TRACE(feed.name + (makes_folders ? ", with folders" : ""));
      Machine machine;
      feed.prepare(machine);
      const Trap unwritable = refusal([&](const Call& call) {
        return call.concerns("/archive") &&
               (call.verb == "create" || (call.verb == "make_folder" && !makes_folders) ||
                (call.verb == "rename" && !call.concerns("/far/")));
      });
      for (int run = 0; run < 2; ++run) {
        const Attempt attempt = machine.run(feed.command, {unwritable});
        EXPECT_EQ(attempt.exit_code, 1);
        EXPECT_THAT(attempt.err, HasSubstr("/archive"));
        EXPECT_THAT(attempt.err, HasSubstr("give this account access"));
        EXPECT_THAT(machine.deliveries(),
                    IsSupersetOf({"staging/a.xml: " + order("1"), "staging/c.xml: " + order("2")}));
      }
      expect_next_run_finishes(machine, feed);
    }
  }
}

// So many moves that folders are synced beside them, on another thread.
TEST(Obstacle, ALongPassIsDurableAndReportsASyncThatFailsBesideItsMoves) {
  constexpr int kFiles = 450;
  for (const bool fails : {false, true}) {
    Machine machine;
    machine.deliver("flow.yaml", orders_workflow(""));
    Feed feed{.rows = {{"SELECT count(*), count(DISTINCT id) FROM orders", {"450|450"}}}};
    for (int n = 1000; n < 1000 + kFiles; ++n) {
      const std::string id = std::to_string(n);
      machine.deliver("staging/" + id + ".xml", order(id));
      feed.deliveries.push_back(fmt::format("staging/archive/{}.xml: {}", id, order(id)));
    }
    const Trap first_sync_of_the_day{.at = fails ? 1 : kFiles, .counts = [](const Call& call) {
                                       return call.verb == "sync_folder" &&
                                              call.concerns("/archive/");
                                     }};
    EXPECT_EQ(machine.run(feed.command, {first_sync_of_the_day}).exit_code, fails ? 1 : 0);
    machine.cut_power();
    if (fails) {
      expect_next_run_finishes(machine, feed);
    } else {
      EXPECT_EQ(feed.differences(machine), "");
    }
  }
}

TEST(Obstacle, AFileThatLostItsNameOnTheWayToAFullArchiveWaitsForSpace) {
  Machine machine;
  machine.deliver("flow.yaml", orders_workflow("redelivery: append, archive: far/archive"));
  machine.deliver("staging/a.xml", order("1"));
  const CallFilter copying = [](const Call& call) {
    return call.verb == "write" && call.concerns("/far/") && !call.concerns("/.manifest/");
  };
  const auto replace = [&] { machine.deliver("staging/a.xml", order("2")); };
  const Feed feed{
      .deliveries = {"far/archive/a.xml: " + order("1"), "far/archive/a.xml: " + order("2")},
      .rows = {{"SELECT id FROM orders", {"1", "2"}}}};
  const Trap full = refusal(copying, ENOSPC);
  EXPECT_EQ(machine.run(feed.command, {{Effect::act, 1, copying, 0, replace}, full}).exit_code, 1);

  const Attempt again = machine.run(feed.command, {full});
  EXPECT_EQ(again.exit_code, 1);
  EXPECT_THAT(again.err, HasSubstr("free some space"));
  EXPECT_THAT(again.err, HasSubstr("held-0, which is the earlier a.xml"));
  expect_next_run_finishes(machine, feed);
}

TEST(Obstacle, AnUnreadableFileStaysWhileTheOthersLoad) {
  Feed feed = several_passes();
  Machine machine;
  feed.prepare(machine);
  const Attempt attempt = machine.run(
      feed.command,
      {refusal([](const Call& call) { return call.verb == "open" && call.concerns("/c.xml"); })});
  EXPECT_EQ(attempt.exit_code, 1);
  EXPECT_THAT(attempt.err, HasSubstr("c.xml: Permission denied"));
  EXPECT_THAT(machine.deliveries(), Contains("staging/c.xml: " + order("2")));
  EXPECT_THAT(machine.query("SELECT id FROM orders"), ElementsAre("1", "3"));

  feed.rows = {{"SELECT id FROM orders", {"1", "3", "2"}}};
  expect_next_run_finishes(machine, feed);
}

TEST(Obstacle, AFolderAboveTheArchiveNeedNotBeReadable) {
  Feed feed = other_file_system();
  Machine machine;
  feed.prepare(machine);
  machine.deliver("far/archive/2000-01-01/old.xml", "");
  machine.deliver("far/bad/old.xml", "");
  feed.deliveries.insert(feed.deliveries.end(), {"far/archive/old.xml: ", "far/bad/old.xml: "});
  const Attempt attempt =
      machine.run(feed.command, {refusal([](const Call& call) {
                    return call.verb == "sync_folder" && call.path.ends_with("/far");
                  })});
  EXPECT_EQ(attempt.exit_code, 3) << attempt.err;
  EXPECT_EQ(feed.differences(machine), "");
}

TEST(Obstacle, APassWhoseSecondSessionFailedIsResumedWithItsListAndCounts) {
  Machine machine;
  machine.deliver("flow.yaml", second_session_refuses().files.at("flow.yaml"));
  machine.deliver("staging/b.xml", order("1"));
  machine.deliver("staging/c.xml", order("2"));
  const Lines command{"run", "./flow.yaml", "--json"};
  const Attempt failed = machine.run(
      command, {refusal([](const Call& call) { return call.concerns("/second.db"); }, EIO)});
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_THAT(failed.err, HasSubstr("second.db"));
  EXPECT_THAT(machine.deliveries(),
              ElementsAre("staging/b.xml: " + order("1"), "staging/c.xml: " + order("2")));
  EXPECT_THAT(machine.query("SELECT id FROM orders"), ElementsAre("1", "2"));

  // It sorts first, but must wait for the pass after.
  machine.deliver("staging/a.xml", order("3"));
  const Attempt resumed = machine.run(command);
  ASSERT_EQ(resumed.exit_code, 0) << resumed.err;
  EXPECT_EQ(field(machine, resumed, "passes"), "2");
  EXPECT_EQ(field(machine, resumed, "files.loaded"), "3");
  EXPECT_EQ(field(machine, resumed, "files.resumed"), "2");
  EXPECT_EQ(field(machine, resumed, "files.duplicates"), "0");
  EXPECT_EQ(field(machine, resumed, "tables[0].rows"), "3");
  EXPECT_EQ(field(machine, resumed, "tables[1].rows"), "3");
  EXPECT_THAT(machine.query("SELECT id FROM orders"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(machine.query("SELECT id FROM orders", "second.db"), ElementsAre("1", "2", "3"));
  const std::string passes = "SELECT name, pass FROM _millrace_files";
  EXPECT_EQ(machine.query(passes), machine.query(passes, "second.db"));
  EXPECT_THAT(machine.deliveries(),
              ElementsAre("archive/a.xml: " + order("3"), "archive/b.xml: " + order("1"),
                          "archive/c.xml: " + order("2")));
}

}  // namespace
}  // namespace millrace::testing
