#include "tasks/readers/xml/suspect_bytes.h"

#include <array>
#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace millrace {
namespace {

constexpr auto kIsSuspect = [] {
  std::array<bool, 256> table{};
  for (std::size_t c = 0; c < 0x20; ++c) table[c] = c != '\n' && c != '\t' && c != '\r';
  for (const char c : std::string_view("&!?]\xEF")) table[static_cast<unsigned char>(c)] = true;
  return table;
}();

#ifdef __x86_64__
// A byte is a suspect if the entries for its two halves share a bit. Each high half that has
// suspects gets a bit of its own.
struct HalfTables {
  constexpr HalfTables() {
    unsigned bit = 1;
    for (std::size_t upper = 0; upper < 16; ++upper) {
      for (std::size_t lower = 0; lower < 16; ++lower) {
        if (!kIsSuspect[upper * 16 + lower]) continue;
        high[upper] = static_cast<unsigned char>(bit);
        low[lower] |= high[upper];
      }
      if (high[upper] != 0) bit *= 2;
    }
  }

  std::array<unsigned char, 16> high{};
  std::array<unsigned char, 16> low{};
};

// Stops at a suspect, or where less than a whole block is left.
[[gnu::target("avx2")]] std::size_t skip_blocks(std::string_view text, std::size_t at) {
  static constexpr HalfTables kTables;
  const __m256i high = _mm256_broadcastsi128_si256(std::bit_cast<__m128i>(kTables.high));
  const __m256i low = _mm256_broadcastsi128_si256(std::bit_cast<__m128i>(kTables.low));
  const __m256i half = _mm256_set1_epi8(0xF);
  for (; at + sizeof(__m256i) <= text.size(); at += sizeof(__m256i)) {
    const __m256i block = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&text[at]));
    const __m256i shared = _mm256_shuffle_epi8(low, block & half) &
                           _mm256_shuffle_epi8(high, _mm256_srli_epi16(block, 4) & half);
    const auto suspects = ~static_cast<unsigned>(
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(shared, _mm256_setzero_si256())));
    if (suspects != 0) return at + static_cast<std::size_t>(std::countr_zero(suspects));
  }
  return at;
}
#endif

}  // namespace

std::size_t find_suspect(std::string_view text, std::size_t at) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) at = skip_blocks(text, at);
#endif
  while (at < text.size() && !kIsSuspect[static_cast<unsigned char>(text[at])]) ++at;
  return at;
}

}  // namespace millrace
