#include <fmt/core.h>

#include <utility>

#include "tasks/system/parsing.h"
#include "tasks/targets/sink.h"
#include "tasks/transforms/engine/operator.h"
#include "tasks/transforms/engine/step.h"
#include "tasks/transforms/engine/stored_values.h"

namespace millrace {
namespace {

constexpr std::string_view kSequenceMark = "sequence";
// Its names are WORKFLOW.TASK:STEP, for each step that has given numbers in that session.
constexpr std::string_view kSequenceStepMark = "sequence step";

struct SequenceSettings {
  PlacedText field;
  Quantity start{1};
  Count increment{1};
  std::optional<Quantity> end;
  std::optional<Quantity> cycle_from;
  std::optional<std::string> counter;
  bool resets = false;
};

bool has_sql(Sink& sink) try {
  sink.sql();
  return true;
} catch (const Error&) {
  return false;
}

// The last number is read and saved with each file, so it is undone and committed with its rows.
// In between it is in the session's state, where steps that share a counter all find it.
class Numbering final : public Operator {
 public:
  Numbering(StepSite& site, const SequenceSettings& settings)
      : Operator(site), settings_(settings), counter_(settings.counter.value_or(site.step().name)) {
    site.input(0).refuse_hiding(settings.field.text, settings.field.at);
    const ColumnSpec column{settings.field.text, {Kind::integer}};
    place_ = pass_fields_on().put({column}, settings.field.at);
    traits.is_serial = true;
    if (!settings.resets && !settings.cycle_from) traits.numbered_field = settings.field.text;
    if (!settings.resets) return;
    traits.state = "numbers its rows afresh";
    traits.mixes_files = true;
  }

  void begin() override {
    if (settings_.resets) {
      if (site_.step().scope == StateScope::file) last().reset();
      return keep();
    }
    // A counter that has a name of its own is not lost when its step is renamed.
    if (!settings_.counter &&
        !ledger().stored_value(kSequenceStepMark, session_prefix() + site_.step().name))
      take_over();
  }
  void keep() override { kept_ = last(); }
  void undo() override { last() = kept_; }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    if (rows.size() == 0) return;
    numbers_.clear();
    std::optional<std::int64_t>& number = last();
    for (std::size_t row = 0; row < rows.size(); ++row)
      numbers_.add_integer(number.emplace(after(number)));
    out_.start_columns(rows);
    for (std::size_t field = 0; field < outputs[0].fields.size(); ++field)
      out_.add_column(field == place_ ? numbers_ : rows.column(field));
    flush(0, out_);
  }

  void finish() override {
    // Not before now, so that other steps that were renamed with this one see them too.
    for (const std::string& name : std::exchange(former_names_, {}))
      ledger().store_value(kSequenceStepMark, name, std::nullopt);
    if (!settings_.resets && last())
      ledger().store_value(kSequenceMark, counter_, std::to_string(*last()));
  }

 private:
  Ledger& ledger() const { return site_.session().sink->ledger(); }

  std::optional<std::int64_t>& last() {
    SessionState& session = site_.session();
    if (settings_.resets) return session.run_counters[counter_];
    if (!session.counters.contains(counter_))
      session.counters.emplace(counter_, saved_number(counter_));
    return session.counters.at(counter_);
  }

  std::string session_prefix() const {
    const TaskContext& context = *site_.session().context;
    return fmt::format("{}.{}:", context.workflow, context.task);
  }

  std::optional<std::int64_t> saved_number(const std::string& step) const {
    const auto saved = ledger().stored_value(kSequenceMark, step);
    if (!saved) return std::nullopt;
    if (const auto number = parse_number(*saved)) return number;
    throw Error(
        fmt::format("sequence {} has the value {} in _millrace_marks; make it a whole number", step,
                    in_quotes(*saved)));
  }

  // A step that is new to its session may be an old one under another name. So it goes on from
  // those that the session no longer has and, if it has never counted, from what its tables hold.
  void take_over() {
    const bool has_counted = last().has_value();
    const std::string prefix = session_prefix();
    for (const auto& [name, step] : ledger().stored_values(kSequenceStepMark)) {
      if (name != prefix + step || site_.has_step(step)) continue;
      last() = std::max(last(), saved_number(step));
      former_names_.insert(name);
    }
    ledger().store_value(kSequenceStepMark, prefix + site_.step().name, site_.step().name);
    if (has_counted || !has_sql(*site_.session().sink)) return;
    for (const auto& [table, column] :
         site_.columns_of(*outputs[0].fields[place_].origins.begin())) {
      const auto highest = highest_stored_value(site_.session(), table, column);
      last() = std::max(last(), parse_number(highest.value_or("")));
    }
  }

  std::int64_t after(std::optional<std::int64_t> previous) const {
    const std::int64_t end = settings_.end ? settings_.end->value : INT64_MAX;
    const std::int64_t increment = settings_.increment.value;
    if (!previous) return settings_.start.value;
    // A cycle may lead below `start`.
    if (*previous <= end - increment)
      return std::max(*previous + increment, settings_.cycle_from ? 0 : settings_.start.value);
    if (settings_.cycle_from) return settings_.cycle_from->value;
    throw Error(fmt::format("sequence {} has reached {}", site_.step().name,
                            settings_.end
                                ? fmt::format("its end, {}; raise `end`, or set `cycle_from`", end)
                                : "the largest integer; use a step of another name"));
  }

  const SequenceSettings& settings_;
  std::string counter_;
  std::size_t place_;
  std::optional<std::int64_t> kept_;
  std::set<std::string> former_names_;  // of marks
  ColumnVector numbers_;
  RowBatch out_;
};

class Sequence final : public Transform {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Numbering>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.required("field", settings_.field, "The field that gets the numbers.");
    settings.optional("start", settings_.start,
                      "The first number. Without `cycle_from`, it is also the lowest.");
    settings.optional("increment", settings_.increment, "From one number to the next.");
    settings.optional("end", settings_.end, "The highest number. To pass it fails the task.");
    settings.optional("cycle_from", settings_.cycle_from,
                      "The number to go on with once `end` is passed.");
    settings.optional("counter", settings_.counter,
                      "The name under which the database keeps the last number. Steps that have "
                      "the same one share their numbers. Default: the step's name.");
    settings.optional("reset", settings_.resets,
                      "Start afresh in each run or, with `scope: file`, in each file.");
    declare_scope(settings);
    if (!settings.read_cleanly()) return;
    if (settings_.resets && !scope) scope = StateScope::run;
    if (!settings_.resets && settings.given("scope"))
      settings.reject("scope", "this has no effect without `reset: true`");
    const std::int64_t first =
        std::max(settings_.start.value, settings_.cycle_from.value_or(Quantity()).value);
    if (settings_.end && settings_.end->value < first)
      settings.reject("end", "this is below `start` or `cycle_from`");
  }

  SequenceSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_sequence_step() {
  return std::make_unique<Sequence>();
}

}  // namespace millrace
