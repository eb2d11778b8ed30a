// A session's ids give the order of its loads. A delivery that it has never had, because an earlier
// session refused the file or the session is new, has no id there. Where keys make the order
// matter, the session's later loads must first move on to higher ids.
#pragma once

#include <span>

#include "orchestrator/deliveries/delivery_record.h"

namespace millrace {

// True if the session has keys, and no place for one of these deliveries.
bool lacks_a_place(const Workflow& workflow, const TaskEntry& session,
                   std::span<PastDelivery* const> chosen);

// Gives the chosen deliveries places in the session, and its later loads new ids, in `record` and
// in `block`. Returns the deliveries that it must then load again. `record` must be whole. Throws
// Error, before anything is changed, if they cannot be loaded again.
std::vector<PastDelivery*> plan_room(const Feed& feed, std::size_t database,
                                     const TaskEntry& session,
                                     std::span<PastDelivery* const> chosen, DeliveryRecord& record,
                                     ManifestBlock& block);

}  // namespace millrace
