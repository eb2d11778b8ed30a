#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "tasks/targets/sink.h"
#include "tasks/transforms/engine/operator.h"
#include "tasks/transforms/engine/step.h"
#include "tasks/transforms/engine/stored_values.h"

namespace millrace {
namespace {

constexpr std::string_view kSequenceMark = "sequence";
// Its names are WORKFLOW.TASK:STEP, for each step that has given numbers in that session.
constexpr std::string_view kSequenceStepMark = "sequence step";

std::optional<std::int64_t> whole_number(const std::string& text) {
  std::int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

struct SequenceSettings {
  PlacedText field;
  Quantity start{1};
  Count increment{1};
};

bool has_sql(Sink& sink) try {
  sink.sql();
  return true;
} catch (const Error&) {
  return false;
}

// The last number is read and saved with each file, so it is undone and committed with its rows.
class Numbering final : public Operator {
 public:
  Numbering(StepSite& site, const SequenceSettings& settings)
      : Operator(site), settings_(settings) {
    site.input(0).refuse_hiding(settings.field.text, settings.field.at);
    const ColumnSpec column{settings.field.text, {Kind::integer}};
    place_ = pass_fields_on().put({column}, settings.field.at);
    traits.is_serial = true;
    traits.numbered_field = settings.field.text;
  }

  void begin() override {
    last_ = saved_number(site_.step().name);
    if (!ledger().stored_value(kSequenceStepMark, session_prefix() + site_.step().name))
      take_over();
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    if (rows.size() == 0) return;
    numbers_.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) numbers_.add_integer(next());
    out_.start_columns(rows);
    for (std::size_t field = 0; field < outputs[0].fields.size(); ++field)
      out_.add_column(field == place_ ? numbers_ : rows.column(field));
    flush(0, out_);
  }

  void finish() override {
    // Not before now, so that other steps that were renamed with this one see them too.
    for (const std::string& name : std::exchange(former_names_, {}))
      ledger().store_value(kSequenceStepMark, name, std::nullopt);
    if (last_) ledger().store_value(kSequenceMark, site_.step().name, std::to_string(*last_));
  }

 private:
  Ledger& ledger() const { return site_.session().sink->ledger(); }

  std::string session_prefix() const {
    const TaskContext& context = *site_.session().context;
    return fmt::format("{}.{}:", context.workflow, context.task);
  }

  std::optional<std::int64_t> saved_number(const std::string& step) const {
    const auto saved = ledger().stored_value(kSequenceMark, step);
    if (!saved) return std::nullopt;
    if (const auto number = whole_number(*saved)) return number;
    throw Error(
        fmt::format("sequence {} has the value {} in _millrace_marks; make it a whole number", step,
                    in_quotes(*saved)));
  }

  // A step that is new to its session may be an old one under another name. So it goes on from
  // those that the session no longer has and, if it has never counted, from what its tables hold.
  void take_over() {
    const bool has_counted = last_.has_value();
    const std::string prefix = session_prefix();
    for (const auto& [name, step] : ledger().stored_values(kSequenceStepMark)) {
      if (name != prefix + step || site_.has_step(step)) continue;
      last_ = std::max(last_, saved_number(step));
      former_names_.insert(name);
    }
    ledger().store_value(kSequenceStepMark, prefix + site_.step().name, site_.step().name);
    if (has_counted || !has_sql(*site_.session().sink)) return;
    for (const auto& [table, column] :
         site_.columns_of(*outputs[0].fields[place_].origins.begin())) {
      const auto highest = highest_stored_value(site_.session(), table, column);
      last_ = std::max(last_, whole_number(highest.value_or("")));
    }
  }

  std::int64_t next() {
    std::int64_t number = settings_.start.value;
    if (last_ && __builtin_add_overflow(*last_, settings_.increment.value, &number)) {
      throw Error(
          fmt::format("sequence {} has reached the largest integer; use a step of another name",
                      site_.step().name));
    }
    return last_.emplace(std::max(number, settings_.start.value));
  }

  const SequenceSettings& settings_;
  std::size_t place_;
  std::optional<std::int64_t> last_;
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
                      "The lowest number. The database keeps the last one under the step's name.");
    settings.optional("increment", settings_.increment, "From one number to the next.");
  }

  SequenceSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_sequence_step() {
  return std::make_unique<Sequence>();
}

}  // namespace millrace
