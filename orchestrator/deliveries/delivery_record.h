// Reads the one record of a feed's deliveries: the manifest and the ledgers, held against each
// other. The ledger says what stands. The manifest says where the files are, and shows by a higher
// revision or an unknown delivery that a database is an older copy.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/deliveries/feed.h"
#include "orchestrator/deliveries/past_delivery.h"

namespace millrace {

using Successions = std::vector<std::pair<std::string, std::string>>;

struct RecordWishes {
  // Of names as the ledger spells them. Default: all.
  std::function<bool(const std::string& name)> is_wanted = [](const std::string&) { return true; };
  // Identities of databases that are to count as one, besides those that the manifest names.
  Successions successions;
  bool reads_ledgers = true;
  // Comes with each database's loads, in the same state of it.
  std::function<void(std::size_t database, Sink& sink)> also_read;
};

struct DeliveryRecord {
  struct Database {
    std::string id;  // empty if it has no ledger
    // It and those that it carries on from, or that carry on from it.
    std::set<std::string> lineage;
    std::string predecessor;    // if it is only taken to carry on from that
    bool knows_folder = false;  // it has had files from this staging folder
    bool has_loads = false;     // of this feed, among the names that were wanted
    // The folder's id in the ledger, if it has none under its present path but its loads are there.
    std::int64_t moved_source = 0;
  };

  std::vector<PastDelivery> deliveries;  // in the order in which they take effect
  std::vector<Database> databases;       // as in Feed::databases()
  bool has_manifest = false;             // for this feed
  bool is_mending = false;               // the manifest has a mend that has begun and not ended
  // Every place that the manifest names for a wanted name, whichever feed's it is.
  std::set<std::string> listed_places;
};

DeliveryRecord read_record(const Feed& feed, const RecordWishes& wishes = {});

// The same, but a database that has none of the feed's deliveries is taken to carry on from the
// last one that had.
DeliveryRecord read_record_as_successor(const Feed& feed, RecordWishes wishes = {});

// A line that says where the load stands now, and where its file has been found.
ManifestLine line_of(const Feed& feed, const DeliveryRecord& record, const PastDelivery& delivery,
                     const PastLoad& load);

// Makes such a line the load's own, with a revision that is newer than the ledger's.
ManifestLine& revise_line(const Feed& feed, const DeliveryRecord& record,
                          const PastDelivery& delivery, PastLoad& load);

}  // namespace millrace
