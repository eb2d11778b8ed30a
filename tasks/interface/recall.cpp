#include "tasks/interface/recall.h"

#include "tasks/system/hash.h"

namespace millrace {

// An id only has to differ among the deliveries of one name.
std::string delivery_id(const std::string& pass, const std::string& name, const std::string& hash) {
  constexpr std::size_t kDigits = 15;
  std::string arrival;
  arrival.reserve(pass.size() + name.size() + hash.size());
  return content_hash(arrival.append(pass).append(name).append(hash)).substr(0, kDigits);
}

}  // namespace millrace
