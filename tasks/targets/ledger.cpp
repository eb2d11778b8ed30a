#include "tasks/targets/ledger.h"

#include <algorithm>
#include <array>

namespace millrace {
namespace {

constexpr std::array<std::string_view, 4> kStatusWords{"loaded", "incomplete", "replaced",
                                                       "unloaded"};

}  // namespace

std::string_view word_for(Load::Status status) {
  return kStatusWords.at(static_cast<std::size_t>(status));
}

Load::Status load_status_from(std::string_view word) {
  const auto* found = std::ranges::find(kStatusWords, word);
  return static_cast<Load::Status>(found != kStatusWords.end() ? found - kStatusWords.begin() : 0);
}

}  // namespace millrace
