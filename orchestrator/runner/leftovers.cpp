#include "orchestrator/runner/leftovers.h"

#include <algorithm>
#include <unordered_set>

#include "tasks/system/paths.h"

namespace millrace {

void Leftovers::forget_all_but(const Listing& listing) {
  const auto is_known = [&](const Listing::Entry& file) { return files_.contains(file.name); };
  if (std::ranges::count_if(listing.files, is_known) == std::ssize(files_)) return;
  std::unordered_set<std::string_view> present;
  for (const Listing::Entry& file : listing.files) present.insert(file.name);
  std::erase_if(files_, [&](const auto& entry) { return !present.contains(entry.first); });
}

void Leftovers::heed_events() {
  const Touched touched = take_touched_();
  if (touched && touched->empty()) return;
  for (auto& [name, file] : files_) {
    if (!touched || touched->contains(file_name_of(name))) file.trusted_until = {};
  }
}

const Leftover* Leftovers::find(const std::string& name) const {
  const auto known = files_.find(name);
  return known != files_.end() ? &known->second.leftover : nullptr;
}

std::map<std::string, Leftover> Leftovers::all() const {
  std::map<std::string, Leftover> leftovers;
  for (const auto& [name, file] : files_) leftovers[name] = file.leftover;
  return leftovers;
}

bool Leftovers::still_waits(const std::string& name, Staging& staging) {
  const auto known = files_.find(name);
  if (known == files_.end()) return false;
  File& file = known->second;
  const auto present = std::chrono::steady_clock::now();
  if (present < file.trusted_until) return true;
  if (!file.leftover.still_waits(name, staging)) return false;
  file.trusted_until = present + trust_;
  return true;
}

}  // namespace millrace
