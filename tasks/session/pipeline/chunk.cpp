#include "tasks/session/pipeline/chunk.h"

#include <utility>

#include "tasks/system/limits.h"

namespace millrace {
namespace {

constexpr std::size_t kFull = 8 * kMiB;
constexpr std::size_t kWorthWaking = kFull / 4;

// Even an empty chunk weighs something, since each of those that wait needs buffers of its own.
std::size_t weight_of(const Chunk& chunk) {
  return chunk.bytes + chunk.batches.size() * sizeof(RowBatch) + kFull / 64;
}

void recycle(Chunk& chunk) {
  std::size_t reserved = 0;
  for (RowBatch& batch : chunk.batches) {
    batch.clear();
    reserved += batch.reserved_bytes();
  }
  // A small file must not keep a large one's buffers alive.
  if (reserved > 4 * weight_of(chunk) || reserved > kFull) chunk.batches.clear();
  chunk = {.batches = std::move(chunk.batches), .hash = std::move(chunk.hash)};
  chunk.hash.clear();
}

}  // namespace

void ChunkQueue::push(std::unique_ptr<Chunk>& chunk) {
  std::unique_lock lock(mutex_);
  if (weight_ >= kFull) has_room_.wait(lock, [&] { return cancelled_ || weight_ <= kFull / 2; });
  if (cancelled_) throw Stopped();
  weight_ += weight_of(*chunk);
  const bool wake = weight_ >= kWorthWaking || chunk->end != ReadEnd::whole;
  chunks_.push_back(std::exchange(chunk, nullptr));
  if (!spent_.empty()) {
    chunk = std::move(spent_.back());
    spent_.pop_back();
  }
  lock.unlock();
  if (wake) has_chunks_.notify_one();
  if (chunk) return recycle(*chunk);
  chunk = std::make_unique<Chunk>();
}

void ChunkQueue::close() {
  const std::lock_guard lock(mutex_);
  has_chunks_.notify_one();
}

void ChunkQueue::pop(std::unique_ptr<Chunk>& chunk) {
  std::unique_lock lock(mutex_);
  if (chunk) spent_.push_back(std::move(chunk));
  has_chunks_.wait(lock, [&] { return !chunks_.empty(); });
  chunk = std::move(chunks_.front());
  chunks_.pop_front();
  weight_ -= weight_of(*chunk);
  const bool wake = weight_ <= kFull / 2;
  lock.unlock();
  if (wake) has_room_.notify_one();
}

void ChunkQueue::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  has_room_.notify_one();
}

}  // namespace millrace
