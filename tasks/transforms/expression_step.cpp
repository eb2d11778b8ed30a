#include <fmt/core.h>

#include "tasks/transforms/engine/step.h"
#include "tasks/transforms/variable_fields.h"

namespace millrace {
namespace {

struct ExpressionSettings {
  std::vector<Named<FieldSettings>> variables;
  std::vector<Named<FieldSettings>> fields;
  std::vector<PlacedText> drop;
};

class Computing final : public Operator {
 public:
  Computing(StepSite& site, const ExpressionSettings& settings)
      : Operator(site),
        formulas_(site, site.input(0), traits),
        variables_(settings.variables, site.input(0), formulas_) {
    const Stream& input = site.input(0);
    Stream& output = pass_fields_on();
    for (std::size_t field = 0; field < input.fields.size(); ++field)
      parts_.push_back({.index = field});
    for (const Named<FieldSettings>& field : settings.fields) {
      refuse_fields_above(field, output);
      const std::size_t place =
          output.put(computed_.emplace_back(field, formulas_).field(), field.at);
      parts_.resize(output.fields.size());
      if (parts_[place].is_computed)
        throw SettingError(field.at, "names ignore case, so this field is given twice");
      parts_[place] = {.index = computed_.size() - 1, .is_computed = true};
    }
    const std::vector<std::size_t> used = formulas_.used_fields();
    for (const Named<FieldSettings>& field : settings.fields) {
      if (std::ranges::count(used, input.find(field.name)) == 0)
        input.refuse_hiding(field.name, field.at);
    }
    for (const PlacedText& name : settings.drop) {
      const auto place = static_cast<std::ptrdiff_t>(output.index_of(name));
      output.fields.erase(output.fields.begin() + place);
      parts_.erase(parts_.begin() + place);
    }
    for (const Part& part : parts_) {
      if (part.is_computed) wanted_.push_back(part.index);
    }
    if (variables_.carried().empty()) return;
    traits.state = fmt::format("carries {} from row to row", variables_.carried());
    traits.mixes_files = true;
  }

  void begin() override { variables_.reset(); }
  void keep() override { variables_.keep(); }
  void undo() override { variables_.undo(); }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    const Stream& stream = site_.input(0);
    results_.clear();
    kept_.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      results_.start_row({});
      const bool done = attempt_row(site_, stream, rows, row, [&] { compute(rows, row); });
      done ? kept_.push_back(row) : results_.drop_row();
      // Computed text may be far longer than what it is made of.
      if (results_.bytes() >= 3 * rows.bytes() + (1U << 20U)) pass_on(rows);
    }
    pass_on(rows);
  }

 private:
  // A field of the output: one of the input's, or one of `computed_`.
  struct Part {
    std::size_t index = 0;
    bool is_computed = false;
  };

  void compute(const RowBatch& rows, std::size_t row) {
    formulas_.load(rows, row);
    variables_.evaluate();
    for (const std::size_t field : wanted_) computed_[field].add_to(results_, formulas_);
  }

  // Emits the rows that were computed so far.
  void pass_on(const RowBatch& rows) {
    if (kept_.empty()) return;
    out_.start_columns(rows, kept_);
    std::size_t result = 0;
    for (const Part& part : parts_) {
      part.is_computed ? out_.add_column(results_.column(result++))
                       : out_.add_column(rows.column(part.index), kept_);
    }
    results_.clear();
    kept_.clear();
    flush(0, out_);
  }

  // As in PowerCenter, a name always means the input's field, so these would be "nothing named".
  void refuse_fields_above(const Named<FieldSettings>& field, const Stream& output) {
    const auto variables = formulas_.own.find;
    formulas_.own.find = [&](std::string_view name) {
      auto symbol = variables(name);
      if (symbol || site_.input(0).find(name) || !output.find(name)) return symbol;
      throw Error(
          fmt::format("{} is computed by this step too, so other fields cannot use it; compute it "
                      "under `variables`",
                      in_quotes(name)));
    };
    formulas_.compile(field.value.value);
    formulas_.own.find = variables;
  }

  Formulas formulas_;
  VariableFields variables_;
  std::vector<ComputedField> computed_;
  std::vector<Part> parts_;          // of an output row
  std::vector<std::size_t> wanted_;  // the computed fields that the output has, in its order
  std::vector<std::size_t> kept_;    // the input's rows that were not rejected
  RowBatch results_;                 // for each of those, a value of each wanted field
  RowBatch out_;
};

class ExpressionStep final : public Transform {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Computing>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.optional("variables", settings_.variables,
                      "Values that are worked out first, in order, and are not passed on. Each "
                      "lasts until the next row.");
    settings.optional("fields", settings_.fields,
                      "Fields to add, or to put in place of those of the same name.");
    settings.optional("drop", settings_.drop, "Fields that are not passed on.");
    declare_scope(settings);
  }

  ExpressionSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_expression_step() {
  return std::make_unique<ExpressionStep>();
}

}  // namespace millrace
