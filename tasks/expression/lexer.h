#pragma once

#include <string_view>

namespace millrace::expression {

struct Token {
  enum class Kind { end, number, text, name, sign };

  Kind kind = Kind::end;
  std::string_view spelling;  // text is without its quotes
  std::size_t offset = 0;

  // Whether it is that sign, or that word in any case.
  bool is(std::string_view sign_or_word) const;
};

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  // Skips blanks and comments. The end lies just after the last token. Throws CompileError.
  Token next();

 private:
  void skip_blanks();
  Token take(Token::Kind kind, std::size_t length);
  Token text();

  std::string_view source_;
  std::size_t at_ = 0;
};

}  // namespace millrace::expression
