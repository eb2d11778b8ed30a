#include <fmt/core.h>

#include "tasks/http/web_service/caller.h"
#include "tasks/transforms/engine/held_rows.h"
#include "tasks/transforms/engine/operator.h"
#include "tasks/transforms/engine/step.h"

namespace millrace {
namespace {

// Calls are made only once the whole file has been read, so a broken file causes none.
class Calling final : public Operator {
 public:
  Calling(StepSite& site, const CallSettings& settings)
      : Operator(site), settings_(settings), maker_(settings, site.input(0)) {
    Stream& data = pass_fields_on();
    for (const Named<ReplyField>& field : settings.fields)
      data.add(field.name, field.value.parser.type, field.at);
    Stream& faults = pass_fields_on();
    faults.name += "_faults";
    for (ColumnSpec column :
         {ColumnSpec{"status", {Kind::integer}}, ColumnSpec{"reason"}, ColumnSpec{"body"}}) {
      while (faults.find(column.name)) column.name.insert(0, "fault_");
      faults.fields.push_back({column});
    }
  }

  void begin() override {
    held_.emplace(context().disk);
    data_.clear();
    faults_.clear();
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override { held_->hold(0, rows); }

  void finish() override {
    // Each row waits with its question, so that they can leave in the order they came.
    Spool asked(context().disk);
    try {
      held_->drain([&](std::size_t /*input*/, const RowBatch& rows) { ask(rows, asked); });
      if (caller_) caller_->finish();
    } catch (const Error& error) {
      caller_.reset();
      throw Error(fmt::format("step {}: {}", site_.step().name, error.what()));
    }
    RowBatch row;
    asked.drain([&](std::string_view record) {
      const auto size = unpack<std::size_t>(record);
      row.clear();
      row.unpack_row(record.substr(size));
      answer(std::string(record.substr(0, size)), row);
    });
    flush(0, data_);
    flush_faults();
  }

 private:
  const TaskContext& context() const { return *site_.session().context; }

  void start_calling() {
    if (site_.session().preview_rows > 0 && settings_.method != "GET")
      throw Error("a preview changes nothing, so it sends no " + settings_.method);
    for (const std::string& name : settings_.unlisted) {
      context().log.warn(fmt::format(
          "step {}: the API's file does not list the parameter {}, so it goes into the query",
          site_.step().name, in_quotes(name)));
    }
    if (!settings_.repeatable)
      context().log.info(
          fmt::format("step {}: if this run or a file fails before its rows commit, the {}s for it "
                      "are sent again next time",
                      site_.step().name, settings_.method));
    caller_.emplace(settings_, maker_, context());
  }

  void ask(const RowBatch& rows, Spool& asked) {
    if (!caller_) start_calling();
    const std::size_t most = site_.session().preview_rows;
    std::string record;
    for (std::size_t row = 0; row < rows.size() && (most == 0 || previewed_++ < most); ++row) {
      const std::string question = caller_->ask(rows, row);
      record.clear();
      pack(record, question.size());
      rows.pack_row(row, record += question);
      asked.push(record);
    }
  }

  void answer(const std::string& question, const RowBatch& input) {
    std::int64_t rows = 0;
    const std::optional<CallFault> fault =
        caller_->answers.read(question, [&](const RowBatch& found) {
          data_.add_row(input, 0);
          for (std::size_t field = 0; field < found.width(); ++field)
            data_.add(found.cell(0, field));
          site_.count.added += rows++ > 0 ? 1 : 0;
          flush_if_full(0, data_);
        });
    if (!fault) return;
    if (fault->is_missing && settings_.on_missing == OnNoRecord::drop) {
      ++site_.count.filtered;
    } else if (fault->is_missing && settings_.on_missing == OnNoRecord::keep) {
      data_.add_row(input, 0);
      for (std::size_t field = 0; field < settings_.fields.size(); ++field) data_.add_null();
      flush_if_full(0, data_);
    } else {
      faults_.add_row(input, 0);
      fault->status != 0 ? faults_.add_integer(fault->status) : faults_.add_null();
      faults_.add_text(fault->reason);
      faults_.add_text(fault->body);
      if (faults_.size() >= 256) flush_faults();
    }
  }

  // They leave the step too, but count as rejected.
  void flush_faults() {
    site_.count.out -= static_cast<std::int64_t>(faults_.size());
    site_.count.rejected += static_cast<std::int64_t>(faults_.size());
    flush(1, faults_);
  }

  const CallSettings& settings_;
  RequestMaker maker_;
  std::optional<HeldRows> held_;
  std::optional<Caller> caller_;  // lasts from file to file, with its answers
  std::size_t previewed_ = 0;
  RowBatch data_;
  RowBatch faults_;
};

class WebService final : public Transform {
 public:
  std::vector<std::string> own_files() const override {
    return settings_.openapi ? std::vector{settings_.openapi->path} : std::vector<std::string>();
  }
  void outline(OperatorTraits& traits) const override {
    traits = {
        .holds_rows = true, .uses_network = true, .identity = OperatorTraits::Identity::renumbered};
  }
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Calling>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings_.declare(settings);
  }

  CallSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_web_service_step() {
  return std::make_unique<WebService>();
}

}  // namespace millrace
