// How far a delta load has come.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "tasks/http/rest/rest_settings.h"
#include "tasks/targets/ledger.h"

namespace millrace {

// What the database remembers of a top endpoint, under the name of its table.
struct SavedCursor {
  static std::map<std::string, SavedCursor> all_in(Ledger& ledger);
  void save(Ledger& ledger, const std::string& table) const;
  bool operator==(const SavedCursor&) const = default;

  // Throws Error unless `earlier` is a value of the same kind that is not after the present one.
  void rewind(const std::string& earlier);

  std::string value;   // empty: from the start
  std::string source;  // a hash of what was asked; with another, the value means nothing
  std::string full_load_at;
  std::string loaded_at;  // differs after each load
};

// Finds the lower bound for a walk, and the cursor to save after it. Calls throw Error.
class CursorWalk {
 public:
  CursorWalk(const DeltaSettings& settings, std::string saved)
      : settings_(settings), saved_(std::move(saved)) {}

  // The parameter's value. Empty for a walk from the start.
  std::optional<std::string> bound() const;
  // Takes each record's value in turn.
  void see(const std::string& value, bool on_first_page);
  // Keeps the cursor from passing this value, so that the next run reads its record again.
  void hold_at(const std::string& value);
  // True if some record lay well before the bound.
  bool bound_was_ignored() const { return ignored_; }
  // A record may change after it was read, so the cursor never passes the walk's start.
  std::string next(Time started, Duration taken) const;

 private:
  std::string highest_safe(Time started, Duration taken) const;

  const DeltaSettings& settings_;
  std::string saved_;
  std::string highest_;
  std::string highest_at_first_;
  std::string held_at_;
  bool ignored_ = false;
};

}  // namespace millrace
