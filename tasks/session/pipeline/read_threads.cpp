#include "tasks/session/pipeline/read_threads.h"

#include <unistd.h>

#include <thread>
#include <tuple>
#include <utility>

#include "tasks/readers/raw_values.h"
#include "tasks/session/pipeline/column_watch.h"
#include "tasks/session/pipeline/read_ahead.h"
#include "tasks/session/pipeline/stage.h"
#include "tasks/system/limits.h"

namespace millrace {
namespace {

constexpr std::size_t kMostRemarks = 200;
constexpr int kGiveWay = 7;  // On Linux, niceness belongs to the thread.

// A delivery that fits in one chunk needs no savepoint, under which SQLite journals every page that
// leaves its cache. Later chunks are small enough to reach the writer in the processor's cache.
constexpr std::size_t kFirstChunk = 2 * kMiB;
constexpr std::size_t kLaterChunk = kMiB / 2;
// Each operator copies the batch that it is given, which is quickest within the cache.
constexpr std::size_t kOperatorBatch = std::size_t{64} * 1024;

}  // namespace

void read_verified(const Delivery& delivery, std::vector<char>& buffer, const StopFlag& stop,
                   Outcome& outcome, const std::function<void(Content&)>& read) {
  note_failure(outcome, [&] {
    Content content(delivery, buffer, stop);
    try {
      read(content);
    } catch (...) {
      content.verify();
      throw;
    }
    content.verify();
  });
}

// The readers fill this buffer, one after another. When it is full, its batches go through the
// operators, if the plan has any, and into the chunk.
class ReadThreads::Thread final : private RowBuffer, private StageOutlet {
 public:
  Thread(const Plan& plan, const LoadJob& job, SessionState& state, const StopFlag& stop)
      : plan_(plan),
        job_(job),
        state_(state),
        context_(*state.context),
        has_operators_(plan.has_operators() && !plan.is_provisional),
        stage_(plan, state, *this, Phase::parallel, &job.readers()),
        stop_(stop),
        reader_(job.first_reader()) {
    for (const std::size_t reader : job.readers()) {
      // A preview or a reference may need only some of the job's readers.
      if (plan.steps[reader].driven)
        readers_[reader] = plan.steps[reader].source->make_reader(context_.disk);
      for (const std::size_t stream : plan.steps[reader].outputs) {
        needs_lines_ |=
            watches_.try_emplace(stream, plan.streams[stream].stream).first->second.has_required();
      }
    }
    chunk_->batches.resize(plan.streams.size());
  }
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() override {
    queue.cancel();
    if (thread_.joinable()) thread_.join();
    for (const auto& [stream, watch] : watches_)
      add_to(state_.mapped_columns, watch.mapped_columns());
  }

  // Takes every `stride`th delivery, so the driver always knows whose queue has the next one.
  void start(Deliveries deliveries, std::size_t first, std::size_t stride,
             std::size_t threads_per_document) {
    threads = threads_per_document;
    thread_ = std::thread([this, deliveries, first, stride] {
      // Parsing can be shared out and writing cannot, so the writer should have a core to itself.
      if (stride * threads >= std::thread::hardware_concurrency()) std::ignore = nice(kGiveWay);
      try {
        ReadAhead ahead(deliveries, stride);
        for (std::size_t i = first; i < deliveries.size(); i += stride) {
          ahead.approach(i);
          read(*deliveries[i]);
        }
      } catch (const Stopped&) {
        // The queue was cancelled, so nobody is waiting for the rest.
      }
      queue.close();
    });
  }

  ChunkQueue queue;

 private:
  void read(const Delivery& delivery) {
    delivery_ = &delivery;
    hash_.clear();
    plain_ = {};
    route_ = job_.routing->everything();
    has_sent_ = false;
    Outcome outcome;
    ReadEnd end = ReadEnd::whole;
    try {
      read_verified(delivery, buffer_, stop_, outcome, [&](Content& content) { read(content); });
    } catch (const LayoutOutgrown&) {
      end = ReadEnd::outgrown;
    } catch (...) {
      end = ReadEnd::fault;
      chunk_->fault = std::current_exception();
    }
    content_ = nullptr;
    chunk_->end = outcome.fate == Fate::untouched ? end : ReadEnd::failed;
    chunk_->failure = {outcome.fate, std::move(outcome.fault)};
    chunk_->last_id = last_id_;
    chunk_->steps = std::move(counts_);
    chunk_->left_out = std::move(left_out_);
    chunk_->decisions = std::move(decisions_);
    send();
  }

  void read(Content& content) {
    content_ = &content;
    hash_ = content.hash(content.size());
    route_ = job_.route(content, context_);
    plain_ = job_.routing->decrypt(content, *route_);
    read_from_start(SIZE_MAX);
    if (has_operators_) counts_.add(stage_.take_counts());
  }

  // Forgets the delivery's rows, and has each of its readers before the step `end` take its turn.
  void read_from_start(std::size_t end) {
    if (bytes_ > 0 || chunk_->bytes > 0 || last_id_ > 0) {
      for (RowBatch& batch : batches_) batch.clear();
      for (RowBatch& batch : chunk_->batches) batch.clear();
    }
    bytes_ = chunk_->bytes = 0;
    flush_bytes_ = has_operators_ ? kOperatorBatch : chunk_limit();
    last_id_ = 0;
    member_.clear();
    left_out_.clear();
    sheet_remarks_.clear();
    decisions_.clear();
    counts_ = {};
    chunk_->rewound = has_sent_;
    if (has_operators_) stage_.take_counts();
    for (const std::string& member : route_->other_members)
      left_out(std::string(kMemberRemark) + member);
    for (const std::size_t reader : route_->readers) {
      if (reader >= end || !readers_.contains(reader)) continue;
      begin_turn(reader);
      if (!job_.is_empty_list) readers_[reader]->read(*content_, *this);
      end_document();
      count_.adjustments = adjustments;
      count_.in = count_.out + count_.rejected;
      // In a plain load by one reader, the rows that were written say it all.
      if (has_operators_ || readers_.size() > 1) counts_.add(count_);
    }
  }

  void begin_turn(std::size_t reader) {
    if (chunk_->bytes > 0) send();
    reader_ = reader;
    route_->narrow(*content_, reader);
    batches_.resize(step().outputs.size());
    member_.clear();
    id_before_turn_ = last_id_;
    count_ = {step().step().name, StepCount::Role::source};
    adjustments = {};
    if (!has_operators_) return;
    tag_ = delivery_->tag();
    stage_.begin(reader);
  }

  const PlannedStep& step() const { return plan_.steps[reader_]; }

  bool needs_lines() const override { return needs_lines_; }

  // Only all rows of a delivery can be taken back, so the readers before this one go again.
  void rewind() override {
    if (last_id_ == id_before_turn_ && member_.empty() && bytes_ == 0) return;
    const std::size_t reader = reader_;
    read_from_start(reader);
    begin_turn(reader);
  }

  void begin_member(const std::string& name) override {
    if (!member_.empty()) end_document();
    if (chunk_->bytes > 0) send();
    member_ = name;
    tag_ = delivery_->tag() + "/" + name;
    stage_.begin(reader_);
  }

  void end_document() {
    pass_on();
    stage_.finish(reader_);
  }

  void left_out(std::string what) override {
    // A sheet is in no table only if each reader of its workbook has passed over it.
    if (what.starts_with(kSheetRemark) &&
        ++sheet_remarks_[{member_, what}] < route_->count_readers(member_))
      return;
    if (left_out_.size() < kMostRemarks && std::ranges::count(left_out_, what) == 0)
      left_out_.push_back(std::move(what));
  }

  void decided(const std::string& how) override {
    if (decisions_.size() < kMostRemarks)
      decisions_.push_back(member_.empty() ? how : member_ + ": " + how);
  }

  void reject(const RowLinks& links, Fault fault, std::span<const RawValue> values) override {
    ++count_.rejected;
    stage_.reject(step(), links, std::move(fault), values);
  }

  void flush() override {
    pass_on();
    if (!has_operators_) send();
  }

  void pass_on() {
    for (std::size_t table = 0; table < batches_.size(); ++table) {
      RowBatch& rows = batches_[table];
      if (rows.size() == 0) continue;
      check_columns(step().outputs[table], rows);
      count_.out += static_cast<std::int64_t>(rows.size());
      if (has_operators_) {
        stage_.emit(step().outputs[table], rows);
        rows.clear();
      } else {
        chunk_->bytes += rows.bytes();
        std::swap(chunk_->batches[step().outputs[table]], rows);
      }
    }
    bytes_ = 0;
  }

  void check_columns(std::size_t stream, RowBatch& rows) {
    watches_.at(stream).check(
        rows, [this, stream](const RowBatch& all, std::size_t row, Fault fault) {
          const std::vector<std::string> names = plan_.streams[stream].stream.field_names();
          reject(all.links(row), std::move(fault), RowValues(names, all, row).all());
        });
  }

  void leave(std::size_t stream, const RowBatch& rows) override {
    const PlannedStream& planned = plan_.streams[stream];
    if (!planned.is_held && !planned.table) return;
    RowBatch& batch = chunk_->batches[stream];
    const std::size_t first = batch.size();
    batch.append(rows);
    if (!planned.is_held && !planned.identity) {
      for (std::size_t row = first; row < batch.size(); ++row) batch.links(row).id = next_id();
    }
    chunk_->bytes += rows.bytes();
    if (chunk_->bytes >= chunk_limit()) send();
  }

  const std::string& file_of(const RowLinks& /*links*/) const override { return tag_; }

  std::size_t chunk_limit() const { return has_sent_ ? kLaterChunk : kFirstChunk; }

  void send() {
    chunk_->route = route_;
    chunk_->reader = reader_;
    chunk_->member = member_;
    chunk_->hash = hash_;
    chunk_->plain = plain_;
    chunk_->bytes_read = content_ != nullptr ? content_->reached() : 0;
    queue.push(chunk_);
    chunk_->batches.resize(plan_.streams.size());
    has_sent_ = true;
    if (!has_operators_) flush_bytes_ = chunk_limit();
  }

  const Plan& plan_;
  const LoadJob& job_;
  SessionState& state_;  // changed only once the thread has ended
  const TaskContext& context_;
  std::map<std::size_t, std::unique_ptr<Reader>> readers_;  // by step
  std::map<std::size_t, ColumnWatch> watches_;              // by stream
  bool has_operators_;
  bool needs_lines_ = has_operators_;
  Stage stage_;
  const StopFlag& stop_;
  std::vector<char> buffer_;
  std::unique_ptr<Chunk> chunk_ = std::make_unique<Chunk>();

  // Of the delivery in hand:
  const Delivery* delivery_ = nullptr;
  Content* content_ = nullptr;
  std::shared_ptr<const Route> route_;
  std::size_t reader_;  // the step whose turn it is
  std::int64_t id_before_turn_ = 0;
  std::string hash_;
  PlainDigest plain_;
  std::string member_;
  std::string tag_;
  std::vector<std::string> left_out_;
  std::map<std::pair<std::string, std::string>, std::size_t> sheet_remarks_;  // by member and text
  std::vector<std::string> decisions_;
  StepCount count_;  // of this turn
  StepCounts counts_;
  bool has_sent_ = false;

  std::thread thread_;
};

ReadThreads::ReadThreads(const Plan& plan, const LoadJob& job, SessionState& state,
                         Deliveries deliveries, std::size_t threads)
    : stop_(&state.context->stop) {
  // Threads that would get no delivery of their own help with the pieces of another's.
  const std::size_t readers = std::min(threads, deliveries.size());
  // Making an operator may write to `state`, so all are made before any thread reads it.
  while (threads_.size() < readers)
    threads_.push_back(std::make_unique<Thread>(plan, job, state, stop_));
  for (std::size_t i = 0; i < readers; ++i)
    threads_[i]->start(deliveries, i, readers, threads / readers);
}

ReadThreads::~ReadThreads() {
  stop_.request();
}

Chunk& ReadThreads::next() {
  threads_[turn_]->queue.pop(current_);
  if (current_->end != ReadEnd::not_yet) turn_ = (turn_ + 1) % threads_.size();
  return *current_;
}

}  // namespace millrace
