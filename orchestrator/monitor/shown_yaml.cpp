// A message quotes one line, so without_secrets() goes by what a line looks like. A whole file
// needs more, since a secret may be short, lie below its name, or be the default of a parameter.
#include "orchestrator/monitor/shown_yaml.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "orchestrator/runner/given_values.h"
#include "orchestrator/workflow/written_secrets.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// True for a value that only says where the secret is. Any other $$word may be a password.
bool is_reference(const std::string& text, const Definitions& definitions) {
  static const RE2 kReference(
      R"re((?i)(?:bearer |basic )?(?:\$\{[^}]*\}|\$\$(\w+))|\$\{env\.\w+\}/.*)re");
  std::string name;
  return RE2::FullMatch(text, kReference, &name) &&
         (name.empty() || definitions.parameter(name) != nullptr ||
          definitions.variable(name) != nullptr);
}

// Finds the values that are secret by their place in the file.
class SecretValues {
 public:
  SecretValues(std::string_view text, const SettingNode& root, const Workflow& workflow)
      : text_(text),
        definitions_(workflow.definitions),
        secret_names_(names_that_may_be_secret(workflow)) {
    for (std::size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos;)
      line_starts_.push_back(++at);
    visit(root, false);
  }

  std::string text_with_stars() const {
    std::string result;
    std::size_t done = 0;
    for (const auto& [start, value] : secrets_) {
      const std::string_view written = as_written(start, value);
      result.append(text_.substr(done, start - done)).append(kStars);
      result.append(static_cast<std::size_t>(std::ranges::count(written, '\n')), '\n');
      done = start + written.size();
    }
    return result.append(text_.substr(done));
  }

  // A copy may stand anywhere else, such as in a script.
  std::string without_copies(std::string text) const {
    for (const auto& [start, value] : secrets_) {
      if (value.size() >= kStars.size())
        RE2::GlobalReplace(&text, RE2(RE2::QuoteMeta(value), RE2::Latin1), std::string(kStars));
    }
    return text;
  }

 private:
  bool holds_secret(const SettingNode& map, const std::string& key, bool is_profile) const {
    static const RE2 kSecretName(R"re((?i)secret|passphrase|credential|(?:^|[-_])key$)re");
    const bool has_values = is_profile || map.key == "parameters" || map.key == "variables";
    if (is_secret_name(key)) return true;
    if (map.key == "auth") return key != "type";
    if (map.key == "headers") return lower(key) != "accept" && lower(key) != "content-type";
    if (has_values && secret_names_.contains(plain_name(key))) return true;
    return (has_values || map.key == "env") && RE2::PartialMatch(key, kSecretName);
  }

  // An alias has the position of its anchor, so a secret is hidden where it is really written.
  void visit(const SettingNode& node, bool is_secret, bool is_profile = false) {
    starts_.insert({offset_of(node.at), offset_of(node.key_at)});
    if (is_secret && !node.text.empty() && !is_reference(node.text, definitions_))
      secrets_[offset_of(node.at)] = node.text;
    for (const SettingNode& child : node.children) {
      // A column may be called "token", and its path and type are no secret.
      visit(child,
            is_secret || (node.key != "columns" && holds_secret(node, child.key, is_profile)),
            node.key == "profiles");
    }
  }

  std::size_t offset_of(Position at) const {
    if (at.line < 1 || at.line > std::ssize(line_starts_)) return text_.size();
    return std::min(text_.size(), line_starts_[static_cast<std::size_t>(at.line - 1)] +
                                      static_cast<std::size_t>(at.column - 1));
  }

  // A value with escapes, an anchor or several lines is taken to reach up to whatever follows it.
  std::string_view as_written(std::size_t start, const std::string& value) const {
    const auto next = starts_.upper_bound(start);
    const std::string_view rest =
        text_.substr(start, (next != starts_.end() ? *next : text_.size()) - start);
    for (const std::string& spelling : {'"' + value + '"', "'" + value + "'", value}) {
      if (rest.starts_with(spelling)) return rest.substr(0, spelling.size());
    }
    return rest.substr(0, rest.find_last_not_of(" \t\r\n-,]}") + 1);
  }

  std::string_view text_;
  const Definitions& definitions_;
  std::set<std::string> secret_names_;
  std::vector<std::size_t> line_starts_{0};
  std::set<std::size_t> starts_;                // of every key and value
  std::map<std::size_t, std::string> secrets_;  // by where they start
};

}  // namespace

std::string shown_yaml(const std::string& text, const SettingNode& root, const Workflow& workflow) {
  // The parser does not count this mark as a column.
  const std::string_view source =
      std::string_view(text).substr(text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
  const SecretValues values(source, root, workflow);
  const std::string shown = without_inline_secrets(values.without_copies(values.text_with_stars()));
  // In a valid file, a parameter's name is just that, and without_secrets() need not fear it.
  static const RE2 kParameter(R"re(\$\$\w+|\$\{[^}]*\})re", RE2::Latin1);
  std::vector<std::string> lines;
  for (const std::string_view line : split(shown, '\n')) {
    std::string literal(line);
    RE2::GlobalReplace(&literal, kParameter, "\n");
    lines.push_back(without_secrets(std::string(line), literal));
  }
  return join(lines, "\n");
}

}  // namespace millrace
