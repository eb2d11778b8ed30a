// Growth for a series of deliveries that only add to an automatic layout.
#pragma once

#include <memory>

#include "tasks/readers/document_sources.h"

namespace millrace {

// Starts from what `catalogue` has now, to which the layout file must have been applied. Borrows
// its arguments.
std::unique_ptr<LayoutExtension> make_layout_extension(const ParserSettings& parser,
                                                       const LayoutSettings& settings,
                                                       Catalogue& catalogue);

}  // namespace millrace
