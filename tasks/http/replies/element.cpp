#include "tasks/http/replies/element.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace millrace {

const Element* Element::child(std::string_view child_name) const {
  const auto found = std::ranges::find(children, child_name, &Element::name);
  return found != children.end() ? &*found : nullptr;
}

std::size_t Element::digest() const {
  std::size_t hash = std::hash<std::string>()(name);
  boost::hash_combine(hash, std::hash<std::string>()(text));
  for (const Element& each : children) boost::hash_combine(hash, each.digest());
  return hash;
}

}  // namespace millrace
