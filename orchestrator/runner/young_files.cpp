#include "orchestrator/runner/young_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/runner/arrival.h"

namespace millrace {
namespace {

// A writer that closes its file between lines only shows by the file's growth. So however soon
// Enter is pressed, the files are watched for this long.
constexpr Duration kLeastWatch = std::chrono::seconds(1);

}  // namespace

std::string YoungFiles::note_waiting(const Outcome& outcome) {
  if (outcome.fault.ends_early) {
    files_[outcome.delivery->name()] = {outcome.delivery->stamp()};
    return outcome.fault.cause;
  }
  const std::string sign = look_at(*outcome.delivery);
  return sign.empty() ? outcome.fault.cause : sign;
}

// Returns what shows that the file is incomplete, or nothing if it is only too young.
std::string YoungFiles::look_at(const Delivery& delivery) {
  File& file = files_.try_emplace(delivery.name(), File{delivery.stamp()}).first->second;
  bool has_writer = false;
  Outcome probe;
  note_failure(probe, [&] { has_writer = delivery.has_writer(); });
  const bool has_changed = probe.fate != Fate::untouched || file.first_stamp != delivery.stamp();
  file.is_only_young = !has_writer && !has_changed;
  file.settles_at = now() + staging_.time_to_settle(delivery);
  if (has_writer) return "a program still has it open for writing";
  return has_changed ? "it changed during this run, so it may still be growing" : "";
}

// These are files that `strict` has held back, or that no pass has had yet.
void YoungFiles::examine_unseen(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    context_.stop().check();
    const auto delivery = files_.contains(name) ? nullptr : staging_.peek(name);
    if (!delivery) continue;
    const Outcome outcome = examine_arrival(delivery, true, context_.stop());
    if (outcome.fate == Fate::waiting) note_waiting(outcome);
  }
}

YoungFiles::Deliveries YoungFiles::only_young_among(const std::vector<std::string>& names) {
  Deliveries young;
  for (const std::string& name : names) {
    context_.stop().check();
    const auto known = files_.find(name);
    if (known == files_.end()) continue;
    if (known->second.is_only_young) {
      auto delivery = staging_.peek(name);
      if (!delivery) continue;
      if (look_at(*delivery).empty()) young.push_back(std::move(delivery));
    }
    // The files behind it could not load, however old they were.
    if (!known->second.is_only_young && context_.workflow.staging->strict) break;
  }
  return young;
}

Duration YoungFiles::time_left(const Deliveries& young) const {
  Duration left{};
  for (const auto& delivery : young) left = std::max(left, staging_.time_to_settle(*delivery));
  return left;
}

bool YoungFiles::wait_for(const std::vector<std::string>& names) {
  if (!context_.options.start_countdown) return false;
  examine_unseen(names);
  Deliveries young = only_young_among(names);
  if (young.empty()) return false;
  context_.log.detail(fmt::format("waiting for {} to settle", counted(std::ssize(young), "file")));

  const std::unique_ptr<Countdown> countdown = context_.options.start_countdown();
  const Stopwatch watched;
  while (time_left(young) > Duration()) {
    const bool is_vouched_for =
        countdown->tick(std::ssize(young), time_left(young), context_.stop()) &&
        watched.elapsed() >= kLeastWatch;
    young = only_young_among(names);
    if (!is_vouched_for) continue;
    for (const auto& delivery : young) {
      context_.log.detail(delivery->tag() + " is taken before it has settled, on the user's word");
      staging_.vouch_for(*delivery);
    }
    break;
  }
  return true;
}

void YoungFiles::report() const {
  RunSummary& summary = context_.summary;
  for (const auto& [name, file] : files_) {
    if (file.is_only_young && summary.waiting.contains(as_utf8(name)))
      summary.too_young[as_utf8(name)] = file.settles_at;
  }
}

}  // namespace millrace
