#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tasks/interface/outcome.h"
#include "tasks/rows/effects.h"
#include "tasks/rows/row_batch.h"

namespace millrace {

// How the reading of a delivery has ended. Unless it is `whole`, all of its rows are void.
enum class ReadEnd {
  not_yet,
  whole,
  failed,    // for a reason that concerns only this delivery
  outgrown,  // it needs tables or columns that the layout does not have yet
  fault,     // for a reason that fails the run
};

struct Route;

struct ReadFailure {
  Fate fate = Fate::untouched;
  Fault fault;
};

// A piece of one delivery on its way from a reading thread to the driver's.
struct Chunk {
  std::vector<RowBatch> batches;  // by stream
  std::size_t bytes = 0;
  std::shared_ptr<const Route> route;  // of the whole delivery
  std::size_t reader = 0;              // the step that read these rows
  std::string member;                  // of an archive; empty otherwise
  std::string hash;                    // the whole delivery's; empty if it could not be read
  PlainDigest plain;                   // likewise, if it is encrypted
  std::uint64_t bytes_read = 0;        // of the delivery, so far
  bool rewound = false;                // this delivery's earlier chunks are void

  ReadEnd end = ReadEnd::not_yet;
  // These are set on a delivery's last chunk, as `end` says.
  std::int64_t last_id = 0;  // the highest that any of its rows has
  std::vector<std::string> left_out;
  std::vector<std::string> decisions;
  StepCounts steps;
  ReadFailure failure;
  std::exception_ptr fault;
};

// A bounded queue between one producer and one consumer. Each call trades the caller's chunk for
// another, so chunks go round with their buffers. The producer empties them, since the consumer is
// the busier.
//
// Waking a thread costs as much as parsing a small file, so each side is woken only when there
// is a good deal for it to do.
class ChunkQueue {
 public:
  // Leaves an empty chunk in `chunk`. Throws Stopped once the queue is cancelled.
  void push(std::unique_ptr<Chunk>& chunk);
  // The producer has nothing more, so the consumer need not wait for a fuller queue.
  void close();
  // Waits for the next chunk, which the producer must owe. `chunk` may be null.
  void pop(std::unique_ptr<Chunk>& chunk);
  void cancel();

 private:
  std::mutex mutex_;
  std::condition_variable has_chunks_;
  std::condition_variable has_room_;
  std::deque<std::unique_ptr<Chunk>> chunks_;
  std::vector<std::unique_ptr<Chunk>> spent_;
  std::size_t weight_ = 0;
  bool cancelled_ = false;
};

}  // namespace millrace
