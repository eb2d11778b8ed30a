#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "tasks/system/byte_stream.h"

namespace millrace {

// What Python and JavaScript write for numbers that JSON does not have.
inline constexpr std::array<std::string_view, 3> kNonFiniteWords{"NaN", "Infinity", "-Infinity"};

// Holds a stream of JSON a block at a time. A margin on each side of the block stays in view, so
// that a word is found, and a fault explained, alike wherever the blocks end.
class JsonWindow {
 public:
  // Borrows `bytes`, and passes over their byte order mark.
  explicit JsonWindow(ByteStream& bytes);

  // Call when the block is used up. Returns false at the end. Earlier views become invalid.
  bool next_block();
  bool has_more_in_block() const { return at_ < block_end_; }
  void advance(std::size_t bytes) { at_ += bytes; }
  // Forgets what is in view, and ends the block. The stream's next byte follows a blank.
  void drop_rest();

  // The text in view before and after the place that has been reached.
  std::string_view behind() const { return text_.substr(0, at_); }
  std::string_view ahead() const { return text_.substr(at_); }

  // The one of kNonFiniteWords that starts here, if the byte before it could precede a value. It
  // may still lie inside a string.
  std::string_view word_here() const;
  // At least one byte, and on to the next such word or the block's end.
  std::string_view up_to_next_word();

 private:
  ByteStream& bytes_;
  std::vector<char> room_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t block_end_ = 0;
  bool has_ended_ = false;
  // Where each was last found, so that no byte is searched twice.
  std::size_t next_nan_ = 0;
  std::size_t next_infinity_ = 0;
};

}  // namespace millrace
