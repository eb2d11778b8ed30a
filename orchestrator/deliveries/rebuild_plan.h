// Works out what a database lacks, and which ids will keep the deliveries in their order.
//
// The plan is written into the manifest before anything is loaded. From then on the database simply
// lacks what the manifest has, so a rebuild that is killed is finished by the next.
#pragma once

#include <vector>

#include "orchestrator/deliveries/delivery_record.h"
#include "orchestrator/deliveries/file_choice.h"

namespace millrace {

// Changes `record` to what the databases are to have, and writes the difference into `block`. The
// ids in it are set aside in the ledgers. Returns the names of the files that are given up. Throws
// Error, before anything is changed, if files are missing or the choice leaves a question open.
std::vector<std::string> plan_rebuild(const Feed& feed, const FileChoice& choice,
                                      DeliveryRecord& record, ManifestBlock& block);

// The same for taking the databases as they are.
std::vector<std::string> accept_gap(const Feed& feed, DeliveryRecord& record, ManifestBlock& block);

}  // namespace millrace
