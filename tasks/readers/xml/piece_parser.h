#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tasks/readers/pieces/ordered_work.h"
#include "tasks/readers/xml/piece_tree.h"

namespace millrace {

// Gives the tree of each piece, which other threads may have parsed ahead.
//
// A piece can only be parsed with the names of the elements that are open at its start, and those
// are not known before the piece above it is done. So they are guessed: the document is cut before
// elements of one name, in the hope that those all have the same ancestors. A piece for which the
// guess proves wrong is parsed again.
class PieceParser {
 public:
  // Borrows `document`. `threads` counts the caller's.
  PieceParser(PlainXml& document, bool all_whitespace, std::size_t threads)
      : document_(document), all_whitespace_(all_whitespace), threads_(threads) {}

  // As PlainXml::next.
  std::span<const PlainPiece> next_pieces();
  // For each of those in turn. Valid until the next call. Throws NotPlain.
  const PieceTree& tree_of(std::size_t index, std::string_view open_tags);

 private:
  struct Guess {
    std::string start;  // such as "<order"
    std::string open_tags;
  };
  struct Ahead {
    PieceTree tree;
    bool is_parsed = false;
  };

  bool fits_guess(std::size_t index) const;
  void parse_ahead(std::size_t index);
  void learn_from(std::size_t index, std::string_view open_tags);

  PlainXml& document_;
  bool all_whitespace_;
  std::size_t threads_;
  std::span<const PlainPiece> pieces_;
  Guess guess_;
  std::optional<Guess> better_guess_;  // for the next pieces
  PieceTree own_tree_;
  std::deque<Ahead> ahead_;          // by the piece's index
  std::size_t first_job_ = 0;        // the number of the job for the first piece
  std::optional<OrderedWork> work_;  // last, so that its threads end before the rest goes
};

}  // namespace millrace
