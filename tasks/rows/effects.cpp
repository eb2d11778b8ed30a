#include "tasks/rows/effects.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "tasks/rows/step_counts_json.h"

namespace millrace {

void Effects::add(const Effects& later) {
  steps.add(later.steps);
  for (const auto& [name, value] : later.variables) variables[name] = value;
  for (const auto& [table, edition] : later.without_lineage) without_lineage[table] = edition;
}

std::string Effects::to_json() const {
  if (steps.entries().empty() && variables.empty() && plain.hash.empty() && without_lineage.empty())
    return "";
  boost::json::object values;
  for (const auto& [name, value] : variables)
    values[name] = value ? boost::json::value(*value) : boost::json::value();
  boost::json::object all;
  if (!plain.hash.empty()) all = {{"plain_hash", plain.hash}, {"plain_size", plain.size}};
  all["steps"] = object_of(steps);
  all["variables"] = std::move(values);
  boost::json::object tables;
  for (const auto& [table, edition] : without_lineage) tables[table] = edition;
  if (!tables.empty()) all["without_lineage"] = std::move(tables);
  return boost::json::serialize(all);
}

Effects Effects::from_json(std::string_view json) {
  if (json.empty()) return {};
  const boost::json::value parsed = boost::json::parse(json);
  Effects effects{counts_of(parsed.at("steps"))};
  if (const boost::json::value* hash = parsed.as_object().if_contains("plain_hash")) {
    effects.plain = {std::string(hash->as_string()),
                     parsed.at("plain_size").to_number<std::uint64_t>()};
  }
  for (const auto& variable : parsed.at("variables").as_object()) {
    std::optional<std::string>& value = effects.variables[variable.key()];
    if (!variable.value().is_null()) value = std::string(variable.value().as_string());
  }
  if (const boost::json::value* tables = parsed.as_object().if_contains("without_lineage")) {
    for (const auto& table : tables->as_object())
      effects.without_lineage[table.key()] = std::string(table.value().as_string());
  }
  return effects;
}

}  // namespace millrace
