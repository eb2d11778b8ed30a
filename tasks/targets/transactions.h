// The terms on which a sink's transactions and savepoints run.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>

#include "tasks/databases/database_setting.h"
#include "tasks/system/stop.h"

namespace millrace {

// The transaction cannot go on, though nothing is wrong. Roll it back, and begin again.
class MustRetry : public std::exception {
 public:
  enum class Why {
    contended,          // It met another that it must not wait for. Begin the next one alone.
    refused_unguarded,  // Some file's row was refused. Give each file a savepoint, to learn whose.
  };
  explicit MustRetry(Why reason) : why(reason) {}
  Why why;
};

enum class Access {
  alone,
  // Beside other workers, where the database can. Until the commit, any call may throw MustRetry.
  shared,
  without_ledger,  // alone, for a user's SQL only
  reading,         // sees one state, holds nobody up, and is rolled back; there may be no ledger
};

enum class Guard {
  refusals,  // rolling back to it also mends the transaction after Refused
  reading,   // it only takes back a file that its reader finds bad, which may cost less
};

// Keeps a worker from committing once its files may have gone to another.
struct Fence {
  DatabaseSetting database;  // that has its claims
  std::int32_t worker = 0;
  std::function<void()> confirm;  // throws Error if they are lost
};

// One connection's transactions, one after another. The methods are as Sink's.
class Transactions {
 public:
  virtual ~Transactions() = default;
  // With `fence`, it commits only while that worker still has its claims.
  virtual bool begin(const StopFlag& stop, Access access, const Fence* fence) = 0;
  virtual void commit() = 0;
  virtual void rollback() noexcept = 0;
  virtual void savepoint(Guard guard) = 0;
  virtual void release_savepoint() = 0;
  virtual void rollback_to_savepoint() = 0;
};

}  // namespace millrace
