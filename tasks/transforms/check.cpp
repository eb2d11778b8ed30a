#include <fmt/core.h>

#include "tasks/system/disk.h"
#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/engine/step.h"

namespace millrace {
namespace {

enum class Severity { error, warn };
std::vector<std::string> names_of(Severity /*tag*/) {
  return {"error", "warn"};
}

class Checking final : public Operator {
 public:
  Checking(StepSite& site, const Verbatim& condition)
      : Operator(site),
        source_(condition.text),
        formulas_(site, site.input(0), traits),
        condition_(formulas_.condition(condition)) {
    if (traits.sets_variables)
      throw SettingError(condition.at, "a check only looks; set variables in an expression step");
    outputs.push_back(site.input(0));
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    kept_.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (attempt_row(site_, site_.input(0), rows, row, [&] { check(rows, row); }))
        kept_.push_back(row);
    }
    if (kept_.size() == rows.size()) return site_.emit(0, rows);
    passed_.select(rows, kept_);
    flush(0, passed_);
  }

 private:
  // Throws Error for a row error.
  void check(const RowBatch& rows, std::size_t row) {
    try {
      formulas_.load(rows, row);
      if (formulas_.evaluate(condition_).is_true()) return;
    } catch (const expression::AbortCalled&) {
      throw;
    } catch (const DiskError&) {
      throw;
    } catch (const Error&) {
      if (!traits.only_warns) throw;
    }
    if (!traits.only_warns) throw Error(failure(rows, row));
    ++site_.count.adjustments.warned;
  }

  std::string failure(const RowBatch& rows, std::size_t row) const {
    std::vector<std::string> values;
    for (const std::size_t field : formulas_.used_fields()) {
      const Cell cell = rows.cell(row, field);
      values.push_back(fmt::format("{} is {}", site_.input(0).fields[field].name,
                                   cell.is_null() ? "NULL" : in_quotes(cell_text(cell))));
    }
    return fmt::format("the check `{}` fails{}{}", trim(source_), values.empty() ? "" : ": ",
                       join(values, ", "));
  }

  const std::string& source_;
  Formulas formulas_;
  expression::Expression condition_;
  std::vector<std::size_t> kept_;
  RowBatch passed_;
};

class Check final : public Transform {
 public:
  void outline(OperatorTraits& traits) const override {
    traits.is_check = true;
    traits.only_warns = severity_ == Severity::warn;
  }
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Checking>(site, condition_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.required("condition", condition_,
                      "An expression. A row for which it is false or NULL fails the check.");
    settings.optional("severity", severity_, "With `warn`, such a row is only counted.");
  }

  Verbatim condition_;
  Severity severity_ = Severity::error;
};

}  // namespace

std::unique_ptr<Step> make_check_step() {
  return std::make_unique<Check>();
}

}  // namespace millrace
