#include <fmt/core.h>

#include "tasks/expression/cells.h"
#include "tasks/transforms/engine/formulas.h"

namespace millrace {
namespace {

using Occurrences = Named<std::vector<Verbatim>>;

struct NormalizerSettings {
  std::vector<Occurrences> fields;
  std::optional<PlacedText> index;
  std::optional<std::vector<PlacedText>> keep;
};

class Normalizing final : public Operator {
 public:
  Normalizing(StepSite& site, const NormalizerSettings& settings)
      : Operator(site),
        formulas_(site, site.input(0), traits),
        kept_(kept_fields(settings)),
        has_index_(settings.index.has_value()) {
    const Stream& input = site.input(0);
    Stream& output =
        outputs.emplace_back(Stream{site.step().name, {}, settings.keep ? "" : input.open_reader});
    for (const std::size_t field : kept_) output.fields.push_back(input.fields[field]);
    for (const Occurrences& field : settings.fields) add_field(field, output);
    if (settings.index) output.add(settings.index->text, {Kind::integer}, settings.index->at);
    traits.multiplies = true;
    traits.identity = OperatorTraits::Identity::renumbered;
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::size_t before = out_.size();
      if (attempt_row(site_, site_.input(0), rows, row, [&] { add_rows(rows, row); })) {
        site_.count.added += static_cast<std::int64_t>(occurrences_) - 1;
      } else {
        while (out_.size() > before) out_.drop_row();
      }
      flush_if_full(0, out_);
    }
    flush(0, out_);
  }

  void begin() override { out_.clear(); }

 private:
  std::vector<std::size_t> kept_fields(const NormalizerSettings& settings) const {
    const Stream& input = site_.input(0);
    if (settings.keep && settings.keep->empty()) return {};
    if (settings.keep) return input.indexes_of(*settings.keep);
    std::vector<std::size_t> kept = input.indexes_of({});
    for (const Occurrences& field : settings.fields) {
      for (const Verbatim& value : field.value) std::erase(kept, input.find(trim(value.text)));
    }
    return kept;
  }

  // The type that holds every occurrence.
  ColumnType type_of(const Occurrences& field) {
    std::optional<ColumnType> all;
    for (const Verbatim& value : field.value) {
      const expression::Type type = formulas_.compile(value).type();
      if (type == expression::Type::null) continue;
      const Field* plain = formulas_.plain_field(value);
      const ColumnType own = plain != nullptr ? plain->read_type() : expression::column_for(type);
      const ColumnType above = all.value_or(own);
      all = covering(above, own);
      if (!all && is_number(type) && is_number(expression::type_of(above.kind))) all = {Kind::real};
      if (all) continue;
      throw SettingError(value.at, fmt::format("this is {}, and an occurrence before it is {}; "
                                               "convert one with a TO_ function",
                                               own.name(), above.name()));
    }
    return all.value_or(ColumnType());
  }

  void add_field(const Occurrences& field, Stream& output) {
    if (field.value.empty()) throw SettingError(field.at, "list at least one occurrence");
    const ColumnType type = type_of(field);
    std::vector<ComputedField>& values = fields_.emplace_back();
    for (const Verbatim& value : field.value)
      values.emplace_back(Named<FieldSettings>{field.name, {value, type}, field.at}, formulas_);
    output.add(field.name, values[0].type(), field.at);
    for (const ComputedField& value : values) {
      const Origins& origins = value.field().origins;
      output.fields.back().origins.insert(origins.begin(), origins.end());
    }
    occurrences_ = std::max(occurrences_, values.size());
  }

  void add_rows(const RowBatch& rows, std::size_t row) {
    formulas_.load(rows, row);
    for (std::size_t occurrence = 0; occurrence < occurrences_; ++occurrence) {
      out_.start_row(rows.links(row));
      for (const std::size_t field : kept_) out_.add(rows.cell(row, field));
      for (std::vector<ComputedField>& values : fields_) {
        if (occurrence < values.size()) {
          values[occurrence].add_to(out_, formulas_);
        } else {
          out_.add_null();
        }
      }
      if (has_index_) out_.add_integer(static_cast<std::int64_t>(occurrence) + 1);
    }
  }

  Formulas formulas_;
  std::vector<std::size_t> kept_;  // fields of the input
  bool has_index_;
  std::vector<std::vector<ComputedField>> fields_;  // each by occurrence
  std::size_t occurrences_ = 0;
  RowBatch out_;
};

class Normalizer final : public Transform {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Normalizing>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.required("fields", settings_.fields,
                      "Each new field's occurrences, as a list of expressions. The longest list "
                      "says how many rows one gives.");
    settings.optional("index", settings_.index, "A field that counts the occurrences from 1.");
    settings.optional("keep", settings_.keep,
                      "The fields to repeat in each row. Default: all that are no occurrence.");
    declare_scope(settings);
    if (settings.read_cleanly() && settings_.fields.empty())
      settings.reject("fields", "a normalizer needs at least one field");
  }

  NormalizerSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_normalizer_step() {
  return std::make_unique<Normalizer>();
}

}  // namespace millrace
