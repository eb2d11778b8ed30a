#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <thread>

#include "tasks/databases/postgres_connection.h"
#include "tasks/system/clock.h"
#include "tasks/targets/sink.h"

namespace millrace::postgres {

// The connection whose end is a worker's end: whatever it has claimed is free from then on.
//
// The server ends it after `patience` of silence, so a thread keeps talking. What that thread says
// is to end the transactions that workers who are gone have left open. Thread-safe.
class Lifeline {
 public:
  // Creates our tables if they are absent.
  Lifeline(const DatabaseSetting& database, Duration patience, const StopFlag& stop);

  const Fence& fence() const { return fence_; }
  const std::string& schema() const { return schema_; }
  // Unique among the workers of all ledgers, and fit for a file name.
  std::string worker() const { return prefix_ + std::to_string(fence_.worker); }
  // True for such a name, if it is of this ledger and its connection has ended.
  bool is_gone(const std::string& worker);

  // These throw Error once the connection has ended.
  Result query(const std::string& sql, const Parameters& parameters = {});
  void confirm();
  // As confirm(), but asks the server only if it may have run out of patience.
  void check();

  // SQL that is true if the worker with that number is gone.
  static std::string is_gone_sql(std::string_view number);

 private:
  void keep_talking(const std::stop_token& end);

  Duration patience_;
  std::mutex mutex_;
  Connection connection_;
  std::string schema_;
  std::string prefix_;
  Fence fence_;
  std::atomic<std::chrono::steady_clock::time_point> heard_at_;
  std::jthread thread_;  // comes last, and so ends before what it uses
};

}  // namespace millrace::postgres
