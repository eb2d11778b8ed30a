#include "orchestrator/workflow/parameters.h"

#include <fmt/core.h>

#include <cstdlib>

#include "tasks/core/error.h"
#include "tasks/core/text.h"

namespace millrace {

std::vector<std::string> Parameters::names() const {
  std::vector<std::string> result;
  for (const auto& entry : values_) result.push_back(entry.first);
  return result;
}

std::string Parameters::substitute(std::string_view text) {
  std::string result;
  for (std::size_t open = 0; (open = text.find("${")) != std::string_view::npos;) {
    if (open > 0 && text[open - 1] == '$') {
      result.append(text.substr(0, open)).append("{");
      text.remove_prefix(open + 2);
      continue;
    }
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos) throw Error("${ is not closed; write $${ for a plain one");
    result.append(text.substr(0, open));
    result.append(value_of(std::string(text.substr(open + 2, close - open - 2))));
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

std::string Parameters::value_of(const std::string& name) {
  if (name.starts_with("env.")) {
    const char* value = std::getenv(&name[4]);
    if (value == nullptr) {
      throw Error(fmt::format("the environment variable {} is not set", name.substr(4)));
    }
    secrets_.add(value, "${" + name + "}");
    return value;
  }
  const auto found = values_.find(name);
  if (found != values_.end()) return found->second;
  throw Error(
      fmt::format("there is no parameter {}; {}", in_quotes(name),
                  values_.empty() ? "declare it under `parameters`" : suggestion(name, names())));
}

}  // namespace millrace
