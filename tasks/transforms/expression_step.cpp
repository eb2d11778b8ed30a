#include <fmt/core.h>

#include <numeric>
#include "tasks/transforms/engine/step.h"

#include "tasks/transforms/variable_fields.h"
#include "tasks/transforms/window_calls.h"

namespace millrace {
namespace {

struct ExpressionSettings {
  std::vector<Named<FieldSettings>> variables;
  std::vector<Named<FieldSettings>> fields;
  std::vector<PlacedText> drop;
  std::vector<PlacedText> keep;
};

class Computing final : public Operator {
 public:
  Computing(StepSite& site, const ExpressionSettings& settings)
      : Operator(site),
        formulas_(site, site.input(0), traits),
        windows_(formulas_),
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
    if (!settings.keep.empty()) keep_only(settings.keep);
    for (const Named<FieldSettings>& field : settings.fields) require_passed_on(field);
    for (const Part& part : parts_) {
      if (part.is_computed) wanted_.push_back(part.index);
    }
    describe_state();
  }

  void begin() override {
    variables_.reset();
    windows_.reset();
    waiting_.clear();
  }
  void keep() override {
    variables_.keep();
    windows_.keep();
  }
  void undo() override {
    variables_.undo();
    windows_.undo();
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    const std::size_t ahead = windows_.rows_ahead();
    if (ahead == 0) return compute_first(rows, rows.size());
    waiting_.append(rows);
    // The rows that stay are copied, which is worth it only if as many go.
    if (waiting_.size() < 2 * ahead) return;
    compute_first(waiting_, waiting_.size() - ahead);
    std::vector<std::size_t> last_rows(ahead);
    std::iota(last_rows.begin(), last_rows.end(), waiting_.size() - ahead);
    RowBatch rest;
    rest.select(waiting_, last_rows);
    waiting_ = std::move(rest);
  }

  void finish() override {
    compute_first(waiting_, waiting_.size());
    waiting_.clear();
  }

 private:
  // A field of the output: one of the input's, or one of `computed_`.
  struct Part {
    std::size_t index = 0;
    bool is_computed = false;
  };

  void keep_only(const std::vector<PlacedText>& names) {
    const Stream all = std::exchange(outputs[0], {site_.step().name});
    const std::vector<Part> all_parts = std::exchange(parts_, {});
    for (const std::size_t place : all.indexes_of(names)) {
      outputs[0].fields.push_back(all.fields[place]);
      parts_.push_back(all_parts[place]);
    }
  }

  // Only the output's fields are evaluated, so a SETVARIABLE in any other would be lost.
  void require_passed_on(const Named<FieldSettings>& field) const {
    if (outputs[0].find(field.name)) return;
    throw SettingError(field.at,
                       fmt::format("`keep` or `drop` leaves {} out, so it would never be computed; "
                                   "pass it on, or move it to `variables`",
                                   in_quotes(field.name)));
  }

  void describe_state() {
    windows_.settle();
    has_windows_ = !windows_.first_name().empty();
    traits.holds_rows = windows_.rows_ahead() > 0;
    if (!variables_.carried().empty()) {
      traits.state = fmt::format("carries {} from row to row", variables_.carried());
    } else if (has_windows_) {
      traits.state = fmt::format("calls {}, which depends on other rows", windows_.first_name());
    }
    traits.mixes_files |= !traits.state.empty();
  }

  void compute_first(const RowBatch& rows, std::size_t count) {
    const Stream& stream = site_.input(0);
    results_.clear();
    kept_.clear();
    for (std::size_t row = 0; row < count; ++row) {
      results_.start_row({});
      const bool done = attempt_row(site_, stream, rows, row, [&] { compute(rows, row); });
      if (done) {
        kept_.push_back(row);
      } else {
        results_.drop_row();
      }
      // Computed text may be far longer than what it is made of.
      if (results_.bytes() >= 3 * rows.bytes() + (1U << 20U)) pass_on(rows);
    }
    pass_on(rows);
  }

  void compute(const RowBatch& rows, std::size_t row) {
    if (has_windows_) windows_.begin_row(rows, row);
    formulas_.load(rows, row);
    variables_.evaluate();
    for (const std::size_t field : wanted_) computed_[field].add_to(results_, formulas_);
    if (has_windows_) windows_.end_row();
  }

  // Emits the rows that were computed so far.
  void pass_on(const RowBatch& rows) {
    if (kept_.empty()) return;
    out_.start_columns(rows, kept_);
    std::size_t result = 0;
    for (const Part& part : parts_) {
      if (part.is_computed) {
        out_.add_column(results_.column(result++));
      } else {
        out_.add_column(rows.column(part.index), kept_);
      }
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
  WindowCalls windows_;
  bool has_windows_ = false;
  VariableFields variables_;
  std::vector<ComputedField> computed_;
  std::vector<Part> parts_;          // of an output row
  std::vector<std::size_t> wanted_;  // the computed fields that the output has, in its order
  std::vector<std::size_t> kept_;    // the input's rows that were not rejected
  RowBatch results_;                 // for each of those, a value of each wanted field
  RowBatch waiting_;                 // for the later rows that LEAD looks at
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
    settings.optional("keep", settings_.keep, "The only fields that are passed on, in this order.");
    declare_scope(settings);
    if (settings.read_cleanly() && settings.given("keep") &&
        (settings_.keep.empty() || !settings_.drop.empty()))
      settings.reject("keep", "`keep` needs at least one field, and takes the place of `drop`");
  }

  ExpressionSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_expression_step() {
  return std::make_unique<ExpressionStep>();
}

}  // namespace millrace
