#pragma once

#include <sqlite3.h>

#include "tests/faults/hardware.h"

namespace millrace::testing {

// While it lives, every database that is opened reaches its real files through the hardware's
// traps. Syncs reach only its Durability. Those databases must be closed first.
class FaultyVfs {
 public:
  explicit FaultyVfs(Hardware& hardware);
  FaultyVfs(const FaultyVfs&) = delete;
  FaultyVfs& operator=(const FaultyVfs&) = delete;
  ~FaultyVfs();

  struct Shim : sqlite3_vfs {
    sqlite3_vfs* real;
    Hardware* hardware;
  };

 private:
  Shim shim_;
};

}  // namespace millrace::testing
