#include "orchestrator/staging/move_journal.h"

#include "tasks/system/hash.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// The format: this header, eight fields for each move, then a hash of all that. A NUL ends each
// field, since that is the one byte that no path has.
constexpr std::string_view kHeader = "millrace moves 1";
constexpr std::size_t kFields = 8;
constexpr std::size_t kHashBytes = 32;

}  // namespace

std::string encode_moves(const std::vector<Move>& moves) {
  std::string journal = std::string(kHeader) + '\0';
  const auto add = [&](std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) journal.append(field) += '\0';
  };
  for (const Move& move : moves) {
    add({move.name, move.destination, std::to_string(move.version.inode),
         std::to_string(move.version.size),
         std::to_string(move.version.modified.time_since_epoch().count()),
         std::to_string(move.follows), move.note.value_or(""), move.hash});
  }
  journal += content_hash(journal);
  return journal;
}

std::vector<Move> decode_moves(std::string_view journal) {
  if (journal.size() < kHashBytes) return {};
  const std::string_view body = journal.substr(0, journal.size() - kHashBytes);
  if (content_hash(body) != journal.substr(body.size())) return {};
  const std::vector<std::string_view> fields = split(body, '\0');
  if (fields[0] != kHeader) {
    throw Error("a newer Millrace was interrupted in this staging folder; run that version first");
  }
  std::vector<Move> moves;
  for (std::size_t i = 1; i + kFields < fields.size(); i += kFields) {
    const auto field = [&](std::size_t offset) { return std::string(fields[i + offset]); };
    moves.push_back({.name = field(0),
                     .destination = field(1),
                     .version = {.inode = std::stoull(field(2)),
                                 .size = std::stoull(field(3)),
                                 .modified = Time(Duration(std::stoll(field(4))))},
                     .follows = std::stoi(field(5)),
                     .hash = field(7)});
    if (!field(6).empty()) moves.back().note = field(6);
  }
  return moves;
}

}  // namespace millrace
