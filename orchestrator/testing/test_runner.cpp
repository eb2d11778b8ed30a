#include "orchestrator/testing/test_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/runner/run.h"
#include "orchestrator/testing/differences.h"
#include "orchestrator/testing/test_site.h"
#include "orchestrator/testing/test_tables.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

class TestRun {
 public:
  TestRun(const WorkflowTest& test, const TestOptions& options, const StopFlag& stop,
          TestResult& result)
      : test_(test), options_(options), stop_(stop), result_(result), site_(test, options.server) {}

  void run(const WorkflowFile& file) {
    attempt([&] {
      const Workflow workflow = file.read(start_values());
      TestTables tables(workflow, stop_);
      tables.fill(test_.tables);
      while (all_.run.error.empty() && site_.deliver_next_files(workflow)) run_once(workflow);
      check_end();
      if (result_.has_passed()) check_rejects(tables);
      // After a surprise, rows would only differ for the same reason, and must not be saved.
      if (!result_.has_passed()) return;
      for (const Named<TestRows>& table : test_.expected_tables)
        attempt([&] { check_table(tables, table); });
      for (const Named<PathSetting>& output : test_.expected_outputs)
        attempt([&] { check_output(output); });
    });
  }

 private:
  void fail(const std::string& why) { result_.failures.push_back(site_.shown(why)); }

  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const Stopped&) {
      throw;
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }

  StartValues start_values() {
    StartValues values = options_.values;
    for (const Named<std::string>& parameter : test_.parameters)
      values.set_override(parameter.name, parameter.value);
    values.relocation = &site_;
    return values;
  }

  void run_once(const Workflow& workflow) {
    const Home home(system_disk(), site_.home());
    RunBoard board;
    const RunSummary summary =
        run_workflow(workflow, {.environment = {home}, .stand_ins = &site_},
                     *board.claim(RunBoard::key_of(workflow.folder(), workflow.name()), stop_));
    stop_.check();
    all_.add(summary);
    std::ranges::copy(summary.ignored, std::back_inserter(all_.ignored));
    if (summary.run.status != Status::succeeded)
      all_.run.error = summary.run.error.empty() ? "it was stopped" : summary.run.error;
  }

  void check_end() {
    const std::string& error = all_.run.error;
    if (!error.empty() &&
        (!test_.expected_failure || error.find(*test_.expected_failure) == std::string::npos))
      return fail("the run failed: " + error);
    if (error.empty() && test_.expected_failure) fail("the run has succeeded, and should fail");
    check_quarantine();
    for (const auto& [name, reason] : all_.waiting)
      fail(fmt::format("{} is still waiting: {}", name, reason));
    for (const FileRemark& file : all_.ignored)
      fail(fmt::format("{} was left alone: {}", file.name, file.reason));
    for (const std::string& task : site_.unused_commands())
      fail(fmt::format("`commands` has {}, but no such command or mail was reached",
                       in_quotes(task)));
  }

  void check_rejects(TestTables& tables) {
    if (test_.expected_rejects) {
      if (all_.rejected != test_.expected_rejects->value)
        fail(fmt::format("`rejected` is {}, but the run has rejected {}",
                         test_.expected_rejects->value, counted(all_.rejected, "row")));
      return;
    }
    std::int64_t unexpected = all_.rejected - all_.tolerated;
    for (const Named<TestRows>& table : test_.expected_tables) {
      if (all_.rejects_tables.contains(lower(table.name)) || table.name.ends_with("_faults"))
        unexpected -= std::ssize(tables.read(table, {}).table.rows);
    }
    if (unexpected <= 0) return;
    fail(
        fmt::format("the run has rejected {}; if that is meant, say `rejected: {}`, or add their "
                    "tables to `expect`",
                    counted(all_.rejected, "row"), all_.rejected));
  }

  void check_quarantine() {
    std::vector<Named<std::string>> expected = test_.expected_quarantine;
    for (const FileRemark& file : all_.quarantined) {
      const auto own = std::ranges::find(expected, file.name, &Named<std::string>::name);
      if (own == expected.end()) {
        fail(fmt::format("{} was quarantined: {}", file.name, file.reason));
        continue;
      }
      if (file.reason.find(own->value) == std::string::npos)
        fail(fmt::format("{} was quarantined for another reason: {}", file.name, file.reason));
      expected.erase(own);
    }
    for (const Named<std::string>& file : expected) fail(file.name + " was not quarantined");
  }

  void check_table(TestTables& tables, const Named<TestRows>& table) {
    const std::string& path = table.value.file.path;
    if (options_.updates && !system_disk().stat(path))
      return save(path, tables.read(table, {}).table.as_csv());
    const TextRows expected = TextRows::read(existing(path));
    const TestTables::Found found = tables.read(table, expected.columns);
    const std::vector<std::string> differences =
        differences_of_rows(expected, found.table, found.kinds, shown_path(path));
    if (options_.updates && !differences.empty()) return save(path, found.table.as_csv());
    for (const std::string& difference : differences) fail(difference);
  }

  void check_output(const Named<PathSetting>& output) {
    std::vector<std::string> names;
    std::set<std::string> written;
    for (const std::string& place : all_.files_written) {
      names.emplace_back(file_name_of(place));
      const bool has_folder = output.name.find('/') != std::string::npos;
      if (glob_matches(has_folder ? "*/" + output.name : output.name,
                       has_folder ? place : names.back()))
        written.insert(place);
    }
    if (written.empty()) {
      throw Error(fmt::format("no file {} was written; {}", in_quotes(output.name),
                              suggestion(output.name, names)));
    }
    if (written.size() > 1) {
      throw Error(
          fmt::format("{} files fit {}; give a whole name, or put its folder's name before it",
                      written.size(), in_quotes(output.name)));
    }
    const std::string& path = output.value.path;
    const std::string bytes = system_disk().read_all(*written.begin());
    if (options_.updates && !system_disk().stat(path)) return save(path, bytes);
    const std::string difference =
        difference_of_bytes(system_disk().read_all(existing(path)), bytes, shown_path(path));
    if (!difference.empty()) options_.updates ? save(path, bytes) : fail(difference);
  }

  static const std::string& existing(const std::string& path) {
    if (system_disk().stat(path)) return path;
    throw Error(fmt::format("there is no file {}; --update writes it", shown_path(path)));
  }

  void save(const std::string& path, const std::string& bytes) {
    system_disk().make_folders(parent_of(path));
    system_disk().write_durably(path, bytes);
    result_.updated.push_back(path);
  }

  const WorkflowTest& test_;
  const TestOptions& options_;
  const StopFlag& stop_;
  TestResult& result_;
  TestSite site_;
  RunSummary all_;  // of all its runs
};

}  // namespace

TestResult run_test(const WorkflowFile& file, const WorkflowTest& test, const TestOptions& options,
                    const StopFlag& stop) {
  const Stopwatch stopwatch;
  TestResult result{test.name};
  try {
    TestRun(test, options, stop, result).run(file);
  } catch (const std::runtime_error& error) {
    result.failures.emplace_back(error.what());
  }
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace millrace
