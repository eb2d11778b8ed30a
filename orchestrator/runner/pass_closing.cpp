#include "orchestrator/runner/pass_closing.h"

#include <fmt/core.h>

#include "orchestrator/runner/error_note.h"

namespace millrace {
namespace {

bool is_final(Fate fate) {
  return fate == Fate::loaded || fate == Fate::duplicate || fate == Fate::bad;
}

// Must be durable before the file leaves staging, or the mended file would add to these rows.
void mark_incomplete_loads(TargetPool& targets, PassState& pass) {
  std::map<std::string, std::vector<std::int64_t>> loads;
  for (const PassState::File& file : pass.files()) {
    if (file.outcome.fate != Fate::bad) continue;
    for (const auto& receipt : file.receipts) loads[receipt.database].push_back(receipt.file_id);
  }
  for (const auto& [database, ids] : loads) {
    const auto target = targets.open(database);
    target->begin();
    for (const std::int64_t id : ids) target->ledger().set_status(id, Load::Status::incomplete);
    target->commit();
  }
}

void log_file(Log& log, const Outcome& outcome, const std::string& location) {
  const std::string& name = outcome.delivery->tag();
  if (outcome.fate == Fate::bad) {
    log.warn(fmt::format("{} was not loaded: {}. {}", name, outcome.fault.summary(),
                         outcome.fault.remedy));
  } else if (outcome.fate == Fate::duplicate) {
    log.detail(fmt::format("{} is a duplicate, now at {}", name, location));
  } else if (outcome.reused_name) {
    log.detail(fmt::format("{} was loaded before with other content; those rows {}", name,
                           outcome.replaced ? "were replaced" : "stay"));
  }
}

}  // namespace

void close_pass(RunContext& context, Staging& staging, PassState& pass) {
  const bool moving = context.summary.moves_files;
  mark_incomplete_loads(context.targets, pass);
  std::vector<Outcome*> leaving;
  std::vector<Departure> departures;
  std::vector<FileRecord> records;
  for (PassState::File& file : pass.files()) {
    if (!is_final(file.outcome.fate)) continue;
    leaving.push_back(&file.outcome);
    Departure& departure = departures.emplace_back(Departure{file.outcome.delivery});
    if (file.outcome.fate != Fate::bad) continue;
    departure.note = context.log.secrets().hide(error_note(file, context.summary.run));
  }
  if (moving) staging.reserve(departures);

  // Recorded first, so that no file is ever in the archive without the history knowing.
  for (std::size_t i = 0; i < leaving.size(); ++i) {
    const std::string& place = moving ? departures[i].destination : leaving[i]->delivery->path();
    records.push_back(file_record(*leaving[i], place, moving));
  }
  for (const PassState::File& file : pass.files()) {
    if (file.outcome.fate != Fate::waiting) continue;
    records.push_back(file_record(file.outcome, file.outcome.delivery->path(), false));
  }
  context.recorder.record_files(pass.token(), records);
  if (moving) staging.move(departures);

  records.clear();
  for (std::size_t i = 0; i < leaving.size(); ++i) {
    Outcome& outcome = *leaving[i];
    const bool overtaken = moving && !departures[i].moved;
    if (!overtaken || outcome.fate != Fate::bad) {
      context.summary.count(outcome, departures[i].destination);
      log_file(context.log, outcome, departures[i].destination);
    }
    if (!overtaken) continue;
    records.push_back(file_record(outcome, "", false));
    records.back().error = "it was replaced or removed before it could be moved";
    context.log.warn(outcome.delivery->tag() + ": " + records.back().error);
    outcome.fate = Fate::changed;
  }
  context.recorder.record_files(pass.token(), records);
}

}  // namespace millrace
