#include "orchestrator/cli/read_arguments.h"

#include "tasks/core/paths.h"
#include "tasks/session/read_documents.h"

namespace millrace {

ParserSettings parser_settings(const ReadArguments& arguments) {
  ParserSettings parser{.members = arguments.members};
  if (!arguments.encoding.empty()) {
    check_encoding(arguments.encoding);
    parser.encoding = arguments.encoding;
  }
  if (!arguments.schema.empty())
    parser.schema = std::make_shared<Schema>(real_path(arguments.schema));
  if (!arguments.root.empty()) parser.json_root = arguments.root;
  if (arguments.max_expansion > 0) parser.max_expansion = arguments.max_expansion;
  return parser;
}

}  // namespace millrace
