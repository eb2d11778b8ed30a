// Descriptions of the workflow file, made from the same declarations that read it.
#pragma once

#include <string>

namespace millrace {

// A JSON Schema (draft 7), for editors.
std::string workflow_json_schema();

// The page docs/settings.md.
std::string workflow_reference_page();

}  // namespace millrace
