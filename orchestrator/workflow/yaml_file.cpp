#include "orchestrator/workflow/yaml_file.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// The secrets that are written out in a line: by their setting's name, even misspelt, in a URL,
// or in a connection string.
std::vector<std::string_view> secrets_in(std::string_view line) {
  static const RE2 kNamed(
      R"re((?i)(?:(?:pas+w\w*|pwd|\b\w*_pass|secret|token|cookie|authorization|api[-_]?key|api_key\b.*\bkey))re"
      R"re(["']?\s*[:=]\s*|bearer +)("[^"]*"|'[^']*'|\$\{[^}]*\}|(?:[^,}\r]|,[^\s:]*[^\s:}]\b)+))re",
      RE2::Latin1);
  static const RE2 kInUrl(R"re(//[^/:@\s]*:([^@\s]+)@)re", RE2::Latin1);
  static const RE2 kInConnectionString(
      R"re((?i)(?:odbc:|;)[\w ]*(?:pwd|pass|token|secret|key|credential)[\w ]*=)re"
      R"re((\s*\{(?:[^}]|\}\})*\}?|[^;]+(?:;[^;=]+$|;[^;=]+;)?))re",
      RE2::Latin1);
  std::vector<std::string_view> secrets;
  for (const RE2* pattern : {&kInConnectionString, &kNamed, &kInUrl}) {
    re2::StringPiece rest(line.data(), line.size());
    for (re2::StringPiece value; RE2::FindAndConsume(&rest, *pattern, &value);) {
      if (value.find("${env.") == re2::StringPiece::npos)
        secrets.emplace_back(value.data(), value.size());
    }
  }
  return secrets;
}

// A secret, and the parts of it that a message would quote because they look like parameters.
std::vector<std::string_view> quotable_parts(std::string_view secret) {
  static const RE2 kName(R"re(\$\$(\w+)|[^"']\$\{([^}]+))re", RE2::Latin1);
  std::vector<std::string_view> parts{secret};
  re2::StringPiece rest(secret.data(), secret.size());
  for (re2::StringPiece plain, braced; RE2::FindAndConsume(&rest, kName, &plain, &braced);) {
    const re2::StringPiece name = plain.empty() ? braced : plain;
    parts.emplace_back(name.data(), name.size());
  }
  return parts;
}

// True if a key for masking comes by a field or a variable, so that any parameter may be that key.
bool masks_with_hidden_key(const SettingNode& node) {
  static const RE2 kPlainCall(R"re(hmac_sha256\s*\(\s*\w+\s*,\s*\$\$\w+\s*\))re");
  std::string text = lower(node.text);
  RE2::GlobalReplace(&text, kPlainCall, "");
  return text.find("hmac_sha256") != std::string::npos ||
         std::ranges::any_of(node.children, masks_with_hidden_key);
}

}  // namespace

// Stars take their place, so that no column moves.
std::string without_secrets(std::string message, std::string_view source) {
  for (const std::string_view line : split(source, '\n')) {
    for (const std::string_view secret : secrets_in(line)) {
      for (const std::string_view part : quotable_parts(secret)) {
        for (std::size_t at = 0;
             part.size() > 3 && (at = message.find(part, at)) != std::string::npos;
             at += part.size())
          message.replace(at, part.size(), part.size(), '*');
      }
    }
  }
  return message;
}

bool has_written_secret(std::string_view text) {
  return !secrets_in(text).empty();
}

std::vector<std::string> secret_settings(const SettingNode& root) {
  std::vector<std::string> texts;
  std::vector<std::pair<const SettingNode*, bool>> open{{&root, false}};
  while (!open.empty()) {
    const auto [node, is_below_secret] = open.back();
    open.pop_back();
    const bool is_secret = is_below_secret || node->key == "auth" ||
                           (node->find("steps") != nullptr && masks_with_hidden_key(*node)) ||
                           has_written_secret(node->key + ": x");
    for (const SettingNode& child : node->children) open.emplace_back(&child, is_secret);
    if (node->text.find('$') == std::string::npos) continue;
    // A masking key that was kept beside the masked values would undo the masking.
    const bool masks = lower(node->text).find("hmac_sha256") != std::string::npos;
    if (is_secret || masks) texts.push_back(node->text);
    for (const std::string_view part : secrets_in(node->text)) texts.emplace_back(part);
  }
  return texts;
}

std::string render_diagnostics(const std::string& file, std::string_view text,
                               std::vector<Diagnostic> diagnostics) {
  std::ranges::stable_sort(diagnostics, {}, [](const Diagnostic& diagnostic) {
    return std::pair(diagnostic.at.line, diagnostic.at.column);
  });
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  const std::vector<std::string_view> lines = split(text, '\n');
  std::vector<std::string> rendered;
  for (const auto& [at, message] : diagnostics) {
    std::string entry = fmt::format("{}:{}:{}: error: {}", file, at.line, at.column, message);
    if (at.line >= 1 && at.line <= std::ssize(lines)) {
      const std::string_view source = lines[static_cast<std::size_t>(at.line - 1)];
      const std::string masked = without_secrets(std::string(source), source);
      entry = without_secrets(entry, source);
      std::string_view line = masked;
      if (line.ends_with('\r')) line.remove_suffix(1);
      const std::string before = printable(line.substr(0, static_cast<std::size_t>(at.column - 1)));
      const std::int64_t width = count_characters(before);
      entry += fmt::format("\n{:5} | {}\n      | {:{}}^", at.line, printable(line), "", width);
    }
    if (rendered.empty() || rendered.back() != entry) rendered.push_back(std::move(entry));
  }
  return join(rendered, "\n");
}

}  // namespace millrace
