// Which step reads which file, and which member of an archive.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tasks/rows/effects.h"
#include "tasks/session/read_step.h"
#include "tasks/session/session_settings.h"

namespace millrace {

// Steps, by their indexes in the session.
using StepSet = std::set<std::size_t>;

// How one delivery is shared out.
struct Route {
  // Leaves `content` with only the members that this one of `readers` is to read.
  void narrow(Content& content, std::size_t reader) const;
  // How many readers get this member, or with empty text the file itself.
  std::size_t count_readers(const std::string& member) const;

  StepSet readers;                                       // that have something to read in it
  std::map<std::size_t, std::set<std::string>> members;  // by reader; empty if it chooses itself
  std::vector<std::string> other_members;                // that none of them reads
  bool is_taken_elsewhere = false;                       // another session reads some of it
};

// The steps that read the same deliveries together, so that each delivery is one load: all that
// read the pass, or all that have a `match` and name the same `file` or `list`. Any other reader is
// alone in its routing.
//
// A file or member goes to the first step whose `match` takes it, and to later ones that have the
// very same `match`. What no `match` takes goes to the step that has none.
class Routing {
 public:
  // That of the reader at this index. Borrows `settings`. Throws SettingError if one of its steps
  // could never get a file.
  Routing(const SessionSettings& settings, std::size_t reader);

  const StepSet& steps() const { return everything_->readers; }
  const ReadStep& step(std::size_t index) const;
  // False if its one step takes all that it is given.
  bool has_patterns() const { return has_patterns_; }
  // The route of a delivery where there are no patterns, or that could not be looked into.
  const std::shared_ptr<const Route>& everything() const { return everything_; }

  // The path of its `file` or `list`, or what tells its `list_command`; empty for the pass.
  std::string named_input() const;
  // True if a step takes it. Any archive may have a member for one.
  bool takes(const OfferedFile& offered) const;
  // Reads the names in an archive. `is_staged` if the delivery is one of the pass's. Throws as a
  // Reader does, and BadData if some of the delivery would go unread for good. May be called from
  // any thread.
  std::shared_ptr<const Route> route(Content& content, bool is_staged, const Flow& flow) const;
  // Decrypts an encrypted file that has a reader, so that its plain text is known before its rows.
  // Throws as a Reader does.
  PlainDigest decrypt(Content& content, const Route& route) const;

 private:
  bool matches(const ReadStep& reader, const OfferedFile& offered) const;
  StepSet takers(const OfferedFile& offered) const;
  Unpacker widest_unpacker() const;
  void route_members(Content& content, const std::string& input, const Flow& flow,
                     Route& route) const;
  void refuse_idle_steps() const;

  const SessionSettings& settings_;
  std::shared_ptr<const Route> everything_;
  bool has_patterns_ = false;
};

// True if some step is in both.
bool overlap(const StepSet& some, const StepSet& others);

}  // namespace millrace
