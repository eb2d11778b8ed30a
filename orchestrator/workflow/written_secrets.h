// Finds the passwords and tokens that a workflow's own text has, and keeps them out of sight.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tasks/settings/yaml.h"
#include "tasks/system/secrets.h"

namespace millrace {

inline constexpr std::string_view kStars = "********";

// True for text such as "password=x", or a URL that has one.
bool has_written_secret(std::string_view text);
// True for the name of a setting or a parameter, such as db_password, whose value is a secret.
bool is_secret_name(const std::string& name);
// The secret settings, and the secret parts of others, that a parameter may go into.
std::vector<std::string> secret_settings(const SettingNode& root);

// A command may print a password that it was given, and a database's error may quote one. This has
// `secrets` show such a value as "(name)".
void hide_if_named_secret(const std::string& name, const std::string& value, Secrets& secrets);
// The same for those that are written out in an `env`, `run` or `shell` at or below `node`.
void hide_secrets_of_commands(const SettingNode& node, Secrets& secrets);

// `message` with a star for each byte of the secrets that the YAML `source` marks by their names.
std::string without_secrets(std::string message, std::string_view source);
// Any text with kStars for the secrets that URLs, scripts and SQL show by their form.
std::string without_inline_secrets(std::string text);

}  // namespace millrace
