#pragma once

#include <utility>

#include "tasks/targets/target.h"

namespace millrace {

// A savepoint that may or may not have been set. Unless it is kept or undone, it ends with the
// transaction.
class Savepoint {
 public:
  explicit Savepoint(Target& target) : target_(target) {}

  bool is_set() const { return set_; }
  void set() {
    target_.mark();
    set_ = true;
  }
  void set_lightly() {
    target_.mark_lightly();
    set_ = true;
  }
  void keep() {
    if (std::exchange(set_, false)) target_.keep();
  }
  void forget() { set_ = false; }
  void undo() {
    if (std::exchange(set_, false)) target_.undo();
  }

 private:
  Target& target_;
  bool set_ = false;
};

}  // namespace millrace
