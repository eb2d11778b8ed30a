#pragma once

#include <functional>

#include "tasks/readers/events.h"

namespace millrace {

// Runs `parse` on a thread of its own, and gives `events` what it reports on this one, so that one
// large document keeps two cores busy. The parser must have a locator, and its names must stay
// valid until this returns. What `parse` throws outranks a BadData from `events`.
void relay_events(const std::function<void(DocumentEvents&)>& parse, DocumentEvents& events);

}  // namespace millrace
