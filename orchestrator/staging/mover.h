#pragma once

#include <future>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/staging/move_journal.h"
#include "orchestrator/staging/staging.h"

namespace millrace {

// Moves files out of a staging folder so that, whatever fails and whenever the power goes, each
// ends up in exactly one place, and only in the version that was read.
//
// No system call renames a file only if it is unchanged. So a file is checked before and after,
// and put back if a newer one slipped in between; a journal lets the next run make that second
// check. A file bound for another file system is first renamed into our own folder, because
// unlinking its name in staging could delete a newer delivery. A note is written before its file
// moves, and is taken back if the file stays.
class Mover {
 public:
  // `suffix` tells one worker's journal and held files from another's; it is empty without
  // `worker_group`.
  Mover(Disk& disk, std::string staging, std::string suffix, const WorkerGroup* worker_group)
      : disk_(disk),
        staging_(std::move(staging)),
        own_folder_(staging_ + "/.millrace"),
        suffix_(std::move(suffix)),
        worker_group_(worker_group) {}

  // Sets `done` on the moves that happened. The destinations' folders must exist.
  void move(std::vector<Move>& moves);
  // Settles the moves of a run that died, or whose move() threw.
  void recover();

 private:
  void write_notes(const std::vector<Move>& moves);
  void withdraw_notes(const std::vector<Move>& moves);
  void perform(std::vector<Move>& moves, bool markers);
  bool claim(const Move& move, const std::string& place, Renamed& result);
  void copy_out(const std::string& held, const Move& move);
  void settle(Move& move, std::size_t index);
  void settle_held(Move& move, const std::string& held);
  void finish_copy(const std::string& held, const Move& move);
  void put_back(const std::string& place, const Move& move);
  bool same_bytes(const std::string& a, const std::string& b);
  void touch(std::string_view path);
  void sync_touched_folders();
  void sync_early(std::future<void>& sync);
  void close_journal();

  std::string source_of(const Move& move) const { return staging_ + "/" + move.name; }
  std::string held_path(std::size_t index) const;
  std::string journal_path() const { return own_folder_ + "/moves" + suffix_; }

  Disk& disk_;
  std::string staging_;
  std::string own_folder_;
  std::string suffix_;
  const WorkerGroup* worker_group_;
  bool journal_name_is_durable_ = false;
  std::set<std::string, std::less<>> touched_;
};

}  // namespace millrace
