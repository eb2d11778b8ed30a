#include "orchestrator/staging/mover.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tasks/system/limits.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kMovesPerEarlySync = 400;

std::string partial_copy_of(const Move& move) {
  return fmt::format("{}/.millrace-{}.part", parent_of(move.destination), move.version.inode);
}

std::string note_of(const Move& move) {
  return move.destination + std::string(kNoteSuffix);
}

// Every worker must be able to read a journal, and a note quotes its file. Recovery only needs to
// know that there is one.
std::string journal_of(std::vector<Move> moves) {
  for (Move& move : moves) {
    if (move.note) move.note = kNoteHeading;
  }
  return encode_moves(moves);
}

}  // namespace

std::string Mover::held_path(std::size_t index) const {
  return fmt::format("{}/held{}-{}", own_folder_, suffix_, index);
}

void Mover::move(std::vector<Move>& moves) {
  disk_.write_durably(journal_path(), journal_of(moves));
  if (!journal_name_is_durable_) disk_.sync_folder(own_folder_);
  journal_name_is_durable_ = suffix_.empty();
  try {
    // Whoever takes these files over from now on will find the journal.
    if (worker_group_ != nullptr) worker_group_->confirm();
  } catch (const Error&) {
    close_journal();
    throw;
  }
  try {
    write_notes(moves);
    perform(moves, false);
    perform(moves, true);
    withdraw_notes(moves);
  } catch (const Error&) {
    try {
      if (worker_group_ != nullptr)
        worker_group_->confirm();  // or else it is for another worker to do
      recover();                   // so that no file stays out of sight until the next run
    } catch (const Error&) {
      // The next run will; the first failure is the one to report.
    }
    throw;
  }
  close_journal();
}

void Mover::write_notes(const std::vector<Move>& moves) {
  for (const Move& move : moves) {
    if (!move.note) continue;
    disk_.write_durably_like(note_of(move), *move.note, source_of(move));
    touch(move.destination);
  }
  sync_touched_folders();
}

void Mover::withdraw_notes(const std::vector<Move>& moves) {
  for (const Move& move : moves) {
    if (!move.note || move.done || !disk_.stat(note_of(move))) continue;
    if (worker_group_ != nullptr && disk_.stat(move.destination))
      continue;  // another worker has moved it
    disk_.remove(note_of(move));
    touch(move.destination);
  }
  sync_touched_folders();
}

// Markers go last: a file without its marker would wait for ever.
void Mover::perform(std::vector<Move>& moves, bool markers) {
  std::vector<std::size_t> held;
  std::future<void> early_sync;
  for (std::size_t i = 0; i < moves.size(); ++i) {
    if (i > 0 && i % kMovesPerEarlySync == 0) sync_early(early_sync);
    Move& move = moves[i];
    if (move.done || (move.follows != Move::kNobody) != markers) continue;
    if (markers && !moves[static_cast<std::size_t>(move.follows)].done) continue;
    const auto present = disk_.stat(source_of(move));
    const bool unchanged = present && (markers ? present->same_content(move.version)
                                               : present->same_version(move.version));
    if (!unchanged) continue;
    Renamed result{};
    move.done = claim(move, move.destination, result);
    if (result == Renamed::other_file_system && claim(move, held_path(i), result))
      held.push_back(i);
  }
  if (early_sync.valid()) early_sync.get();
  sync_touched_folders();

  for (const std::size_t i : held) copy_out(held_path(i), moves[i]);
  sync_touched_folders();
  for (const std::size_t i : held) {
    disk_.remove(held_path(i));
    touch(held_path(i));
    moves[i].done = true;
  }
  sync_touched_folders();
}

// Renames the file to `place`, and returns true if it stays there.
bool Mover::claim(const Move& move, const std::string& place, Renamed& result) {
  const std::string source = source_of(move);
  if (worker_group_ != nullptr) worker_group_->check();
  result = disk_.rename(source, place);
  if (result != Renamed::done) return false;
  touch(source);
  touch(place);
  const auto arrived = disk_.stat(place);
  if (!arrived || arrived->same_content(move.version)) return true;
  put_back(place, move);
  return false;
}

void Mover::copy_out(const std::string& held, const Move& move) {
  const std::string partial = partial_copy_of(move);
  const auto from = disk_.open(held, Open::read);
  const auto to = disk_.open(partial, Open::confidential);
  std::string block(std::min<std::uint64_t>(move.version.size + 1, kMiB), '\0');
  std::uint64_t offset = 0;
  while (const std::size_t got = from->read_at(offset, block)) {
    to->append({block.data(), got});
    offset += got;
  }
  to->copy_access(held);
  disk_.copy_time(held, partial);
  to->sync();
  if (!from->info().same_content(move.version)) {
    throw Error(fmt::format("{} was written to while it was being archived; run again", move.name));
  }
  if (worker_group_ != nullptr) worker_group_->check();
  if (disk_.rename(partial, move.destination) != Renamed::done) {
    throw Error(fmt::format("another program created {} just now; run again", move.destination));
  }
  touch(move.destination);
}

void Mover::put_back(const std::string& place, const Move& move) {
  const std::string source = source_of(move);
  disk_.make_folders(parent_of(source));
  for (int n = 1; disk_.rename(place, numbered_name(source, n)) == Renamed::name_taken; ++n) {
  }
  touch(place);
  touch(source);
}

void Mover::recover() {
  if (!disk_.stat(journal_path())) return;
  std::vector<Move> moves = decode_moves(disk_.read_all(journal_path()));
  if (moves.empty() && suffix_.empty()) return;
  for (std::size_t i = 0; i < moves.size(); ++i) settle(moves[i], i);
  sync_touched_folders();
  // A marker that was left behind would release the name's next delivery half-written.
  perform(moves, true);
  withdraw_notes(moves);
  close_journal();
}

// Ends with the file either at its destination, or in staging for the loop to find.
void Mover::settle(Move& move, std::size_t index) {
  // What a killed run did can be seen, but may not be durable yet.
  const std::string held = held_path(index);
  for (const std::string& path : {source_of(move), held, move.destination}) {
    if (disk_.stat(parent_of(path))) touch(path);
  }
  if (disk_.stat(held)) return settle_held(move, held);
  const auto arrived = disk_.stat(move.destination);
  const auto staged = disk_.stat(source_of(move));
  if (!arrived || (staged && staged->same_content(move.version))) return;
  // A copy on another file system differs too, and there the rename back is refused.
  if (!arrived->same_content(move.version)) put_back(move.destination, move);
  move.done = disk_.stat(move.destination).has_value();
}

void Mover::settle_held(Move& move, const std::string& held) {
  disk_.remove(partial_copy_of(move));
  sync_touched_folders();
  touch(held);
  if (!disk_.stat(move.destination) || !same_bytes(held, move.destination)) {
    const auto present = disk_.stat(held);
    if (!present || !present->same_content(move.version)) return put_back(held, move);
    disk_.make_folders(parent_of(source_of(move)));
    touch(source_of(move));
    if (disk_.rename(held, source_of(move)) == Renamed::done) return;
    // A newer delivery has the name. Under any other, this file would be loaded a second time.
    finish_copy(held, move);
  }
  disk_.remove(held);
  touch(held);
  move.done = true;
}

void Mover::finish_copy(const std::string& held, const Move& move) {
  try {
    disk_.make_folders(parent_of(move.destination));
    copy_out(held, move);
    sync_touched_folders();
  } catch (const Error& error) {
    throw Error(fmt::format("{}. Or move {}, which is the earlier {}, out of staging yourself",
                            error.what(), held, move.name));
  }
}

bool Mover::same_bytes(const std::string& a, const std::string& b) {
  const auto first = disk_.open(a, Open::read);
  const auto second = disk_.open(b, Open::read);
  std::string ours(kMiB, '\0');
  std::string theirs(kMiB, '\0');
  for (std::uint64_t offset = 0;; offset += kMiB) {
    const std::string_view block(ours.data(), first->read_at(offset, ours));
    if (block != std::string_view(theirs.data(), second->read_at(offset, theirs))) return false;
    if (block.empty()) return true;
  }
}

void Mover::touch(std::string_view path) {
  const std::string_view folder = path.substr(0, path.rfind('/'));
  if (!touched_.contains(folder)) touched_.emplace(folder);
}

void Mover::sync_touched_folders() {
  for (const std::string& folder : touched_) disk_.sync_folder(folder);
  touched_.clear();
}

// In a large folder each move dirties a block of its own, and writing those takes half as long as
// the moves. So it starts while they go on, unless the sync before is still under way.
void Mover::sync_early(std::future<void>& sync) {
  if (touched_.empty()) return;
  if (sync.valid()) {
    if (sync.wait_for(Duration::zero()) != std::future_status::ready) return;
    sync.get();
  }
  sync = std::async(std::launch::async, [this, folders = std::exchange(touched_, {})] {
    for (const std::string& folder : folders) disk_.sync_folder(folder);
  });
}

// Not synced: settling the same moves again changes nothing.
void Mover::close_journal() {
  if (!suffix_.empty()) return disk_.remove(journal_path());
  disk_.open(journal_path(), Open::replace);
}

}  // namespace millrace
