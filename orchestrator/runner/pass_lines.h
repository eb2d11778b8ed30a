// What the manifest is to say of a pass's files.
#pragma once

#include <vector>

#include "orchestrator/deliveries/ledger_watch.h"
#include "orchestrator/runner/pass_state.h"

namespace millrace {

// For a file whose tasks ran in an earlier run of the pass: each session's receipt, from the
// ledgers. Nothing if one lacks it, as a database does that has been restored since.
std::optional<std::vector<PassState::Receipt>> find_receipts(const Feed& feed, const Delivery& file,
                                                             const std::string& pass);

// Makes the ledgers agree with what has become of the files as a whole. This must be durable before
// a file leaves staging, or a mended one would add to the rows that some session has of it.
void settle_receipts(const Feed& feed, PassState& pass);

// The lines of the files that leave the pass, in their order and without their places. Throws
// Error if a database no longer has what it committed.
std::vector<ManifestLine> lines_of_pass(const Feed& feed, LedgerWatch& watch, PassState& pass);

}  // namespace millrace
