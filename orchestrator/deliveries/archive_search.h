// Finds the files of past deliveries.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "orchestrator/deliveries/delivery_record.h"

namespace millrace {

// Sets `place` on each of `wanted`, which are the record's, unless its file is gone. A file that is
// not where the manifest says is looked for by its name and bytes: in the archive, in the
// quarantine, in staging, and at `hints`.
void locate(const Feed& feed, const DeliveryRecord& record, std::span<PastDelivery* const> wanted,
            const std::vector<std::string>& hints = {});

// Why its rows cannot be made again as they were; empty if they can. Reads the whole file.
std::string fault_of_file(const Feed& feed, const PastDelivery& located);

// The places of files in the archive that no delivery accounts for. `record` must be whole.
std::vector<std::string> unknown_files(const Feed& feed, const DeliveryRecord& record);

// The day in a place of the archive; empty if it has none.
std::string day_of(const Feed& feed, const std::string& place);

}  // namespace millrace
