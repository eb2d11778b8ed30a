#pragma once

#include <memory>

#include "tasks/readers/document_sources.h"
#include "tasks/session/read_step.h"

namespace millrace {

// The step of `millrace load`: no mapping, and each document's extension gives its format.
std::unique_ptr<Step> make_read_anything(ParserSettings parser, LayoutSettings layout);

}  // namespace millrace
