#include "orchestrator/workflow/likely_mistakes.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/workflow/builtin_names.h"

namespace millrace {

std::vector<std::string> inspect_script(const std::string& script, Scope& scope) {
  std::vector<std::string> warnings;
  for (std::size_t at = 0; (at = script.find('$', at)) != std::string::npos;) {
    const std::size_t start = std::min(script.find_first_not_of("${", at), script.size());
    const std::string_view lead = std::string_view(script).substr(at, start - at);
    for (at = start; at < script.size() &&
                     (is_letter(script[at]) || is_digit(script[at]) || script[at] == '_');)
      ++at;
    const std::string name = script.substr(start, at - start);
    const bool is_its_own = script.find(name + "=") != std::string::npos ||
                            script.find("for " + name + " ") != std::string::npos;
    if (name.empty() || is_its_own) continue;
    if (name.starts_with("MILLRACE_PASS_")) {
      scope.find("$pass." + name.substr(14));
    } else if (is_session_parameter(name) && name != lower(name) && lead != "$$") {
      if (std::getenv(name.c_str()) == nullptr) scope.find("$" + name);
    } else if (lead == "$$" && scope.find("$$" + name)) {
      warnings.push_back(
          fmt::format("in `shell`, $${} is the process id and then '{}'; write \"${}\"", name, name,
                      environment_name(name)));
    }
  }
  return warnings;
}

void check_status_spelling(const std::string& condition) {
  const std::string folded = lower(condition);
  if (folded.find("status") == std::string::npos) return;
  for (const std::string_view word : kStatusWords) {
    const std::size_t at = folded.find("'" + lower(word) + "'");
    if (at == std::string::npos || condition.substr(at + 1, word.size()) == word) continue;
    throw Error(fmt::format("a status never equals {}; write {} without quotes",
                            condition.substr(at, word.size() + 2), word));
  }
}

void check_environment_name(const std::string& name) {
  const std::string plain = plain_name(name);
  const bool is_pass_field = std::ranges::any_of(kPassFields, [&](const TypedName& field) {
    return plain == fmt::format("pass_{}", field.name);
  });
  if (is_pass_field || plain == "home" || plain == "run" || plain == "workflow" ||
      plain == "task" || plain == "socket") {
    throw Error(fmt::format("commands get {} from Millrace itself; give '{}' another name",
                            environment_name(name), name));
  }
}

}  // namespace millrace
