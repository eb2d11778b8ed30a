#pragma once

#include <exception>

#include "tasks/system/limits.h"

namespace millrace {

// Keeps a shredder's first BadData while a parser reads on, since a fault in the syntax outranks
// it: a file that is still arriving must be reported as such. A passed limit is never held back.
class HeldBackFault {
 public:
  // Runs `action`, unless a fault is held already.
  template <typename Action>
  void attempt(const Action& action) {
    if (fault_) return;
    try {
      action();
    } catch (const OverLimit&) {
      throw;
    } catch (const BadData&) {
      fault_ = std::current_exception();
    }
  }

  bool has_fault() const { return fault_ != nullptr; }
  void rethrow() const {
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  std::exception_ptr fault_;
};

}  // namespace millrace
