#pragma once

#include "orchestrator/deliveries/delivery_record.h"

namespace millrace {

// The blocks for an archive that has no manifest, as one of format 1: what the ledgers have, and
// the files in the quarantine. The history adds the runs, as far as it still has them. `record`
// must be whole. It may change a ledger, so that all sessions call a delivery by one id.
std::vector<ManifestBlock> first_manifest(const Feed& feed, DeliveryRecord& record);

}  // namespace millrace
