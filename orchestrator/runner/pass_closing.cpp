#include "orchestrator/runner/pass_closing.h"

#include <fmt/core.h>

#include "orchestrator/runner/error_note.h"
#include "orchestrator/runner/excerpt.h"
#include "orchestrator/runner/pass_lines.h"
#include "orchestrator/runner/spared_names.h"

namespace millrace {
namespace {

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

PassClosing::PassClosing(OwnedFeed& owned, PassState pass)
    : context_(owned.context), owned_(owned), pass_(std::move(pass)) {
  settle_receipts(owned.feed, pass_);
  if (context_.summary.moves_files) lines_ = lines_of_pass(owned.feed, owned.watch, pass_);
  for (PassState::File& file : pass_.files()) {
    if (!is_final(file.outcome.fate)) continue;
    leaving_.push_back(&file.outcome);
    Departure& departure = departures_.emplace_back(Departure{file.outcome.delivery});
    if (file.outcome.fate != Fate::bad) continue;
    departure.note = context_.log.secrets().hide(
        error_note(file, context_.summary.run, context_.workflow.staging->marker.has_value()));
  }
  moves_ = std::async(std::launch::async, [this] { record_and_move(); });
}

void PassClosing::record(const std::vector<FileRecord>& files) {
  context_.recorder.record_files(pass_.token(), files);
  owned_.assigner->record(pass_.token(), files);
}

// Only for those whose destination it does not have yet.
void PassClosing::add_to_manifest() {
  ManifestBlock block = owned_.new_block(ManifestBlock::Kind::pass);
  block.day = local_date(now());
  block.lines = std::move(lines_);
  auto departure = departures_.begin();
  for (ManifestLine& line : block.lines) {
    while (departure->delivery->name() != line.name) ++departure;
    std::string place = owned_.feed.spelled(departure->destination);
    line.place = place != line.place ? std::move(place) : "";
  }
  std::erase_if(block.lines, [](const ManifestLine& line) { return line.place.empty(); });
  if (!block.lines.empty()) owned_.staging->manifest().append(block);
  lines_ = std::move(block.lines);
}

// Recorded first, so that no file is ever in the archive without the manifest and the history
// knowing.
void PassClosing::record_and_move() {
  Staging& staging = *owned_.staging;
  const bool moving = context_.summary.moves_files;
  if (moving) staging.reserve(departures_);
  std::vector<FileRecord> records;
  records.reserve(leaving_.size());
  for (std::size_t i = 0; i < leaving_.size(); ++i) {
    const std::string& place = moving ? departures_[i].destination : leaving_[i]->delivery->place();
    spare_place(context_, place);
    records.push_back(file_record(*leaving_[i], place, moving));
    if (leaving_[i]->fate == Fate::bad) records.back().excerpt = offending_line(*leaving_[i]);
  }
  for (const PassState::File& file : pass_.files()) {
    if (file.outcome.fate != Fate::waiting) continue;
    records.push_back(file_record(file.outcome, file.outcome.delivery->place(), false));
  }
  record(records);
  if (!moving) return;
  add_to_manifest();
  staging.move(departures_);
  // On a server, someone else may have taken a destination meanwhile.
  if (context_.workflow.staging->is_remote()) add_to_manifest();
}

PassState& PassClosing::finish() {
  moves_.get();
  std::vector<FileRecord> corrections;
  for (std::size_t i = 0; i < leaving_.size(); ++i) {
    Outcome& outcome = *leaving_[i];
    const bool overtaken = context_.summary.moves_files && !departures_[i].moved;
    if (!overtaken || outcome.fate != Fate::bad) {
      context_.summary.count(outcome, departures_[i].destination);
      log_file(context_.log, outcome, departures_[i].destination);
    }
    if (!overtaken) continue;
    corrections.push_back(file_record(outcome, "", false));
    // A command may well move its files away itself.
    const bool gone = departures_[i].has_left;
    corrections.back().error = gone ? "it had left the staging folder already"
                                    : "it was changed or replaced before it could be moved";
    context_.log.detail(outcome.delivery->tag() + ": " + corrections.back().error);
    if (!gone) outcome.fate = Fate::changed;
  }
  record(corrections);
  return pass_;
}

}  // namespace millrace
