#include <fmt/core.h>

#include <deque>

#include "tasks/expression/cells.h"
#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/engine/held_rows.h"
#include "tasks/transforms/engine/step.h"

namespace millrace {
namespace {

// The inputs follow one another, so that the order never depends on how rows were batched.
class Uniting final : public Operator {
 public:
  Uniting(StepSite& site, const std::vector<PlacedText>& inputs)
      : Operator(site), places_(inputs.size()) {
    Stream& output = pass_fields_on();
    for (std::size_t input = 1; input < inputs.size(); ++input) {
      if (output.open_reader.empty()) output.open_reader = site.input(input).open_reader;
      for (const Field& field : site.input(input).fields) add_field(field, inputs[input]);
    }
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      for (const ColumnSpec& field : output.fields)
        places_[input].push_back(site.input(input).find(field.name));
    }
    traits = {.holds_rows = true, .identity = OperatorTraits::Identity::renumbered};
  }

  void begin() override {
    held_.clear();
    while (held_.size() + 1 < places_.size()) held_.emplace_back(site_.session().context->disk);
  }

  void push(std::size_t input, const RowBatch& rows) override {
    if (input == 0) {
      pass_on(input, rows);
    } else {
      held_[input - 1].hold(input, rows);
    }
  }

  void finish() override {
    for (HeldRows& held : held_)
      held.drain([&](std::size_t input, const RowBatch& rows) { pass_on(input, rows); });
  }

 private:
  void add_field(const Field& field, const PlacedText& input) {
    Stream& output = outputs[0];
    const auto known = output.find(field.name);
    if (!known) return output.fields.push_back(field);
    output.fields[*known].origins.insert(field.origins.begin(), field.origins.end());
    output.fields[*known].is_undeclared |= field.is_undeclared;
    output.fields[*known].merge_past(field);
    widen_read_as(output.fields[*known], field);
    ColumnType& type = output.fields[*known].type;
    const auto both = covering(type, field.type);
    if (!both) {
      throw SettingError(
          input.at,
          fmt::format("the field {} is {} here, and {} in a stream before; give it one type",
                      in_quotes(field.name), field.type.name(), type.name()));
    }
    type = *both;
  }

  void pass_on(std::size_t input, const RowBatch& rows) {
    const Stream& stream = site_.input(input);
    const std::vector<Field>& fields = outputs[0].fields;
    if (rows.size() == 0) return;
    out_.start_columns(rows);
    for (std::size_t field = 0; field < fields.size(); ++field) {
      const std::optional<std::size_t>& place = places_[input][field];
      if (!place) {
        out_.add_column(nulls(rows.size()));
      } else if (stream.fields[*place].type.kind == Kind::date &&
                 fields[field].type.kind == Kind::timestamp) {
        out_.add_column(as_timestamps(rows.column(*place)));
      } else {
        out_.add_column(rows.column(*place));
      }
    }
    flush(0, out_);
  }

  // The result of each lasts until the next call of either.
  const ColumnVector& nulls(std::size_t count) {
    made_.clear();
    for (std::size_t row = 0; row < count; ++row) {
      made_.start_row({});
      made_.add_null();
    }
    return made_.column(0);
  }

  const ColumnVector& as_timestamps(const ColumnVector& dates) {
    made_.clear();
    std::string room;
    for (std::size_t row = 0; row < dates.size(); ++row) {
      made_.start_row({});
      expression::store(expression::value_of(dates.cell(row), expression::Type::date, room),
                        {Kind::timestamp}, made_);
    }
    return made_.column(0);
  }

  std::vector<std::vector<std::optional<std::size_t>>> places_;  // by input and output field
  std::deque<HeldRows> held_;                                    // for each input but the first
  RowBatch made_;  // one column that the input does not have
  RowBatch out_;
};

class Union final : public Transform {
 public:
  std::vector<PlacedText> inputs() const override { return inputs_; }
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Uniting>(site, inputs_);
  }

 private:
  void declare_own(Settings& settings) override {
    settings.required(
        "from", inputs_,
        "The streams. Fields go together by name, and are NULL where a stream lacks them.");
    if (settings.read_cleanly() && inputs_.size() < 2)
      settings.reject("from", "a union needs a list of at least two streams");
  }

  std::vector<PlacedText> inputs_;
};

}  // namespace

std::unique_ptr<Step> make_union_step() {
  return std::make_unique<Union>();
}

}  // namespace millrace
