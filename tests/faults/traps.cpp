#include "tests/faults/traps.h"

namespace millrace::testing {

bool Call::needs_space() const {
  return is_sync() || verb == "create" || verb == "write" || verb == "make_folder" ||
         verb == "rename" || verb == "map";
}

bool Call::is_routine() const {
  return concerns("/home") || (layer == Layer::database && (verb == "stat" || verb == "size" ||
                                                            verb == "lock" || verb == "map"));
}

void Traps::set(std::vector<Trap> traps) {
  traps_ = std::move(traps);
  sprung_.clear();
  last_database_call_ = {};
  killed_ = false;
}

int Traps::admit(const Call& call) {
  if (killed_) return EIO;
  const bool repeats = call.layer == Layer::database && call.verb == last_database_call_.verb &&
                       call.path == last_database_call_.path;
  if (call.layer == Layer::database) last_database_call_ = call;
  int error = 0;
  for (Trap& trap : traps_) {
    if (trap.at == 0 && trap.effect == Effect::fail_lastingly && trap.counts(call)) {
      error = trap.error;
    }
    if (trap.at == 0 || !trap.counts(call)) continue;
    if ((trap.skips_repeats && repeats) || (trap.skips_routine && call.is_routine())) continue;
    if (--trap.at > 0) continue;
    sprung_.push_back(std::string(call.verb) + " " + call.path);
    if (trap.effect == Effect::act) {
      trap.action();
    } else {
      error = trap.error;
      killed_ |= trap.effect == Effect::kill;
    }
  }
  return error;
}

}  // namespace millrace::testing
