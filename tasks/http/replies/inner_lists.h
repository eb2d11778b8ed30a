#pragma once

#include <optional>
#include <vector>

#include "tasks/http/replies/envelope.h"
#include "tasks/http/replies/paging_settings.h"

namespace millrace {

// The paths, from the record, to the lists in it of which the service says that they have more
// items, as in {"lines": {"data": [...], "has_more": true}}. It obeys `paging: none` and `ignore`.
std::vector<Envelope::Place> shortened_lists_in(const Element& record,
                                                const std::optional<PagingSettings>& paging);

}  // namespace millrace
