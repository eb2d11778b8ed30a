#pragma once

#include <string>
#include <vector>

#include "tasks/settings/yaml.h"

namespace millrace {

// `message` with stars for the passwords and tokens that are written out in the YAML `source`.
std::string without_secrets(std::string message, std::string_view source);

// Each diagnostic as "file:line:column: error: ...", with its line of `text` and a caret.
std::string render_diagnostics(const std::string& file, std::string_view text,
                               std::vector<Diagnostic> diagnostics);

// True for text such as "password=x", or a URL that has one.
bool has_written_secret(std::string_view text);
// The secret settings, and the secret parts of others, that a parameter may go into.
std::vector<std::string> secret_settings(const SettingNode& root);

}  // namespace millrace
