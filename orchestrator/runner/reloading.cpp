#include "orchestrator/runner/reloading.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "orchestrator/runner/excerpt.h"
#include "orchestrator/runner/pass_lines.h"
#include "orchestrator/runner/pass_list.h"
#include "orchestrator/runner/spared_names.h"
#include "orchestrator/runner/task_graph.h"
#include "orchestrator/state/shared_files.h"
#include "tasks/system/limits.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

// Each is a copy in TMPDIR if the archive is on a server.
constexpr std::uint64_t kBytesPerRebuildPass = 512 * kMiB;

std::map<std::string, std::string> parameters_of(const Recall& recall) {
  std::map<std::string, std::string> by_session;
  for (const auto& [session, place] : recall.places) {
    if (!place.provenance.parameters.empty()) by_session[session] = place.provenance.parameters;
  }
  return by_session;
}

// Such sessions must take their files in the same turns as they did the first time.
bool has_interleaved_sessions(const Workflow& workflow) {
  std::set<std::string> keyed_tables;
  for (const TaskEntry& entry : workflow.tasks) {
    const TaskReferences references = entry.task->references();
    for (const std::string& table : references.keyed_tables) {
      if (!keyed_tables.insert(table).second) return true;
    }
  }
  return false;
}

class Reloader {
 public:
  Reloader(OwnedFeed& owned, Recall::Purpose purpose)
      : owned_(owned),
        context_(owned.context),
        workflow_(context_.workflow),
        purpose_(purpose),
        runs_all_tasks_(context_.options.files->tasks == "all") {}

  std::vector<PastDelivery*> run(std::span<PastDelivery* const> deliveries) {
    const auto sessions = std::ranges::count_if(workflow_.tasks, &TaskEntry::loads_pass);
    context_.progress.files_expected += std::ssize(deliveries) * sessions;
    while (!deliveries.empty()) {
      const std::size_t count = fit_in_a_pass(deliveries);
      load(deliveries.first(count));
      deliveries = deliveries.subspan(count);
    }
    return std::move(loaded_);
  }

 private:
  std::size_t fit_in_a_pass(std::span<PastDelivery* const> deliveries) const {
    const auto takes_any_number = [](const TaskEntry& entry) {
      return entry.pass_use == PassUse::loads && !entry.names_files && !entry.task->rules.when;
    };
    if (workflow_.staging->batch.value == 1 && !workflow_.takes_files_together() &&
        !std::ranges::all_of(workflow_.tasks, takes_any_number))
      return 1;
    const bool rebuilds = purpose_ == Recall::Purpose::rebuild;
    // The result of such a workflow depends on which files it gets together.
    const bool keeps_passes =
        rebuilds && (workflow_.takes_files_together() || !replay_hazard(workflow_).empty() ||
                     has_interleaved_sessions(workflow_));
    const auto parameters = parameters_of(deliveries[0]->recall(purpose_));
    std::uint64_t bytes = deliveries[0]->size;
    std::size_t count = 1;
    for (; count < deliveries.size(); ++count) {
      const PastDelivery& next = *deliveries[count];
      bytes += next.size;
      const bool is_full = keeps_passes
                               ? next.pass != deliveries[0]->pass
                               : rebuilds && (count >= 1000 || bytes > kBytesPerRebuildPass);
      if (is_full || parameters_of(next.recall(purpose_)) != parameters) break;
    }
    return count;
  }

  // A session that has been renamed takes over the place of a load that the database lacks.
  Recall recall_of(const PastDelivery& delivery) const {
    Recall recall = delivery.recall(purpose_);
    for (const PastLoad& load : delivery.loads) {
      const auto& sessions = owned_.feed.databases()[load.database].sessions;
      if (load.stored || std::ranges::count(sessions, load.session, &TaskEntry::name) > 0) continue;
      const auto heir = std::ranges::find_if(sessions, [&](const TaskEntry* session) {
        return !recall.places.contains(session->name);
      });
      if (heir != sessions.end()) recall.places[(*heir)->name] = recall.places[load.session];
    }
    return recall;
  }

  Pass new_pass(std::span<PastDelivery* const> deliveries) {
    const bool replays = purpose_ == Recall::Purpose::replay;
    Pass pass{.token = std::string(kReplayToken) + new_token(),
              .number = ++context_.summary.run.passes,
              .redelivery = replays ? workflow_.staging->redelivery : Redelivery::append,
              .replays = replays};
    for (const PastDelivery* delivery : deliveries) {
      context_.stop().check();
      // A command might change or move what it is given.
      pass.files.push_back(owned_.staging->recall(delivery->name, delivery->place,
                                                  recall_of(*delivery), runs_all_tasks_));
    }
    // A table with `mode: replace` is emptied where it was emptied the first time.
    if (!replays) context_.since_success_token = deliveries[0]->series;
    for (const auto& [session, values] : parameters_of(*pass.files[0]->recall())) {
      if (values.starts_with('{') && told_.insert(values).second)
        context_.log.info(fmt::format("{} was loaded with {}, which it keeps{}",
                                      pass.files[0]->tag(), values,
                                      replays ? " unless you give other values with -p" : ""));
    }
    return pass;
  }

  std::string write_list(const Pass& view, int edition) {
    const PassList list(context_, view, edition);
    if (!list.has_secret() || runs_all_tasks_) list.write();
    return list.path();
  }

  void load(std::span<PastDelivery* const> deliveries) {
    PassState state(new_pass(deliveries),
                    [this](const Pass& view, int edition) { return write_list(view, edition); });
    context_.values.begin_pass();
    run_task_graph(context_, workflow_.tasks, &state);
    state.conclude(std::ranges::any_of(workflow_.tasks, &TaskEntry::loads_pass));

    std::vector<FileRecord> records;
    std::int64_t untouched = 0;
    for (std::size_t i = 0; i < deliveries.size(); ++i) {
      PassState::File& file = state.files()[i];
      untouched += is_final(file.outcome.fate) ? 0 : 1;
      if (file.outcome.fate == Fate::loaded || file.outcome.fate == Fate::bad)
        records.push_back(count(*deliveries[i], file.outcome));
      // A file that is refused in the archive still has its rows in every session.
      if (!owned_.feed.is_in_quarantine(deliveries[i]->place)) file.receipts.clear();
    }
    settle_receipts(owned_.feed, state);
    owned_.record(state.token(), records);
    if (untouched == 0) return;
    throw Error(
        fmt::format("{} not replayed: no step takes them, or its task was skipped or failed",
                    counted(untouched, "file")));
  }

  FileRecord count(PastDelivery& delivery, const Outcome& outcome) {
    context_.summary.count(outcome, "");
    const bool is_quarantined = owned_.feed.is_in_quarantine(delivery.place);
    if (outcome.fate == Fate::loaded) {
      loaded_.push_back(&delivery);
      if (is_quarantined && purpose_ == Recall::Purpose::replay && !owned_.is_trial)
        delivery.released_to = owned_.staging->reserve_in_archive(delivery.name);
    }
    const std::string& place = delivery.released_to.empty() ? delivery.place : delivery.released_to;
    spare_place(context_, place);
    FileRecord record = file_record(outcome, place, is_quarantined);
    if (outcome.fate == Fate::bad) {
      record.excerpt = offending_line(outcome);
      if (!delivery.hash.empty()) record.hash = delivery.hash;
      warn_of_refusal(context_.log, outcome);
    } else if (!is_quarantined && !delivery.hash.empty() && outcome.hash != delivery.hash) {
      context_.log.warn(fmt::format(
          "{} has been changed in the archive, and was loaded as it is now", record.name));
    }
    return record;
  }

  OwnedFeed& owned_;
  RunContext& context_;
  const Workflow& workflow_;
  Recall::Purpose purpose_;
  bool runs_all_tasks_;
  std::set<std::string> told_;  // the parameters that the log has
  std::vector<PastDelivery*> loaded_;
};

}  // namespace

void warn_of_refusal(Log& log, const Outcome& outcome) {
  log.warn(fmt::format("{} was not replayed, and any rows that it had stay: {}. {}",
                       outcome.delivery->tag(), outcome.fault.summary(), outcome.fault.remedy));
}

std::vector<PastDelivery*> load_again(OwnedFeed& owned, std::span<PastDelivery* const> deliveries,
                                      Recall::Purpose purpose) {
  return Reloader(owned, purpose).run(deliveries);
}

void end_mend(OwnedFeed& owned, std::span<PastDelivery* const> deliveries,
              std::vector<ManifestLine> more_lines) {
  if (owned.is_trial) return;
  std::unordered_set<std::string> names;
  for (const PastDelivery* delivery : deliveries) names.insert(as_utf8(delivery->name));
  const DeliveryRecord record = read_record(
      owned.feed, {.is_wanted = [&](const std::string& name) { return names.contains(name); }});
  ManifestBlock block = owned.new_block(ManifestBlock::Kind::ended);
  block.lines = unlisted_lines(owned.feed, record);
  std::ranges::move(more_lines, std::back_inserter(block.lines));
  owned.staging->manifest().append(block);
}

}  // namespace millrace
