#include "tasks/system/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <vector>

#include "tasks/system/byte_stream.h"

namespace millrace {
namespace {

std::string hex(XXH128_hash_t hash) {
  XXH128_canonical_t bytes;
  XXH128_canonicalFromHash(&bytes, hash);
  std::string text(2 * sizeof bytes.digest, '0');
  boost::algorithm::hex_lower(std::begin(bytes.digest), std::end(bytes.digest), text.data());
  return text;
}

}  // namespace

std::string content_hash(std::string_view bytes) {
  return hex(XXH3_128bits(bytes.data(), bytes.size()));
}

std::string content_hash(ByteStream& bytes, std::uint64_t length) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::vector<char> buffer(std::min<std::uint64_t>(length, 1U << 18U));
  while (length > 0) {
    const std::size_t got =
        bytes.read({buffer.data(), std::min<std::uint64_t>(length, buffer.size())});
    if (got == 0) break;
    XXH3_128bits_update(&state, buffer.data(), got);
    length -= got;
  }
  return hex(XXH3_128bits_digest(&state));
}

}  // namespace millrace
