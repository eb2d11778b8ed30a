#include "orchestrator/staging/remote_mover.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/system/paths.h"

namespace millrace {
namespace {

bool is_meant(const LocalCopy& copy, const Move& move) {
  return move.hash.empty() ? copy.original.info.same_content(move.version) : copy.hash == move.hash;
}

}  // namespace

RemoteMover::RemoteMover(Disk& disk, Stores& stores, ScratchFolder& scratch, std::string staging,
                         std::vector<std::string> outlets, const WorkerGroup* worker_group)
    : disk_(disk),
      stores_(stores),
      scratch_(scratch),
      staging_(std::move(staging)),
      outlets_(std::move(outlets)),
      store_(stores.at(staging_)),
      worker_group_(worker_group) {}

void RemoteMover::check() const {
  if (worker_group_ != nullptr) worker_group_->check();
}

void RemoteMover::move(std::vector<Move>& moves) {
  const std::string journal =
      (worker_group_ != nullptr ? worker_group_->worker : "sole") + "." + unique_word();
  const std::string path = own_path(std::string(kJournalPrefix) + journal);
  check();
  if (std::ranges::any_of(moves, [](const Move& move) { return move.note.has_value(); })) {
    store_.write_like(path, encode_moves(moves), "");  // notes quote their files
  } else {
    store_.write(path, encode_moves(moves));
  }
  try {
    // Whoever takes these files over from now on will find the journal.
    if (worker_group_ != nullptr) worker_group_->confirm();
  } catch (const Error&) {
    store_.remove(path);
    throw;
  }
  play(moves, journal, false);
}

// Whoever can deliver files can write a journal too, so it must not send them just anywhere.
void RemoteMover::recover(const std::string& journal) {
  const std::string path = own_path(std::string(kJournalPrefix) + journal);
  std::vector<Move> moves = decode_moves(store_.read(path).value_or(""));
  for (const Move& move : moves) {
    const bool climbs =
        ("/" + move.name + "/" + move.destination + "/").find("/../") != std::string::npos;
    if (!climbs && std::ranges::any_of(outlets_, [&](const std::string& outlet) {
          return move.destination.starts_with(outlet + "/");
        }))
      continue;
    throw Error(fmt::format(
        "a run was interrupted while it moved files to another archive or quarantine; run once "
        "with those settings, or remove {}",
        path));
  }
  play(moves, journal, true);
}

// Markers go last: a file without its marker would wait for ever.
void RemoteMover::play(std::vector<Move>& moves, const std::string& journal, bool again) {
  for (const bool markers : {false, true}) {
    std::vector<std::size_t> due;
    for (std::size_t i = 0; i < moves.size(); ++i) {
      const int follows = moves[i].follows;
      if (markers ? follows != Move::kNobody && moves.at(static_cast<std::size_t>(follows)).done
                  : follows == Move::kNobody)
        due.push_back(i);
    }
    stores_.for_each(due.size(), [&](std::size_t at) {
      Move& move = moves[due[at]];
      check();
      move.done =
          store_.can_rename()
              ? rename_and_check(move, own_path(fmt::format("held-{}-{}", journal, due[at])), again)
              : copy_and_delete(move);
      if (again && !move.done)
        move.done = stores_.at(move.destination).stat(move.destination).has_value();
    });
  }
  store_.remove(own_path(std::string(kJournalPrefix) + journal));
}

std::optional<LocalCopy> RemoteMover::fetch(const std::string& place) {
  return LocalCopy::fetch(stores_.at(place), place, disk_, scratch_, StopFlag());
}

// Nothing if the file is gone, or if it cannot be read and so may be another than the one that was
// loaded. It then stays in staging, where the next run reports it. A marker must not stay, because
// it would release the next file of that name too early.
std::optional<LocalCopy> RemoteMover::fetch_source(const Move& move, const std::string& place) {
  try {
    return fetch(place);
  } catch (const FileUnreadable&) {
    if (move.follows != Move::kNobody) throw;
    return std::nullopt;
  }
}

bool RemoteMover::copy_and_delete(Move& move) {
  const std::string source = staging_ + "/" + move.name;
  const std::optional<LocalCopy> copy =
      move.copy && move.copy->is_intact(disk_) ? *move.copy : fetch_source(move, source);
  if (!copy || !is_meant(*copy, move)) return false;
  store_copy(move, *copy, nullptr);
  check();
  store_.remove_version(source, copy->original.tag);
  return true;
}

bool RemoteMover::rename_and_check(Move& move, const std::string& held, bool again) {
  const std::string source = staging_ + "/" + move.name;
  if (!again || !store_.stat(held)) {
    const auto present = store_.stat(source);
    if (!present || !present->same_content(move.version)) return false;
    check();
    // The run that wrote the journal may yet be playing it too.
    if ((again ? store_.rename(source, held) : store_.take_away(source, held)) ==
        Renamed::other_file_system) {
      throw Error(fmt::format(
          "cannot move {} to {}; both must be on one file system, where the account may rename",
          source, held));
    }
  }
  std::optional<LocalCopy> copy;
  try {
    copy = fetch_source(move, held);
  } catch (const DeliveryChanged&) {
    // Its sender still has it open.
  }
  if (!copy || !is_meant(*copy, move)) {
    put_back(held, source);
    return false;
  }
  store_copy(move, *copy, &held);
  return true;
}

// `held` is where the file lies in our own folder, if it does. It is gone from there afterwards.
void RemoteMover::store_copy(Move& move, const LocalCopy& copy, const std::string* held) {
  const std::string wanted = move.destination;
  Store& outlet = stores_.at(wanted);
  for (int number = 1;;
       move.destination = numbered_name(wanted, ++number, 255 - kNoteSuffix.size())) {
    if (move.note)
      outlet.write_like(move.destination + std::string(kNoteSuffix), *move.note, *copy.path);
    const Renamed renamed = held != nullptr && &outlet == &store_
                                ? store_.rename(*held, move.destination)
                                : Renamed::other_file_system;
    if (renamed == Renamed::done || renamed == Renamed::source_missing) return;
    if (renamed == Renamed::other_file_system && outlet.create(move.destination, *copy.path)) break;
    if (const auto there = fetch(move.destination); there && there->hash == copy.hash) break;
  }
  if (held != nullptr) store_.remove(*held);
}

void RemoteMover::put_back(const std::string& held, const std::string& source) {
  for (int number = 1; store_.rename(held, numbered_name(source, number)) == Renamed::name_taken;)
    ++number;
}

}  // namespace millrace
