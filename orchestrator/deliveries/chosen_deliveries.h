#pragma once

#include <set>
#include <string>
#include <vector>

#include "orchestrator/deliveries/delivery_record.h"
#include "orchestrator/deliveries/file_choice.h"

namespace millrace {

struct ChosenDeliveries {
  // Those of `record`, in their order. Each has been located if it is to be replayed.
  std::vector<PastDelivery*> deliveries;
  DeliveryRecord record;  // of the names that the choice can mean
};

// Throws Error if a name is not known, or a run's number could mean several.
ChosenDeliveries choose_deliveries(const Feed& feed, const FileChoice& choice);

}  // namespace millrace
