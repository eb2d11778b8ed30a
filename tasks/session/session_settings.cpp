#include "tasks/session/session_settings.h"

#include <fmt/core.h>

#include <set>

#include "tasks/interface/task.h"
#include "tasks/interface/variable_settings.h"
#include "tasks/settings/column_settings.h"

namespace millrace {
namespace {

struct PowerCenterSettings {
  static constexpr std::string_view kTitle = "powercenter";

  void declare(Settings& settings) {
    Quantity stop_on_errors;
    settings.optional("high_precision", rules.high_precision,
                      "With `false`, decimals are doubles, of which 15 digits are written.");
    settings.optional("stop_on_errors", stop_on_errors,
                      "The session fails once a step has had so many row errors. 0 sets no limit.");
    settings.optional("date_format", rules.date_format,
                      "How text and dates are converted where no format is given.");
    settings.optional(
        "cut_at_ports", rules.cuts_at_ports,
        "Whether a field of type text(n) cuts longer text, as readers and targets do.");
    rules.stop_on_errors = stop_on_errors.value;
    if (!settings.read_cleanly()) return;
    settings.attempt("date_format",
                     [&] { const DateFormat probe(rules.date_format, DateFormat::Use::to_date); });
  }

  PowerCenterRules rules;
};

void take_powercenter_defaults(SessionSettings& session, const Settings& settings) {
  if (!settings.given("on_error")) session.on_error = OnRowError::reject;
  if (!settings.given("max_rejects")) session.max_rejects = {INT64_MAX};
  for (const OneOf<Step>& step : session.steps) {
    if (!step.chosen->scope) step.chosen->scope = StateScope::run;
  }
}

}  // namespace

bool SessionSettings::runs_afresh(const TaskContext& context) const {
  return powercenter && context.pass == nullptr;
}

bool SessionSettings::routes_rows() const {
  return std::ranges::any_of(existing_tables,
                             [](const Named<ExistingTable>& table) { return table.value.routed; });
}

void SessionSettings::declare(Settings& settings) {
  constexpr std::string_view kIntoDoc =
      "A SQLite file, which is created if absent, a `postgresql://` URL, or `odbc:` and a "
      "connection string. Only a PowerCenter session that writes no table can do without.";
  if (settings.reading() && !settings.given("powercenter")) {
    settings.required("into", into, kIntoDoc);
  } else {
    settings.optional("into", into, kIntoDoc);
  }
  std::optional<PowerCenterSettings> given;
  settings.optional("powercenter", given,
                    "Makes the session calculate, convert, load and reject as PowerCenter does. It "
                    "needs `dialect: powercenter`.");
  if (given) powercenter = std::make_shared<const PowerCenterRules>(given->rules);
  settings.set_powercenter(powercenter.get());
  settings.required("steps", steps, "What to read, and what to do with its rows.");
  settings.set_powercenter(nullptr);
  settings.optional("pre_sql", pre_sql,
                    "Runs before the rows are written, in their transaction. Never runs unless a "
                    "file is loaded.");
  settings.optional("post_sql", post_sql, "Runs after the rows are written, in their transaction.");
  settings.optional("pipelines", pipelines,
                    "With `in_turn`, each set of steps that rows flow between runs to its end "
                    "before the next one's queries run.");
  // The orchestrator has read these ahead, and carries them out.
  SessionVariables().declare(settings);
  settings.optional("existing_tables", existing_tables,
                    "By name: what the tables that you made yourself do to rows on purpose.");
  settings.optional("ignore_members", ignore_members,
                    "Where steps have `match`: patterns for the members of an archive that need no "
                    "step. Any other member that none takes quarantines the archive.");
  settings.optional("on_error", on_error,
                    "What a row error does. `reject` puts the row into the table of rejects.");
  settings.optional("max_rejects", max_rejects,
                    "A file with more rejected rows than this fails whole.");
  settings.optional("rejects_table", rejects_table, "Where rejected rows go.");
  settings.optional("memory", memory,
                    "For the rows that sorts, joins and groups hold. More go to disk.");
  settings.optional("threads", threads,
                    "Parsing threads, which share the files or the pieces of a long one. Default: "
                    "1 to 3, by the cores and the size of the files.");
  // This one was read ahead, since the values of the session's names depend on it.
  std::optional<Dialect> own_dialect;
  settings.optional("dialect", own_dialect,
                    "Whose answers its expressions give. Default: the workflow's.");
  if (!settings.read_cleanly()) return;

  if (powercenter) take_powercenter_defaults(*this, settings);
  if (powercenter && settings.dialect() != Dialect::powercenter)
    settings.reject("powercenter", "this needs `dialect: powercenter`, here or on the workflow");
  if (steps.empty()) settings.reject("steps", "a session needs at least one step");
  if (threads.value > 64) settings.reject("threads", "a session has at most 64 threads");
  settings.attempt("rejects_table", [&] { check_name(rejects_table); });
  for (const std::string_view name : {"max_rejects", "rejects_table"}) {
    if (settings.given(name) && on_error != OnRowError::reject)
      settings.reject(name, "this has no effect without `on_error: reject`");
  }
  std::set<std::string> names;
  for (const OneOf<Step>& step : steps) {
    if (!names.insert(lower(step.chosen->name)).second) {
      settings.reject(step.at, fmt::format("two steps are named '{}'", step.chosen->name));
    }
  }
}

}  // namespace millrace
