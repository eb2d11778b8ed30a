#include "tasks/session/graph/graph_load.h"

#include <fmt/core.h>
#include <utility>

namespace millrace {

class GraphLoad::Writer final : public RowWriter {
 public:
  Writer(GraphLoad& load, std::size_t reader, const LoadJob& job)
      : load_(load), reader_(reader), job_(job) {}

  void begin_file(std::int64_t file_id, const std::string& tag) override {
    load_.begin_file(reader_, job_, file_id, tag);
  }
  void write(std::size_t table, const RowBatch& rows, const std::string& tag) override {
    load_.take(table, rows, tag);
  }
  Written end_file() override { return load_.end_file(); }

  void remove(const Load& load) override {
    const WiredStep* mixer = load_.wiring_.find([&](const WiredStep& step) {
      return step.step().scope == StateScope::run && step.traits.mixes_files &&
             step.readers.contains(reader_);
    });
    if (mixer != nullptr && job_.origin != LoadJob::Origin::file) {
      throw BadData(
          fmt::format("it would replace an earlier delivery of its name, which step {} has "
                      "combined with other files",
                      mixer->step().name),
          fmt::format("Take that delivery's share out of the results and delete row {} of "
                      "_millrace_files, or deliver only the difference under another name.",
                      load.id));
    }
    load_.rows_->remove(load);
  }

 private:
  GraphLoad& load_;
  std::size_t reader_;
  const LoadJob& job_;
};

class GraphLoad::ReaderRoute final : public Route {
 public:
  ReaderRoute(GraphLoad& load, std::size_t reader, const LoadJob& job)
      : load_(load), reader_(reader), job_(job) {}

  std::unique_ptr<ReadPlan> plan(Catalogue& catalogue) override {
    return plan_parallel_phase(load_.wiring_, reader_, load_.state_, load_.blamed_, catalogue);
  }
  std::unique_ptr<RowWriter> prepare(Target& target, std::vector<TableSpec> tables) override {
    load_.rows_ = target.prepare(std::move(tables));
    return std::make_unique<Writer>(load_, reader_, job_);
  }

 private:
  GraphLoad& load_;
  std::size_t reader_;
  const LoadJob& job_;
};

GraphLoad::GraphLoad(const Wiring& wiring, SessionState& state, const BlamedFiles& blamed)
    : wiring_(wiring),
      state_(state),
      blamed_(blamed),
      late_(wiring, state,
            [this](std::size_t stream, RowBatch& rows, const LatePhases::Origin& origin) {
              receive(stream, rows, origin);
            }) {}

std::unique_ptr<Route> GraphLoad::route(std::size_t reader, const LoadJob& job) {
  return std::make_unique<ReaderRoute>(*this, reader, job);
}

void GraphLoad::begin_file(std::size_t reader, const LoadJob& job, std::int64_t file_id,
                           const std::string& tag) {
  empty_replaced_tables(reader, job);
  rows_->begin_file(file_id, tag);
  late_.begin_file(reader, {file_id, tag});
  state_.rereads = job.origin == LoadJob::Origin::file ||
                   (job.origin == LoadJob::Origin::query && state_.context->pass == nullptr);
  file_id_ = file_id;
  last_id_ = 0;
  refused_.clear();
  refusals_ = {};
  rejected_.erase(file_id);
}

// With the first file that loads, so an empty poll or a bad file never empties a table. Files that
// a failed run has archived are never read again, so until a run succeeds they count as one's.
void GraphLoad::empty_replaced_tables(std::size_t reader, const LoadJob& job) {
  const TaskContext& context = *state_.context;
  const bool reads_once =
      job.origin == LoadJob::Origin::pass || job.origin == LoadJob::Origin::list;
  for (const std::size_t table : wiring_.replaced_tables) {
    if (!wiring_.steps[*wiring_.streams[wiring_.table_streams[table]].producer].readers.contains(
            reader))
      continue;
    const std::string& name = wiring_.tables[table].name;
    const std::string token =
        fmt::format("{}, {}", context.workflow, reads_once ? context.effort_token : job.token);
    if (state_.target->ledger().mark("replaced", lower(name)) == token) continue;
    if (reads_once) context.flow.secure_history();
    state_.target->empty(name);
    state_.target->ledger().set_mark("replaced", lower(name), token);
  }
}

void GraphLoad::take(std::size_t channel, const RowBatch& rows, const std::string& tag) {
  for (std::size_t row = 0; row < rows.size(); ++row)
    last_id_ = std::max(last_id_, rows.links(row).id);
  if (channel < wiring_.tables.size()) return write(channel, rows, tag);
  late_.hold(channel - wiring_.tables.size(), rows, tag);
}

Written GraphLoad::end_file() {
  Written written;
  try {
    written.effects = late_.end_file();
  } catch (const RowFault& bad) {
    throw Refused(bad.fault);
  }
  add_written(written);
  last_file_ = file_id_;
  return written;
}

// Only when the file has ended is it known which ids are free.
void GraphLoad::receive(std::size_t stream, RowBatch& rows, const LatePhases::Origin& origin) {
  if (of_run_phase_) {
    rows_->begin_file(file_id_ = origin.file_id, origin.tag);
    last_id_ = 0;
  }
  const WiredStream& wired = wiring_.streams[stream];
  for (std::size_t row = 0; !wired.identity && row < rows.size(); ++row)
    rows.links(row).id = ++last_id_;
  if (stream == wiring_.rejects) count_rejects(rows);
  write(*wired.table, rows, origin.tag);
  if (of_run_phase_) add_written((*of_run_phase_)[file_id_]);
}

void GraphLoad::write(std::size_t table, const RowBatch& rows, const std::string& tag) {
  const WiredStream& wired = wiring_.streams[wiring_.table_streams[table]];
  if (!wiring_.rejects || !wired.producer) return rows_->write(table, rows, tag);
  if (!write_or_undo(table, rows, tag)) return;
  const std::string& step = wiring_.steps[*wired.producer].step().name;
  const std::vector<std::string> names = wired.stream.field_names();
  RowBatch one;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    one.clear();
    one.start_row(rows.links(row));
    for (const Cell& cell : rows.row(row, names.size())) one.add(rows, cell);
    const std::optional<Fault> fault = write_or_undo(table, one, tag);
    if (!fault) continue;
    const RowBatch reject = reject_row(step, one.links(0), *fault, RowValues(names, one, 0).all(),
                                       state_.context->log.secrets());
    count_rejects(reject);
    refused_[tag].append(reject);
    refusals_.add({.step = step, .role = StepCount::Role::target, .out = -1, .rejected = 1});
  }
}

std::optional<Fault> GraphLoad::write_or_undo(std::size_t table, const RowBatch& rows,
                                              const std::string& tag) {
  state_.target->mark();
  try {
    rows_->write(table, rows, tag);
  } catch (const Refused& refused) {
    state_.target->undo();
    return refused.fault;
  }
  state_.target->keep();
  return std::nullopt;
}

void GraphLoad::count_rejects(const RowBatch& rows) {
  Rejected& rejected = rejected_[file_id_];
  if (rejected.count == 0) {
    const auto cells = rows.row(0, rows.width());
    rejected.first = {.cause = fmt::format("step {}: {}", rows.text(cells[0]), rows.text(cells[2])),
                      .at = {rows.links(0).line}};
    if (rejected.first.cause.ends_with('.')) rejected.first.cause.pop_back();
  }
  rejected.count += static_cast<std::int64_t>(rows.size());
  const std::int64_t most = wiring_.settings->max_rejects.value;
  if (rejected.count <= most) return;
  throw Refused(fmt::format("more than {} had errors, the first in {}", counted(most, "row"),
                            rejected.first.cause),
                "Correct the file, or raise `max_rejects`.", rejected.first.at);
}

void GraphLoad::add_written(Written& written) {
  for (auto& [tag, rows] : std::exchange(refused_, {})) {
    for (std::size_t row = 0; row < rows.size(); ++row) rows.links(row).id = ++last_id_;
    rows_->write(*wiring_.streams[*wiring_.rejects].table, rows, tag);
  }
  const Written more = rows_->end_file();
  written.rows.add(more.rows);
  written.overwrites.add(more.overwrites);
  written.effects.steps.add(std::exchange(refusals_, {}));
}

std::map<std::int64_t, Written> GraphLoad::end_run() {
  if (last_file_ == 0) return {};
  of_run_phase_.emplace();
  refused_.clear();
  refusals_ = {};
  const auto blame = [](std::int64_t file_id, const Fault& fault) {
    if (fault.at.line == 0) throw Error(fmt::format("{}. {}", fault.cause, fault.remedy));
    throw FileBlamed(file_id, fault);
  };
  try {
    const Effects effects = late_.end_run();
    if (!effects.steps.entries().empty()) (*of_run_phase_)[last_file_].effects.add(effects);
  } catch (const RowFault& bad) {
    blame(late_.origin(bad.origin).file_id, bad.fault);
  } catch (const Refused& refused) {
    blame(file_id_, refused.fault);
  }
  return std::move(*of_run_phase_);
}

}  // namespace millrace
