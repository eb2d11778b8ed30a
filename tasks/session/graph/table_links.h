#pragma once

#include "tasks/session/graph/wiring.h"

namespace millrace {

// Fills the wiring's tables: their keys, and which is whose child now that steps lie between the
// reader and them. Throws SettingError rather than let a child lose its parent unasked.
void add_tables(Wiring& wiring);

}  // namespace millrace
