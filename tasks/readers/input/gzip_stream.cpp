#include "tasks/readers/input/gzip_stream.h"

#include <zlib.h>

#include <new>

namespace millrace {

GzipStream::GzipStream(ByteStream& source)
    : source_(source), state_(std::make_unique<z_stream>()), input_(1U << 16U) {
  constexpr int kGzipOnly = 16;
  if (inflateInit2(state_.get(), kGzipOnly + MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

GzipStream::~GzipStream() {
  inflateEnd(state_.get());
}

std::size_t GzipStream::read(std::span<char> buffer) {
  z_stream& state = *state_;
  state.next_out = reinterpret_cast<Bytef*>(buffer.data());
  state.avail_out = static_cast<uInt>(buffer.size());
  while (state.avail_out == buffer.size()) {
    if (state.avail_in == 0) {
      state.next_in = reinterpret_cast<Bytef*>(input_.data());
      state.avail_in = static_cast<uInt>(source_.read(input_));
    }
    if (at_end_mark_) {
      if (state.avail_in == 0) break;
      // Like gunzip, skip padding, and read files that were joined with `cat` as one.
      if (*state.next_in == 0) {
        ++state.next_in;
        --state.avail_in;
        continue;
      }
      inflateReset(&state);
    }
    const int result = inflate(&state, Z_NO_FLUSH);
    at_end_mark_ = result == Z_STREAM_END;
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result == Z_BUF_ERROR) throw BrokenArchive("the gzip data ends early", true);
    if (result != Z_OK && !at_end_mark_) {
      throw BrokenArchive(std::string("the gzip data is damaged, or is not gzip: ") +
                              (state.msg != nullptr ? state.msg : "unreadable"),
                          false);
    }
  }
  return buffer.size() - state.avail_out;
}

}  // namespace millrace
