#include "orchestrator/staging/stores/store.h"

#include <fmt/core.h>

#include <random>

#include "tasks/core/delivery.h"

namespace millrace {

std::optional<std::string> Store::read(const std::string& place) {
  std::string bytes;
  try {
    if (!fetch(
            place, [&](std::string_view more) { bytes += more; }, StopFlag()))
      return std::nullopt;
  } catch (const DeliveryChanged&) {
    return read(place);
  }
  return bytes;
}

std::string unique_word() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace millrace
