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
    for (std::size_t field = 0; field < input.fields.size(); ++field) parts_.push_back({field, 1});
    for (const Named<FieldSettings>& field : settings.fields) {
      refuse_fields_above(field, output);
      const std::size_t place =
          output.put(field.name, computed_.emplace_back(field, formulas_).type(), field.at);
      parts_.resize(output.fields.size());
      if (parts_[place].cells == 0 && parts_[place].first != kUnset)
        throw SettingError(field.at, "names ignore case, so this field is given twice");
      parts_[place] = {computed_.size() - 1, 0};
    }
    for (const PlacedText& name : settings.drop) {
      const auto place = static_cast<std::ptrdiff_t>(output.index_of(name));
      output.fields.erase(output.fields.begin() + place);
      parts_.erase(parts_.begin() + place);
    }
    join_neighbours();
    if (variables_.carried().empty()) return;
    traits.state = fmt::format("carries {} from row to row", variables_.carried());
    traits.mixes_files = true;
  }

  void begin() override { variables_.reset(); }
  void keep() override { variables_.keep(); }
  void undo() override { variables_.undo(); }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    const Stream& stream = site_.input(0);
    out_.share_text(rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      out_.start_row(rows.links(row));
      const bool done = attempt_row(site_, stream, rows, row, [&] {
        formulas_.load(rows, row);
        variables_.evaluate();
        const auto cells = rows.row(row, stream.fields.size());
        for (const Part& part : parts_)
          part.cells > 0 ? out_.add_shared(cells.subspan(part.first, part.cells))
                         : computed_[part.first].add_to(out_, formulas_);
      });
      if (!done) out_.drop_row(outputs[0].fields.size());
      if (out_.bytes() < 4 * rows.bytes() + (1U << 20U)) continue;
      flush(0, out_);  // computed text may be far longer than what it is made of
      out_.share_text(rows);
    }
    flush(0, out_);
  }

 private:
  static constexpr std::size_t kUnset = SIZE_MAX;

  // A run of the input's cells; or, with none, the computed field `first`.
  struct Part {
    std::size_t first = kUnset;
    std::size_t cells = 0;
  };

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

  void join_neighbours() {
    std::vector<Part> joined;
    for (const Part& part : parts_) {
      const bool follows = !joined.empty() && part.cells > 0 && joined.back().cells > 0 &&
                           joined.back().first + joined.back().cells == part.first;
      follows ? void(++joined.back().cells) : joined.push_back(part);
    }
    parts_ = std::move(joined);
  }

  Formulas formulas_;
  VariableFields variables_;
  std::vector<ComputedField> computed_;
  std::vector<Part> parts_;  // of an output row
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
