#include <fmt/core.h>

#include "tasks/settings/at_setting.h"
#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/engine/lookup_call.h"
#include "tasks/transforms/engine/match_finder.h"
#include "tasks/transforms/engine/step.h"

namespace millrace {
namespace {

enum class OnMissing { keep, drop, error };
std::vector<std::string> names_of(OnMissing /*tag*/) {
  return {"keep", "drop", "error"};
}

struct LookupSettings {
  FieldPairs match;
  std::optional<Verbatim> where;
  std::optional<FieldPairs> fields;
  std::vector<Named<Verbatim>> defaults;
  std::vector<PlacedText> arguments;
  OnMultiple on_multiple = OnMultiple::error;
  OnMissing on_missing = OnMissing::keep;
  bool ignores_case = false;
  bool connected = true;
};

class LookingUp final : public MatchingOperator {
 public:
  LookingUp(StepSite& site, const LookupSettings& settings)
      : MatchingOperator(site, settings.match, settings.fields, settings.ignores_case),
        settings_(settings),
        formulas_(site, site.input(0), traits),
        finder_(compile_where()) {
    compile_defaults();
    traits.drops_rows = settings.on_missing == OnMissing::drop;
    if (settings.on_multiple == OnMultiple::all)
      traits.identity = OperatorTraits::Identity::renumbered;
  }

  void begin() override {
    MatchingOperator::begin();
    finder_.look_in(side());
  }

 private:
  MatchFinder compile_where() {
    formulas_.add_side(site_.input(1));
    std::optional<expression::Expression> where;
    if (settings_.where) where.emplace(formulas_.condition(*settings_.where));
    return {settings_.on_multiple, std::move(where), formulas_.side_slots()};
  }

  void compile_defaults() {
    const std::size_t first_added = site_.input(0).fields.size();
    defaults_.resize(taken().size());
    for (const auto& [name, value, at] : settings_.defaults) {
      const std::size_t place = outputs[0].index_of({name, at});
      if (place < first_added)
        throw SettingError(at, in_quotes(name) + " is not among the fields that this lookup adds");
      const ColumnType type = outputs[0].fields[place].read_type();
      defaults_[place - first_added].emplace(Named<FieldSettings>{name, {value, type}, at},
                                             formulas_);
    }
  }

  void keep_unmatched(const RowBatch& rows, std::size_t row) {
    out.add_row(rows, row);
    const bool done = attempt_row(site_, site_.input(0), rows, row, [&] {
      if (!settings_.defaults.empty()) formulas_.load(rows, row);
      for (std::optional<ComputedField>& field : defaults_) {
        if (field) {
          field->add_to(out, formulas_);
        } else {
          out.add_null();
        }
      }
    });
    if (!done) out.drop_row();
    flush_if_full(0, out);
  }

  void match(const RowBatch& rows) override {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!attempt_row(site_, site_.input(0), rows, row, [&] { find(rows, row); })) continue;
      const RowBatch& found = finder_.found();
      for (std::size_t each = 0; each < found.size(); ++each)
        combine(rows.links(row), &rows, row, &found, each);
      if (found.size() > 0) {
        site_.count.added += static_cast<std::int64_t>(found.size()) - 1;
      } else if (settings_.on_missing == OnMissing::keep) {
        keep_unmatched(rows, row);
      } else {
        ++site_.count.filtered;
      }
    }
    flush(0, out);
  }

  void find(const RowBatch& rows, std::size_t row) {
    if (settings_.where) formulas_.load(rows, row);
    const auto load_source = [this](const RowBatch& source, std::size_t candidate) {
      formulas_.load_side(source, candidate);
    };
    if (!finder_.find(search_for(row), {formulas_.slots(), load_source})) {
      throw Error(fmt::format("several rows of {} match{}; make them differ, or set `on_multiple`",
                              site_.input(1).name, sought(rows, row)));
    }
    if (finder_.found().size() > 0 || settings_.on_missing != OnMissing::error) return;
    throw Error(fmt::format("no row of {} matches{}; add one, or change `on_missing`",
                            site_.input(1).name, sought(rows, row)));
  }

  std::string sought(const RowBatch& rows, std::size_t row) const {
    std::string text;
    for (const Named<PlacedText>& pair : settings_.match.pairs) {
      text += fmt::format("{} {}", text.empty() ? "" : ",", pair.name);
      // `_id` and `_parent_id` are no fields, and their numbers would tell the user nothing.
      if (const auto field = site_.input(0).find(pair.name))
        text += " = " + in_quotes(cell_text(rows.cell(row, *field)));
    }
    return text;
  }

  const LookupSettings& settings_;
  Formulas formulas_;
  MatchFinder finder_;
  std::vector<std::optional<ComputedField>> defaults_;  // by added field
};

// Keeps the fields that :LKP.name() needs, by the keys that it is called with.
class KeepingForCalls final : public Operator {
 public:
  KeepingForCalls(StepSite& site, const LookupSettings& settings) : Operator(site) {
    const Stream& source = site.input(0);
    fields_ = {source.index_of(settings.fields->pairs[0].value)};
    if (settings.where) std::ranges::copy(source.indexes_of({}), std::back_inserter(fields_));
    SessionState::Callable callable{.source = source.name,
                                    .ignores_case = settings.ignores_case,
                                    .takes_last = settings.on_multiple == OnMultiple::last,
                                    .refuses_several = settings.on_multiple == OnMultiple::error,
                                    .may_widen = source.fields[fields_[0]].may_widen()};
    for (const std::size_t field : fields_) callable.kept.push_back(source.fields[field]);
    for (const PlacedText& name : settings.arguments) callable.arguments.push_back(name.text);
    for (const Named<PlacedText>& pair : settings.match.pairs) {
      if (settings.arguments.empty()) callable.arguments.push_back(pair.name);
      const std::size_t field = source.index_of(pair.value);
      const ColumnType type = source.fields[field].read_type();
      key_.add(field, type, {.ignores_case = settings.ignores_case});
      const std::size_t argument =
          settings.arguments.empty() ? callable.key.size() : argument_of(pair, callable.arguments);
      callable.key.push_back({argument, type});
    }
    if (settings.where) {
      callable.where = settings.where->text;
      at_setting(settings.where->at, [&] { check_where(callable, site.session().dialect); });
    }
    site.session().callables.emplace(lower(site.step().name), std::move(callable));
  }

  void begin() override { kept_ = reference_of(site_); }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      one_.clear();
      one_.start_row({});
      for (const std::size_t field : fields_) one_.add(rows.cell(row, field));
      kept_->add(key_.of(rows, row), one_, 0);
    }
  }

 private:
  static std::size_t argument_of(const Named<PlacedText>& pair,
                                 const std::vector<std::string>& arguments) {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if (equal_ignoring_case(arguments[index], pair.name)) return index;
    }
    throw SettingError(pair.at,
                       fmt::format("{} is not among the `arguments`; {}", in_quotes(pair.name),
                                   suggestion(pair.name, arguments)));
  }

  std::vector<std::size_t> fields_;  // of the source
  KeyFields key_;
  std::shared_ptr<KeyedRows> kept_;
  RowBatch one_;
};

class Lookup final : public Transform {
 public:
  std::vector<PlacedText> inputs() const override {
    return settings_.connected ? Transform::inputs() : std::vector<PlacedText>();
  }
  std::optional<PlacedText> side_input() const override { return source_; }
  std::unique_ptr<Operator> make(StepSite& site) const override {
    if (settings_.connected) return std::make_unique<LookingUp>(site, settings_);
    return std::make_unique<KeepingForCalls>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.required("source", source_,
                      "The stream to look in, such as a read_csv or read_sql step.");
    settings.optional("match", settings_.match,
                      "The fields that must be equal, as `ours: theirs`. NULL matches NULL.");
    settings.optional("where", settings_.where,
                      "A further condition. The source's fields are SOURCE.field.");
    settings.optional(
        "fields", settings_.fields,
        "The source's fields to add, as `name: field`. Default: all but the matched ones.");
    settings.optional("defaults", settings_.defaults,
                      "Expressions for added fields, in place of NULL where nothing matches.");
    settings.optional("on_multiple", settings_.on_multiple,
                      "If several rows match. `all` gives a row for each.");
    settings.optional("on_missing", settings_.on_missing,
                      "If none does. `keep` gives NULL in the added fields.");
    settings.optional("ignore_case", settings_.ignores_case,
                      "Whether text is compared without its letter case.");
    settings.optional(
        "connected", settings_.connected,
        "With `false`, no rows pass through it, and expressions call it as :LKP.name().");
    settings.optional("arguments", settings_.arguments,
                      "Names for the values of such a call, which `match` and `where` use. "
                      "Default: one for each entry of `match`.");
    declare_scope(settings);
    if (!settings.read_cleanly()) return;
    if (settings_.match.pairs.empty() && !settings_.where)
      settings.reject("match", "a lookup needs `match` or `where`");
    if (settings_.on_missing != OnMissing::keep && !settings_.defaults.empty())
      settings.reject("defaults", "these have no effect unless `on_missing` is `keep`");
    if (settings_.connected && settings.given("arguments"))
      settings.reject("arguments", "these are for a lookup with `connected: false`");
    if (settings_.connected) return;
    if (!settings_.fields || settings_.fields->pairs.size() != 1)
      settings.reject("fields",
                      "an unconnected lookup needs `fields` with the one field that it gives");
    if (settings_.on_multiple == OnMultiple::all)
      settings.reject("on_multiple", "a call gives one value; choose `first` or `last`");
    for (const std::string_view unused : {"from", "on_missing", "defaults"}) {
      if (settings.given(unused))
        settings.reject(unused, "an unconnected lookup cannot have this setting");
    }
  }

  PlacedText source_;
  LookupSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_lookup_step() {
  return std::make_unique<Lookup>();
}

}  // namespace millrace
