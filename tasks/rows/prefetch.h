#pragma once

#include <cstddef>

namespace millrace {

inline constexpr std::size_t kCacheLineBytes = 64;

// Has the processor start to fetch the memory at `place`, which need not be valid.
inline void prefetch_memory(const void* place) {
  __builtin_prefetch(place);
  // Without this, g++ takes a function that only prefetches to do nothing, and drops its calls.
  asm volatile("");
}

}  // namespace millrace
