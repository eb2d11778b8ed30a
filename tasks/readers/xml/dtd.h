#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// The entities of a DTD that the user has named. Its other declarations are not used, so it changes
// nothing in a document that would load without it. Any number of threads may use one.
class Dtd {
 public:
  // An entity's replacement text, or nothing if that lies in another file.
  using Entity = std::optional<std::string>;

  // Reads this file and no other. Throws Error if it is not a DTD.
  explicit Dtd(std::string path);

  const std::string& path() const { return path_; }
  // Null if the DTD does not declare it.
  const Entity* find(std::string_view name) const;
  // Says that the DTD names further files. Empty if it does not.
  const std::string& unread_parts() const { return unread_parts_; }

 private:
  class Reading;

  std::string path_;
  std::map<std::string, Entity, std::less<>> entities_;
  std::string unread_parts_;
};

}  // namespace millrace
