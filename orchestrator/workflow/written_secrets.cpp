#include "orchestrator/workflow/written_secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// The secrets that are written out in a line: by their setting's name, even misspelt, in a URL,
// or in a connection string.
std::vector<std::string_view> secrets_in(std::string_view line) {
  static const RE2 kNamed(
      R"re((?i)(?:(?:pas+w\w*|pwd|\b(?:\w*_|ssh)pass|secret|token|cookie|authorization|api[-_]?key|api_key\b.*\bkey))re"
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

// The secrets that URLs, scripts and SQL show by their form. Each pattern's second group is the
// secret, and the others are what stands before and after it.
std::array<const RE2*, 6> inline_patterns() {
  static const RE2 kInUrl(R"re((//[^/:@\s]*:)((?:[^$\s]|\$[^${\s])\S*)(@))re", RE2::Latin1);
  static const RE2 kAssigned(
      R"re((?i)((?:pas+w\w*|pwd|secret\w*|token|[?&][\w-]*(?:key|sig|signature|credential))=)([^$\s&;"'{*][^\s&;"']*)())re",
      RE2::Latin1);
  static const RE2 kCurlUser(
      R"re(((?:[\s"'\[]-u|--user)["']?[ =,]+["']?[^\s:]+:)([^$\s"'][^\s"']*)())re", RE2::Latin1);
  static const RE2 kOption(
      R"re((?i)(--[\w-]*(?:pas+w\w*|passphrase|secret|token|api-?key)["']?[ ,]+)("[^$"][^"]*"|'[^$'][^']*'|[^$\s"'][^\s,\]]*)())re",
      RE2::Latin1);
  static const RE2 kInSql(R"re((?i)(\b(?:password|identified by) +)('[^'\n]*')())re", RE2::Latin1);
  static const RE2 kMaskingKey(
      R"re((?i)(hmac_sha256\s*\((?:[^(),]|\([^()]*\))*,\s*)('+[^$'](?:[^']|'')*'+)())re",
      RE2::Latin1);
  return {&kInUrl, &kAssigned, &kCurlUser, &kOption, &kInSql, &kMaskingKey};
}

// A shorter text would be found in too many messages, and protects little.
constexpr std::size_t kShortestPassword = 4;

// Hides each part of `value` that is written out. What a name brings is hidden where it is looked
// up.
void hide_written_parts(std::string value, const std::string& placeholder, Secrets& secrets) {
  static const RE2 kReference(R"re(\$\{[^}]*\}|\$\$\w+)re", RE2::Latin1);
  RE2::GlobalReplace(&value, kReference, "\n");
  for (const std::string_view part : split(value, '\n')) {
    if (part.size() >= kShortestPassword) secrets.add(std::string(part), placeholder);
  }
}

void hide_inline_secrets(const std::string& text, Secrets& secrets) {
  for (const RE2* pattern : inline_patterns()) {
    re2::StringPiece rest(text);
    for (std::string secret; RE2::FindAndConsume(&rest, *pattern, nullptr, &secret);) {
      // A shell takes the quotes away before it shows the word.
      std::erase_if(secret, [](char c) { return c == '"' || c == '\''; });
      hide_written_parts(secret, "(secret)", secrets);
    }
  }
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
  if (value.size() >= kShortestPassword && is_secret_name(name))
    secrets.add(value, "(" + name + ")");
}

void hide_secrets_of_commands(const SettingNode& node, Secrets& secrets) {
  std::string words = node.text;
  for (const SettingNode& child : node.children) {
    if (node.key == "env" && is_secret_name(child.key))
      hide_written_parts(child.text, "(" + child.key + ")", secrets);
    words += " " + child.text;
    hide_secrets_of_commands(child, secrets);
  }
  if (node.key == "env" || node.key == "run" || node.key == "shell")
    hide_inline_secrets(words, secrets);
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

std::string without_inline_secrets(std::string text) {
  const std::string rewrite = "\\1" + std::string(kStars) + "\\3";
  for (const RE2* pattern : inline_patterns()) RE2::GlobalReplace(&text, *pattern, rewrite);
  return text;
}

}  // namespace millrace
