#include "tasks/readers/xml/piece_parser.h"

#include <new>
#include <utility>

namespace millrace {

std::span<const PlainPiece> PieceParser::next_pieces() {
  if (work_) first_job_ += pieces_.size();
  if (better_guess_) guess_ = *std::exchange(better_guess_, std::nullopt);
  document_.prefer_cuts_before(guess_.start);
  pieces_ = document_.next();
  if (guess_.start.empty() || pieces_.empty()) return pieces_;
  while (ahead_.size() < pieces_.size()) ahead_.emplace_back();
  if (!work_) work_.emplace(threads_, [this](std::size_t job) { parse_ahead(job - first_job_); });
  work_->offer(first_job_ + pieces_.size());
  return pieces_;
}

bool PieceParser::fits_guess(std::size_t index) const {
  return !guess_.start.empty() && pieces_[index].text.starts_with(guess_.start);
}

void PieceParser::parse_ahead(std::size_t index) {
  Ahead& ahead = ahead_[index];
  try {
    ahead.is_parsed =
        fits_guess(index) && ahead.tree.parse(pieces_[index], guess_.open_tags, all_whitespace_);
  } catch (const std::bad_alloc&) {
    ahead.is_parsed = false;  // tree_of() tries again, and can pass the exception on.
  }
}

const PieceTree& PieceParser::tree_of(std::size_t index, std::string_view open_tags) {
  if (work_) {
    work_->await(first_job_ + index);
    if (ahead_[index].is_parsed && open_tags == guess_.open_tags) return ahead_[index].tree;
  }
  if (threads_ > 1 && !open_tags.empty()) learn_from(index, open_tags);
  if (!own_tree_.parse(pieces_[index], open_tags, all_whitespace_)) throw NotPlain();
  return own_tree_;
}

// A name that has proved to have several parents gives way to that of its parent. The first piece
// starts where the bytes that were read before have ended, so it says nothing against the guess.
void PieceParser::learn_from(std::size_t index, std::string_view open_tags) {
  if (index == 0 && !guess_.start.empty()) return;
  const std::size_t parent = open_tags.rfind('<');
  const bool tries_parent = fits_guess(index) && parent > 0;
  if (better_guess_ && !tries_parent) return;
  const std::string_view tag = tries_parent ? open_tags.substr(parent) : pieces_[index].text;
  // The byte after the name tells it from longer ones. A parent's own is not known here.
  const std::size_t size = tag.find_first_of(" \t\r\n/>") + (tries_parent ? 0 : 1);
  better_guess_ = {std::string(tag.substr(0, size)),
                   std::string(tries_parent ? open_tags.substr(0, parent) : open_tags)};
}

}  // namespace millrace
