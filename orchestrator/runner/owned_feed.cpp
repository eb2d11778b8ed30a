#include "orchestrator/runner/owned_feed.h"

#include <map>

#include <fmt/core.h>

#include "orchestrator/staging/local_staging.h"
#include "orchestrator/staging/remote_staging.h"

namespace millrace {

std::unique_ptr<Staging> open_staging(const Workflow& workflow, const Home& home, bool keep) {
  std::set<std::string> own_paths = workflow.own_files();
  for (const std::string& path : home.own_paths()) own_paths.insert(path);
  StagingSettings settings = *workflow.staging;
  settings.keep = keep;
  return settings.is_remote() ? open_remote_staging(home.disk(), settings, std::move(own_paths),
                                                    home.path() + "/locks")
                              : open_local_staging(home.disk(), settings, std::move(own_paths));
}

OwnedFeed::OwnedFeed(RunContext& run, bool keep)
    : context(run),
      staging(open_staging(run.workflow, run.options.environment.home, keep)),
      assigner(make_file_assigner(run, *staging, keep)),
      feed(run.workflow, *staging, run.sinks, run.options.environment.home, run.log, run.stop()) {
  context.feed = &feed;
}

ManifestBlock OwnedFeed::new_block(ManifestBlock::Kind kind) const {
  ManifestBlock block = feed.new_block(kind);
  block.run = context.summary.run.id;
  block.run_started_at = context.summary.run.started_at;
  block.series = context.since_success_token;
  return block;
}

// A name may have several deliveries among them, and the history keeps one for each token.
void OwnedFeed::record(const std::string& token, const std::vector<FileRecord>& files) const {
  std::map<std::string_view, std::size_t> times;
  std::vector<std::vector<FileRecord>> rounds;
  for (const FileRecord& each : files) {
    const std::size_t round = times[each.name]++;
    (round < rounds.size() ? rounds[round] : rounds.emplace_back()).push_back(each);
  }
  for (std::size_t round = 0; round < rounds.size(); ++round) {
    const std::string own = round == 0 ? token : fmt::format("{} {}", token, round);
    context.recorder.record_files(own, rounds[round]);
    assigner->record(own, rounds[round]);
  }
}

}  // namespace millrace
