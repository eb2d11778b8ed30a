#include "orchestrator/runner/verify.h"

#include "orchestrator/deliveries/file_choice.h"
#include "orchestrator/runner/owned_feed.h"
#include "orchestrator/state/record_json.h"
#include "tasks/targets/sink_pool.h"

namespace millrace {

Verification verify_workflow(const Workflow& workflow, const Home& home, Log::Console console,
                             const StopFlag& stop, Progress& progress) {
  FileChoice{.action = FileChoice::Action::rebuild, .tasks = "sessions"}.check(workflow);
  Log log(console, workflow.secrets);
  try {
    const std::unique_ptr<Staging> staging = open_staging(workflow, home, true);
    if (staging->exists() || !staging->has_folder(workflow.staging->archive.path))
      staging->acquire(log, stop, nullptr);
    SinkPool sinks(stop, SinkPool::Mode::reading);
    Verification result = verify_feed(Feed(workflow, *staging, sinks, home, log, stop), progress);
    for (Disagreement& each : result.disagreements) each.problem = log.secrets().hide(each.problem);
    return result;
  } catch (const Error& error) {
    throw Error(log.secrets().hide(error.what()));
  } catch (const Stopped&) {
    throw Error("stopped before all was checked");
  }
}

int exit_code_of(const Verification& result) {
  return result.disagreements.empty() ? 0 : 3;
}

boost::json::object verification_json(const Verification& result) {
  boost::json::array disagreements;
  for (const Disagreement& each : result.disagreements) {
    disagreements.push_back({{"name", json_text(each.name)},
                             {"file_id", each.file_id},
                             {"problem", json_text(each.problem)},
                             {"remedy", json_text(each.remedy)}});
  }
  return {{"exit_code", exit_code_of(result)},
          {"files", result.files},
          {"rows", result.rows},
          {"pruned", result.pruned},
          {"uncounted_tables",
           boost::json::array(result.uncounted_tables.begin(), result.uncounted_tables.end())},
          {"tables_without_lineage", boost::json::array(result.tables_without_lineage.begin(),
                                                        result.tables_without_lineage.end())},
          {"disagreements", std::move(disagreements)}};
}

}  // namespace millrace
