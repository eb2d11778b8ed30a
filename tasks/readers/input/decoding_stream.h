#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tasks/core/byte_stream.h"

namespace millrace {

// Gives the text of another stream as UTF-8. Throws Malformed for bytes that are not `encoding`.
class DecodingStream final : public ByteStream {
 public:
  // Throws Error if iconv does not know the encoding.
  DecodingStream(ByteStream& source, std::string encoding);
  std::size_t read(std::span<char> buffer) override;

 private:
  bool decode_more();

  ByteStream& source_;
  std::string encoding_;
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::string undecoded_;
  std::string decoded_;
  std::size_t handed_over_ = 0;
  std::uint64_t consumed_ = 0;
};

}  // namespace millrace
