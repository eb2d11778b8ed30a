#include "tasks/http/replies/element.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "tasks/system/text.h"

namespace millrace {

const Element* Element::child(std::string_view child_name) const {
  const auto found = std::ranges::find(children, child_name, &Element::name);
  return found != children.end() ? &*found : nullptr;
}

std::size_t Element::digest() const {
  std::size_t hash = std::hash<std::string>()(name);
  boost::hash_combine(hash, std::hash<std::string>()(text));
  boost::hash_combine(hash, type);
  for (const Element& each : children) boost::hash_combine(hash, each.digest());
  return hash;
}

std::optional<bool> truth_of(std::string_view text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "y" || word == "1") return true;
  if (word == "false" || word == "no" || word == "n" || word == "0") return false;
  return std::nullopt;
}

}  // namespace millrace
