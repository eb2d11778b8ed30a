#include "orchestrator/cli/read_arguments.h"

#include "tasks/session/sources/read_documents.h"
#include "tasks/settings/column_settings.h"
#include "tasks/system/paths.h"

namespace millrace {

ParserSettings parser_settings(const ReadArguments& arguments) {
  ParserSettings parser{.members = arguments.members};
  if (!arguments.encoding.empty()) {
    check_encoding(arguments.encoding);
    parser.encoding = arguments.encoding;
  }
  std::vector<std::string> schemas;
  for (const std::string& path : arguments.schemas) schemas.push_back(real_path(path));
  if (!schemas.empty()) parser.schema = std::make_shared<Schema>(schemas);
  if (!arguments.root.empty()) parser.record_name = arguments.root;
  if (!arguments.dtd.empty()) parser.dtd = std::make_shared<Dtd>(real_path(arguments.dtd));
  parser.has_one_root = !arguments.root.empty();
  if (arguments.max_expansion > 0) parser.max_expansion = arguments.max_expansion;
  if (!arguments.delimiter.empty()) parser.csv.delimiter = delimiter_from(arguments.delimiter);
  parser.csv.skipped_lines = arguments.header_line - 1;
  return parser;
}

}  // namespace millrace
