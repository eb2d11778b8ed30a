#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tasks/core/log.h"

namespace millrace {

// The values that ${name} can stand for in a workflow's settings.
class Parameters {
 public:
  void set(const std::string& name, std::string value) { values_[name] = std::move(value); }
  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> names() const;

  // Replaces each ${name} and ${env.NAME}; $${ gives a plain ${. Values are not searched again.
  // Throws Error for a name that has no value.
  std::string substitute(std::string_view text);

  // The environment's values that have been used.
  const Secrets& secrets() const { return secrets_; }

 private:
  std::string value_of(const std::string& name);

  std::map<std::string, std::string> values_;
  Secrets secrets_;
};

}  // namespace millrace
