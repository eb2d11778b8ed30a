// Takes SQL apart, as far as quotes and comments decide it. It knows those of both SQLite and
// PostgreSQL.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// Quoted text or a comment, or else one character.
struct SqlPiece {
  enum class Form { plain, comment, quoted, escaped, dollar_quoted };

  Form form = Form::plain;
  std::size_t length = 1;
  std::size_t tag_length = 0;  // of the $tag$ at each end
};

// The piece that starts at `at`. Where `has_names`, $$region is a parameter, and no quote.
SqlPiece piece_at(std::string_view whole, std::size_t at, bool has_names = false);

// Its keywords, names and semicolons, in lower case and without quotes.
std::vector<std::string> sql_words(std::string_view sql);
// Also without the white space around it.
std::string_view without_leading_comments(std::string_view sql);
// A script's statements, without their semicolons. SQLite finds its own.
std::vector<std::string_view> postgres_statements(std::string_view sql);

}  // namespace millrace
