#pragma once

#include <simde/x86/sse2.h>

#include <cstddef>
#include <cstdint>

namespace millrace {

// Sixteen bytes that are compared at once. SIMDe makes these calls SSE2 on x86, and NEON on ARM.
class ByteBlock {
 public:
  static constexpr std::size_t kSize = 16;

  // So many bytes must follow `at`.
  static ByteBlock load(const char* at) { return ByteBlock(simde_mm_loadu_si128(at)); }
  static ByteBlock filled_with(char byte) {
    return ByteBlock(simde_mm_set1_epi8(static_cast<std::int8_t>(byte)));
  }

  // Each marks the bytes for which it holds. Bytes count as unsigned.
  ByteBlock equal(ByteBlock other) const {
    return ByteBlock(simde_mm_cmpeq_epi8(bytes_, other.bytes_));
  }
  ByteBlock at_most(ByteBlock other) const {
    return equal(ByteBlock(simde_mm_min_epu8(bytes_, other.bytes_)));
  }

  // These three are for marks. In bits(), the lowest stands for the first byte.
  ByteBlock operator|(ByteBlock other) const {
    return ByteBlock(simde_mm_or_si128(bytes_, other.bytes_));
  }
  ByteBlock without(ByteBlock other) const {
    return ByteBlock(simde_mm_andnot_si128(other.bytes_, bytes_));
  }
  std::uint32_t bits() const { return static_cast<std::uint32_t>(simde_mm_movemask_epi8(bytes_)); }

 private:
  explicit ByteBlock(simde__m128i bytes) : bytes_(bytes) {}

  simde__m128i bytes_;
};

}  // namespace millrace
