// The steps by which automatic tables come to fit one delivery.
#pragma once

#include "tasks/readers/document_sources.h"

namespace millrace {

// Applies the layout file, if there is one, surveys the whole delivery, and grows the layout, so
// that it changes once however late the news comes. Throws as RowSource::grow() does.
Growth grow_to_fit(Content& content, const ParserSettings& parser, const LayoutSettings& settings,
                   Catalogue& catalogue);

// Notes that the keys of objects may be folded below the JSON roots that follow the `known` nodes.
void note_new_roots(const Layout& grown, int known, Catalogue& catalogue);

}  // namespace millrace
