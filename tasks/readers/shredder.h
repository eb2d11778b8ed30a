#pragma once

#include <functional>
#include <memory>

#include "tasks/readers/events.h"
#include "tasks/readers/row_buffer.h"

namespace millrace {

// Turns events into rows. One serves every format, and one thread.
class Shredder {
 public:
  virtual ~Shredder() = default;
  // The events of the documents that follow will become rows in `rows`.
  virtual DocumentEvents& into(RowBuffer& rows) = 0;
};

// Each shredder that it gives makes the same rows of the same events.
using MakeShredder = std::function<std::unique_ptr<Shredder>()>;

}  // namespace millrace
