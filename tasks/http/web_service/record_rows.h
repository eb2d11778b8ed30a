#pragma once

#include "tasks/http/web_service/call_settings.h"

namespace millrace {

// Adds the step's fields for one record to `rows`: one row, or one for each item of `each`. Throws
// Error if a value does not fit its field.
void add_record_rows(const CallSettings& settings, const ReplyTree& tree, const Element& record,
                     RowBatch& rows);

}  // namespace millrace
