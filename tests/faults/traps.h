// Decides what becomes of each disk or database call of a run.
#pragma once

#include <cerrno>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::testing {

enum class Layer { disk, database };

struct Call {
  Layer layer;
  std::string_view verb;
  std::string path;

  bool is_sync() const { return verb == "sync" || verb == "sync_folder"; }
  // True if a full disk can refuse it.
  bool needs_space() const;
  // True for what is much the same in every run: the home folder's calls, and those by which
  // SQLite looks at a file and locks it.
  bool is_routine() const;
  bool concerns(std::string_view part) const { return path.find(part) != std::string::npos; }
};

using CallFilter = std::function<bool(const Call&)>;

enum class Effect {
  fail_once,
  fail_lastingly,  // this call and every later one that counts
  kill,            // neither this call nor any later one happens
  act,             // `action` runs, and then the call
};

// Springs at the `at`th call that `counts`, from 1.
struct Trap {
  Effect effect = Effect::fail_once;
  int at = 1;
  CallFilter counts = [](const Call& /*call*/) { return true; };
  int error = EIO;
  std::function<void()> action;
  // SQLite reads or writes page after page of one file. If set, such a series counts as one call.
  bool skips_repeats = false;
  // If set, it does not spring at a routine call.
  bool skips_routine = false;
};

// Hold `mutex` from before admit() until the call is over, so that the calls of all threads form
// one sequence and nothing is half done when a trap springs.
class Traps {
 public:
  void set(std::vector<Trap> traps);
  // The errno that the call is to fail with, or 0.
  int admit(const Call& call);
  // The call at which each trap has sprung, in order of time.
  const std::vector<std::string>& sprung() const { return sprung_; }

  std::mutex mutex;

 private:
  std::vector<Trap> traps_;
  std::vector<std::string> sprung_;
  Call last_database_call_{};
  bool killed_ = false;
};

}  // namespace millrace::testing
