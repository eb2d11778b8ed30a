// The two ways in which documents become rows. Each plan borrows its arguments.
#pragma once

#include <memory>

#include "tasks/readers/document_parser.h"
#include "tasks/readers/layout/growth.h"
#include "tasks/readers/reader.h"

namespace millrace {

class Mapping;
struct LayoutFile;

// What decides automatic tables, besides the data.
struct LayoutSettings {
  Drift drift = Drift::evolve;
  std::shared_ptr<const LayoutFile> file;
};

std::unique_ptr<RowSource> mapped_source(const ParserSettings& parser, const Mapping& mapping);

// Follows the layout that `catalogue` has now.
std::unique_ptr<RowSource> automatic_source(const ParserSettings& parser,
                                            const LayoutSettings& settings, Catalogue& catalogue);

}  // namespace millrace
