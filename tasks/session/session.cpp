#include "tasks/session/session.h"

#include <algorithm>

#include "tasks/session/graph/wiring.h"
#include "tasks/session/preview.h"
#include "tasks/session/session_run.h"

namespace millrace {
namespace {

const ReadStep* reader_of(const OneOf<Step>& step) {
  return dynamic_cast<const ReadStep*>(step.chosen.get());
}

bool only_appends(const Wiring& wiring) {
  const SessionSettings& settings = *wiring.settings;
  return !settings.pre_sql && !settings.post_sql && wiring.replaced_tables.empty() &&
         std::ranges::all_of(wiring.tables, &std::vector<std::size_t>::empty, &TableSpec::key) &&
         std::ranges::none_of(wiring.steps, [&](const WiredStep& step) {
           return step.phase != Phase::parallel || (step.reader != nullptr && step.reader->scope);
         });
}

std::string lasting_effect(const Wiring& wiring) {
  if (wiring.settings->pre_sql || wiring.settings->post_sql)
    return "has SQL, whose effects cannot be taken back";
  if (!wiring.replaced_tables.empty()) return "empties a table for each run";
  for (const WiredStep& step : wiring.steps) {
    if (step.traits.table && step.traits.table->by_action)
      return "writes rows by their action, which cannot be taken back";
    if (step.traits.mixes_files && step.step().scope == StateScope::run)
      return "combines the files of a run";
    if (step.traits.uses_network) return "calls a web service";
    if (step.traits.writes_files) return "writes a file";
  }
  return "";
}

class Session final : public Task {
 public:
  Session() = default;
  Session(DatabaseSetting into, std::shared_ptr<Step> step)
      : settings_{std::move(into), {{std::move(step)}}} {}

  void declare_own(Settings& settings) override {
    settings_.declare(settings);
    if (!settings.read_cleanly()) return;
    // The names are kept, since each thread compiles the expressions again.
    SessionState state{.find_name = [&](std::string_view name) {
      return names_[lower(name)] = settings.find_name(name);
    }};
    settings.attempt("steps", [&] {
      const Wiring checked(settings_, state, {});
      replaces_table_ = !checked.replaced_tables.empty();
      only_appends_ = only_appends(checked);
      lasting_effect_ = lasting_effect(checked);
      refuse_overwriting(checked);
    });
  }

  PassUse pass_use() const override {
    const auto reads_pass = [](const OneOf<Step>& step) {
      return reader_of(step) != nullptr && reader_of(step)->reads_pass();
    };
    return std::ranges::any_of(settings_.steps, reads_pass) ? PassUse::loads : PassUse::none;
  }

  bool is_session() const override { return true; }

  TaskReferences references() const override {
    TaskReferences references{.files = settings_.into.files(),
                              .database = &settings_.into,
                              .spans_run = spans_whole_run(settings_),
                              .replaces_table = replaces_table_,
                              .only_appends = only_appends_,
                              .lasting_effect = lasting_effect_};
    for (const OneOf<Step>& step : settings_.steps) {
      if (!step.chosen) continue;
      references.steps.push_back(step.chosen->name);
      std::ranges::copy(step.chosen->own_files(), std::back_inserter(references.files));
      if (reader_of(step) == nullptr) continue;
      for (const auto& named : {reader_of(step)->input.file, reader_of(step)->input.list}) {
        if (named) references.files.push_back(named->path);
      }
    }
    return references;
  }

  void run(const TaskContext& context, TaskReport& report) const override {
    report.database = std::make_shared<const DatabaseSetting>(settings_.into);
    const auto find_name = [this](std::string_view name) {
      const auto found = names_.find(lower(name));
      return found != names_.end() ? found->second : std::nullopt;
    };
    SessionState state{
        .find_name = find_name, .context = &context, .database = settings_.into.name};
    if (context.preview == nullptr) return run_session(settings_, state, report);
    if (preview_session(settings_, state, *context.preview)) context.flow.stop_run(false);
  }

 private:
  void refuse_overwriting(const Wiring& wiring) const {
    const std::vector<std::string> files = references().files;
    for (const WiredStep& step : wiring.steps) {
      if (!step.traits.writes_files || std::ranges::count(files, step.step().own_files()[0]) == 1)
        continue;
      throw SettingError(step.at,
                         "this step would write over a file that the session reads or writes "
                         "otherwise; name another");
    }
  }

  SessionSettings settings_;
  bool replaces_table_ = false;
  bool only_appends_ = true;
  std::string lasting_effect_;
  std::map<std::string, std::optional<NamedValue>> names_;  // in lower case
};

}  // namespace

std::unique_ptr<Task> make_session_task() {
  return std::make_unique<Session>();
}

std::unique_ptr<Task> make_session(DatabaseSetting into, std::shared_ptr<Step> step) {
  return std::make_unique<Session>(std::move(into), std::move(step));
}

}  // namespace millrace
