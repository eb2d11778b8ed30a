#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/engine/step.h"

namespace millrace {
namespace {

enum class Unrouted { keep, drop };
std::vector<std::string> names_of(Unrouted /*tag*/) {
  return {"keep", "drop"};
}

class Routing final : public Operator {
 public:
  Routing(StepSite& site, const std::vector<Named<Verbatim>>& groups, Unrouted rest)
      : Operator(site), formulas_(site, site.input(0), traits) {
    for (const Named<Verbatim>& group : groups) {
      conditions_.push_back(formulas_.condition(group.value));
      pass_fields_on().name = group.name;
    }
    if (rest == Unrouted::keep) pass_fields_on().name += "_default";
    traits.drops_rows = true;
    routed_.resize(outputs.size());
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    const Stream& stream = site_.input(0);
    for (std::vector<std::size_t>& group : routed_) group.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!attempt_row(site_, stream, rows, row, [&] { choose_groups(rows, row); })) continue;
      if (chosen_.empty()) {
        ++site_.count.filtered;
      } else {
        site_.count.added += std::ssize(chosen_) - 1;
      }
      for (const std::size_t group : chosen_) routed_[group].push_back(row);
    }
    for (std::size_t group = 0; group < routed_.size(); ++group) {
      out_.select(rows, routed_[group]);
      flush(group, out_);
    }
  }

 private:
  void choose_groups(const RowBatch& rows, std::size_t row) {
    formulas_.load(rows, row);
    chosen_.clear();
    for (std::size_t group = 0; group < conditions_.size(); ++group) {
      if (formulas_.evaluate(conditions_[group]).is_true()) chosen_.push_back(group);
    }
    if (chosen_.empty() && outputs.size() > conditions_.size())
      chosen_.push_back(conditions_.size());
  }

  Formulas formulas_;
  std::vector<expression::Expression> conditions_;
  std::vector<std::size_t> chosen_;
  std::vector<std::vector<std::size_t>> routed_;  // by group, its rows of the input
  RowBatch out_;
};

class Router final : public Transform {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Routing>(site, groups_, rest_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.required("groups", groups_,
                      "Each group's condition. A row goes to every group that it matches.");
    settings.optional("default", rest_, "Whether the other rows go to the stream NAME_default.");
    declare_scope(settings);
    if (settings.read_cleanly() && groups_.empty())
      settings.reject("groups", "a router needs at least one group");
  }

  std::vector<Named<Verbatim>> groups_;
  Unrouted rest_ = Unrouted::keep;
};

}  // namespace

std::unique_ptr<Step> make_router_step() {
  return std::make_unique<Router>();
}

}  // namespace millrace
