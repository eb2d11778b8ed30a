#pragma once

#include "orchestrator/runner/dealer.h"

namespace millrace {

// The dealer of one worker among others, whose claims are in `coordinator`. While it lives, the
// run's transactions commit only as long as those hold.
std::unique_ptr<Dealer> make_worker_dealer(RunContext& context, Staging& staging,
                                           const DatabaseSetting& coordinator);

}  // namespace millrace
