// Files that must appear exactly if a transaction commits. Each is written under a hidden name, and
// the transaction stores a mark for it. publishing.h does the rest, in this run or else the next.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tasks/interface/task.h"
#include "tasks/outputs/line_end.h"
#include "tasks/outputs/output_settings.h"
#include "tasks/targets/ledger.h"
#include "tasks/transforms/engine/session_state.h"

namespace millrace {

// What the ledger knows of a file that has been committed, and not yet published.
struct PendingMark {
  // Gives the place back, or nothing if it has a value from the environment that has changed.
  std::optional<std::string> real_place(const Secrets& secrets) const;
  // Where the file waits: beside its place or, if that is a URL, in the outbox.
  std::string kept_path(const std::string& real_place) const;

  bool replaces() const { return if_exists == IfExists::replace; }
  void store(Ledger& ledger) const;
  void remove(Ledger& ledger) const;
  bool operator==(const PendingMark&) const = default;

  std::string hidden_name;
  std::string place;  // without values from the environment
  std::string place_hash;
  IfExists if_exists = IfExists::number;
  EncodedLineEnd line_end;  // for appending
  std::string host;         // that has the file; empty in a mark of release 0.1.0
  // Who wrote it.
  std::string workflow;
  std::string task;
  std::string step;
  // The rest is for a URL. Once there is a ticket, the server has the content unseen.
  std::string outbox;
  std::string ticket;
  int number = 1;                // of the name that it was uploaded for
  std::int64_t uploaded_at = 0;  // in seconds since 1970; 0 if it could not be revealed
};

// Oldest first. Throws Error for a mark of a newer format.
std::vector<PendingMark> pending_marks(Ledger& ledger);
std::optional<PendingMark> pending_mark(Ledger& ledger, const std::string& hidden_name);

// How the hidden names of a database's files start. `database` is the sink's location.
std::string hidden_prefix(const std::string& database);
// The same in the outbox, where two databases of one name may meet.
std::string outbox_prefix(const std::string& database, const Ledger& ledger);
// The folder in which files wait for their server.
std::string outbox_of(const TaskContext& context);

// Needs the sink's transaction to be open for all its life.
class PendingFile {
 public:
  // `place` is a real path or a URL.
  PendingFile(const SessionState& session, const std::string& step, const std::string& place,
              IfExists if_exists, const EncodedLineEnd& line_end);

  void append(std::string_view bytes) { file_->append(bytes); }
  // Makes it durable, and part of the transaction.
  void complete();

 private:
  Disk& disk_;
  Ledger& ledger_;
  PendingMark mark_;
  std::string path_;
  std::unique_ptr<File> file_;
};

}  // namespace millrace
