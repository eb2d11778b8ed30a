#include "orchestrator/state/records.h"

#include <algorithm>
#include <array>

namespace millrace {
namespace {

constexpr std::array<std::string_view, 5> kWords{"running", "succeeded", "failed", "stopped",
                                                 "interrupted"};

}  // namespace

std::string_view word_for(Status status) {
  return kWords.at(static_cast<std::size_t>(status));
}

Status status_from(std::string_view word) {
  const auto* found = std::ranges::find(kWords, word);
  return found != kWords.end() ? static_cast<Status>(found - kWords.begin()) : Status::failed;
}

}  // namespace millrace
