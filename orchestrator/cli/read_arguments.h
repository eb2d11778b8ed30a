#pragma once

#include "orchestrator/cli/commands.h"
#include "tasks/readers/document_parser.h"

namespace millrace {

// Throws Error for an unknown encoding or a schema or DTD that cannot be used.
ParserSettings parser_settings(const ReadArguments& arguments);

}  // namespace millrace
