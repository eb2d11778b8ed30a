#pragma once

#include <map>
#include <string>

#include "orchestrator/deliveries/delivery_record.h"

namespace millrace {

// Sees to it that no file is loaded into, or archived for, a database that is older than the
// manifest. A copy from an earlier time lacks the latest change if it lacks any, so one look-up
// usually settles that. The whole record is read only where it does not.
class LedgerWatch {
 public:
  // Borrows the feed, whose staging folder must be owned.
  explicit LedgerWatch(const Feed& feed) : feed_(feed) {}

  // Throws Error if a database lacks something. Otherwise the manifest learns what a kill or an
  // older release has kept from it.
  // That is left out for a trial.
  void check(bool is_trial = false);
  // For the line of a load that has just been committed. Throws Error if the database has been
  // swapped for one that lacks it, or that lacks the one before. Returns the database's identity.
  std::string confirm(const DatabaseSetting& database, const ManifestLine& latest);

 private:
  bool has_latest_changes(const DatabaseSetting& database);

  const Feed& feed_;
  std::map<std::string, std::optional<ManifestLine>> latest_;  // by the database's name
};

// Of a block's lines about one database, the highest by this is the last that it committed.
inline std::pair<int, std::int64_t> recency_of(const ManifestLine* line) {
  if (line->fate == ManifestLine::Fate::quarantined) return {0, 0};
  return {line->fate == ManifestLine::Fate::duplicate ? 1 : 2, line->file_id};
}

// What the ledgers know and the manifest does not.
std::vector<ManifestLine> unlisted_lines(const Feed& feed, const DeliveryRecord& record);
// Writes that to the manifest. `record` must be whole.
void update_manifest(const Feed& feed, DeliveryRecord& record);

}  // namespace millrace
