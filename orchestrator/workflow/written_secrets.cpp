#include "orchestrator/workflow/written_secrets.h"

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

bool is_secret_name(const std::string& name) {
  return has_written_secret(name + ": x");
}

void hide_if_named_secret(const std::string& name, const std::string& value, Secrets& secrets) {
  constexpr std::size_t kShortestPassword = 4;
  if (value.size() >= kShortestPassword && is_secret_name(name))
    secrets.add(value, "(" + name + ")");
}

void hide_secret_variables(const SettingNode& node, Secrets& secrets) {
  for (const SettingNode& child : node.children) {
    // A value that comes from elsewhere is hidden there.
    if (node.key == "env" && !child.text.starts_with('$'))
      hide_if_named_secret(child.key, child.text, secrets);
    hide_secret_variables(child, secrets);
  }
}

std::vector<std::string> secret_settings(const SettingNode& root) {
  std::vector<std::string> texts;
  std::vector<std::pair<const SettingNode*, bool>> open{{&root, false}};
  while (!open.empty()) {
    const auto [node, is_below_secret] = open.back();
    open.pop_back();
    const bool is_secret = is_below_secret || node->key == "auth" ||
                           (node->find("steps") != nullptr && masks_with_hidden_key(*node)) ||
                           is_secret_name(node->key);
    for (const SettingNode& child : node->children) open.emplace_back(&child, is_secret);
    if (node->text.find('$') == std::string::npos) continue;
    // A masking key that was kept beside the masked values would undo the masking.
    const bool masks = lower(node->text).find("hmac_sha256") != std::string::npos;
    if (is_secret || masks) texts.push_back(node->text);
    for (const std::string_view part : secrets_in(node->text)) texts.emplace_back(part);
  }
  return texts;
}

// In each pattern, what follows the group is the secret.
std::string without_inline_secrets(std::string text) {
  static const RE2 kInUrl(R"re((//[^/:@\s]*:)(?:[^$\s]|\$[^${\s])\S*@)re", RE2::Latin1);
  static const RE2 kAssigned(
      R"re((?i)((?:pas+w\w*|pwd|secret\w*|token|[?&][\w-]*(?:key|sig|signature|credential))=)[^$\s&;"'{*][^\s&;"']*)re",
      RE2::Latin1);
  static const RE2 kCurlUser(
      R"re(((?:[\s"'\[]-u|--user)["']?[ =,]+["']?[^\s:]+:)[^$\s"'][^\s"']*)re", RE2::Latin1);
  static const RE2 kOption(
      R"re((?i)(--[\w-]*(?:pas+w\w*|passphrase|secret|token|api-?key)["']?[ ,]+)(?:"[^$"][^"]*"|'[^$'][^']*'|[^$\s"'][^\s,\]]*))re",
      RE2::Latin1);
  static const RE2 kInSql(R"re((?i)(\b(?:password|identified by) +)'[^'\n]*')re", RE2::Latin1);
  static const RE2 kMaskingKey(
      R"re((?i)(hmac_sha256\s*\((?:[^(),]|\([^()]*\))*,\s*)'+[^$'](?:[^']|'')*'+)re", RE2::Latin1);
  const std::string rewrite = "\\1" + std::string(kStars);
  RE2::GlobalReplace(&text, kInUrl, rewrite + "@");
  for (const RE2* pattern : {&kAssigned, &kCurlUser, &kOption, &kInSql, &kMaskingKey})
    RE2::GlobalReplace(&text, *pattern, rewrite);
  return text;
}

}  // namespace millrace
