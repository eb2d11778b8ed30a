#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/row_actions.h"

namespace millrace {
namespace {

enum class OnRejectMark { keep, drop };
std::vector<std::string> names_of(OnRejectMark /*tag*/) {
  return {"keep", "drop"};
}

// The mark is among a row's links, so every later step passes it on.
class Marking final : public Operator {
 public:
  Marking(StepSite& site, const Verbatim& action, OnRejectMark on_reject)
      : Operator(site),
        formulas_(site, site.input(0), traits),
        action_(formulas_.condition(action)) {
    traits.drops_rows = on_reject == OnRejectMark::drop;
    traits.marks_rows = true;
    pass_fields_on();
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    kept_.clear();
    marks_.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      attempt_row(site_, site_.input(0), rows, row, [&] {
        formulas_.load(rows, row);
        const RowAction mark = mark_for(formulas_.evaluate(action_), site_.session().dialect);
        if (mark == RowAction::reject && traits.drops_rows) {
          ++site_.count.filtered;
          return;
        }
        kept_.push_back(row);
        marks_.push_back(mark);
      });
    }
    out_.select(rows, kept_);
    for (std::size_t row = 0; row < marks_.size(); ++row) out_.links(row).action = marks_[row];
    flush(0, out_);
  }

 private:
  Formulas formulas_;
  expression::Expression action_;
  std::vector<std::size_t> kept_;
  std::vector<RowAction> marks_;  // for each of those
  RowBatch out_;
};

class UpdateStrategy final : public Transform {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Marking>(site, action_, on_reject_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.required(
        "action", action_,
        "An expression that gives DD_INSERT, DD_UPDATE, DD_DELETE or DD_REJECT for each row.");
    settings.optional("on_reject", on_reject_,
                      "Whether a row with DD_REJECT goes on to be rejected where it is written, or "
                      "counts as filtered here.");
    declare_scope(settings);
  }

  Verbatim action_;
  OnRejectMark on_reject_ = OnRejectMark::keep;
};

}  // namespace

std::unique_ptr<Step> make_update_strategy_step() {
  return std::make_unique<UpdateStrategy>();
}

}  // namespace millrace
