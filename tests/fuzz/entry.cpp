// libFuzzer's entry. MILLRACE_FUZZ names the target.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const kName = std::getenv("MILLRACE_FUZZ");
  static const auto kTarget = millrace::testing::fuzz_targets().at(kName != nullptr ? kName : "");
  kTarget(std::string(bytes, bytes + size));
  return 0;
}
