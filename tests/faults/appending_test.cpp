// A run that appends to a file is killed at every call, or has the file taken away there.
#include "tasks/outputs/appending.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/faults/machine.h"

namespace millrace::testing {
namespace {

constexpr std::string_view kWorkflow = R"(
dialect: powercenter
tasks:
- name: s
  type: session
  powercenter: {}
  into: INTO
  steps:
  - {name: in, type: read_flat, file: FILE, columns: {id: integer}}
  - {name: out, type: write_flat, file: out/all.csv, if_exists: append, line_end: lf,
     columns: {id: integer}}
)";

std::string workflow(const std::string& name) {
  std::string text(kWorkflow);
  text.replace(text.find("INTO"), 4, name + ".db");
  return text.replace(text.find("FILE"), 4, name + ".txt");
}

// Returns the file after our run was killed at that call, the other's ran, and ours recovered.
std::optional<std::string> after_kill_at(int call, bool cuts_power) {
  Machine machine;
  machine.deliver("out/all.csv", "1\n");
  for (const auto& [name, row] : {std::pair("ours", "2\n"), std::pair("other", "3\n")}) {
    machine.deliver(std::string(name) + ".yaml", workflow(name));
    machine.deliver(std::string(name) + ".txt", row);
  }
  // From its first look at the old file on, the rows are committed.
  bool is_publishing = false;
  const auto counts = [&](const Call& each) {
    is_publishing |= each.concerns(".joined");
    return is_publishing && each.concerns("/out");
  };
  if (machine.run({"run", "./ours.yaml"}, {{Effect::kill, call, counts}}).sprung.empty())
    return std::nullopt;
  if (cuts_power) machine.cut_power(static_cast<unsigned>(call));
  machine.deliver("ours.txt", "");
  for (const char* file : {"./other.yaml", "./ours.yaml"}) {
    const Attempt attempt = machine.run({"run", file});
    EXPECT_EQ(attempt.exit_code, 0) << attempt.err;
  }
  machine.cut_power();
  return machine.read("out/all.csv");
}

TEST(Appending, KeepsEveryRowOnceThoughAnotherDatabaseAppendsBeforeTheRecovery) {
  for (const bool cuts_power : {false, true}) {
    int call = 1;
    for (std::optional<std::string> file; (file = after_kill_at(call, cuts_power)); ++call)
      EXPECT_TRUE(std::ranges::is_permutation(*file, std::string_view("1\n2\n3\n")))
          << call << ": " << *file;
    EXPECT_GT(call, 15);
  }
}

// Either the receiver has the old rows, or the file still has them.
TEST(Appending, KeepsEveryRowOnceThoughItsReceiverTakesTheFileAtAnyCall) {
  int call = 1;
  for (; !HasFailure(); ++call) {
    Machine machine;
    machine.deliver("out/all.csv", "1\n");
    machine.deliver("ours.yaml", workflow("ours"));
    machine.deliver("ours.txt", "2\n");
    std::string received;
    const auto take = [&] { received = machine.take_away("out/all.csv"); };
    const auto counts = [](const Call& each) { return each.concerns("/out"); };
    const Attempt attempt =
        machine.run({"run", "./ours.yaml"}, {{Effect::act, call, counts, 0, take}});
    if (attempt.sprung.empty()) break;
    EXPECT_EQ(attempt.exit_code, 0) << attempt.err;
    EXPECT_EQ(received + machine.take_away("out/all.csv"), "1\n2\n") << attempt.sprung[0];
  }
  EXPECT_GT(call, 15);
}

TEST(Appending, KnowsWhoseItsUnfinishedFilesAre) {
  EXPECT_EQ(new_rows_name(".a.part.joined"), ".a.part");
  EXPECT_EQ(new_rows_name(".a.part.copied"), ".a.part");
  EXPECT_EQ(new_rows_name(".a.part"), ".a.part");
}

}  // namespace
}  // namespace millrace::testing
