#include <fmt/core.h>

#include "tasks/expression/cells.h"
#include "tasks/expression/numbers.h"
#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/engine/matching.h"
#include "tasks/transforms/engine/record_map.h"
#include "tasks/transforms/row_actions.h"

namespace millrace {
namespace {

enum class CacheOutput { after_change, before_change };
std::vector<std::string> names_of(CacheOutput /*tag*/) {
  return {"new", "old"};
}

struct DynamicLookupSettings {
  FieldPairs match;
  std::vector<Named<Verbatim>> set;
  std::optional<PlacedText> sequence;
  std::vector<PlacedText> ignore_null;
  std::vector<PlacedText> ignore_in_comparison;
  std::optional<Verbatim> insert;
  std::optional<Verbatim> update;
  CacheOutput output = CacheOutput::after_change;
  PlacedText result{"NewLookupRow"};
  std::optional<FieldPairs> fields;
  OnMultiple on_multiple = OnMultiple::error;
  bool ignores_case = false;
};

// The source's rows stay as they were read. Those that have been inserted or updated since are kept
// apart, in the source's shape, and are looked at first.
class LookingUpDynamically final : public MatchingOperator {
 public:
  LookingUpDynamically(StepSite& site, const DynamicLookupSettings& settings)
      : MatchingOperator(site, settings.match, settings.fields, settings.ignores_case),
        settings_(settings),
        source_(site.input(1)),
        formulas_(site, site.input(0), traits),
        columns_(source_.fields.size()),
        changed_(site.session().memory / 2) {
    formulas_.add_side(source_);
    action_slot_ = formulas_.add_slot();
    formulas_.own.find = [this](std::string_view name) -> std::optional<expression::Symbol> {
      if (!equal_ignoring_case(name, "_action")) return std::nullopt;
      return expression::Symbol{action_slot_, expression::Type::integer};
    };
    plan_columns();
    if (settings.insert) insert_.emplace(formulas_.condition(*settings.insert));
    if (settings.update) update_.emplace(formulas_.condition(*settings.update));
    outputs[0].add(settings.result.text, {Kind::integer}, settings.result.at);
    traits.state = "changes the rows that it looks in";
    traits.changes_side = true;
    // It emits at once. But this has it wait until its rows are known to be good, so that a change
    // never has to be taken back.
    traits.holds_rows = traits.mixes_files = true;
  }

  void begin() override {
    MatchingOperator::begin();
    changed_.clear();
    last_number_.reset();
  }

 private:
  // In the order of the numbers that the result has.
  enum class Change { none, inserted, updated };

  // Where one of the source's fields gets its new values from.
  struct Column {
    std::optional<std::size_t> matched;  // a field of the input
    std::optional<ComputedField> value;
    bool ignores_null = false;
    bool is_compared = true;
  };

  void plan_columns() {
    for (const Named<PlacedText>& pair : settings_.match.pairs)
      columns_[source_.index_of(pair.value)].matched =
          site_.input(0).index_of({pair.name, pair.at});
    if (const auto& name = settings_.sequence) {
      sequence_ = unfilled_column(*name);
      if (!is_number(type_of(*sequence_)))
        throw SettingError(name->at, "a sequence needs a field of a number type");
    }
    for (const auto& [name, value, at] : settings_.set) {
      const std::size_t field = unfilled_column({name, at});
      const ColumnType type = source_.fields[field].read_type();
      columns_[field].value.emplace(Named<FieldSettings>{name, {value, type}, at}, formulas_);
    }
    for (const PlacedText& name : settings_.ignore_null) set_column(name).ignores_null = true;
    for (const PlacedText& name : settings_.ignore_in_comparison)
      set_column(name).is_compared = false;
  }

  std::size_t unfilled_column(const PlacedText& name) const {
    const std::size_t field = source_.index_of(name);
    if (!columns_[field].matched && !columns_[field].value && field != sequence_) return field;
    throw SettingError(name.at, fmt::format("{} gets its values from `match`, `sequence` or `set` "
                                            "already; name it in only one of them",
                                            in_quotes(name.text)));
  }

  Column& set_column(const PlacedText& name) {
    Column& column = columns_[source_.index_of(name)];
    if (!column.value) throw SettingError(name.at, in_quotes(name.text) + " is not under `set`");
    return column;
  }

  expression::Type type_of(std::size_t field) const {
    return expression::type_of(source_.fields[field].read_type().kind);
  }

  void match(const RowBatch& rows) override {
    if (sequence_ && !last_number_) last_number_ = highest_number();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Change change = Change::none;
      if (attempt_row(site_, site_.input(0), rows, row, [&] { change = apply(rows, row); }))
        add_result(rows, row, change);
    }
    flush(0, out);
  }

  std::int64_t highest_number() {
    std::int64_t highest = 0;
    for (KeyedRows::Search all; side().fetch(all, candidates_);) {
      for (std::size_t row = 0; row < candidates_.size(); ++row) {
        const expression::Value number =
            expression::value_of(candidates_.cell(row, *sequence_), type_of(*sequence_), room_);
        if (number.is_null()) continue;
        const auto whole = expression::to_decimal(number, 0).to_integer();
        highest = std::max(highest, whole.value_or(INT64_MAX));
      }
    }
    return highest;
  }

  // Fills `old_` and, if there is a change, `new_`. A row error changes nothing.
  Change apply(const RowBatch& rows, std::size_t row) {
    const bool is_known = find(search_for(row));
    formulas_.load(rows, row);
    formulas_.load_side(old_, 0);
    formulas_.slot(action_slot_) = expression::Value::integer(code_of(rows.links(row).action));
    std::optional<expression::Expression>& condition = is_known ? update_ : insert_;
    if (condition && !formulas_.evaluate(*condition).is_true()) return Change::none;

    new_.clear();
    new_.start_row({});
    bool differs = false;
    for (std::size_t field = 0; field < columns_.size(); ++field) {
      add_new_value(field, is_known ? nullptr : &rows, row);
      differs =
          differs || (columns_[field].value && columns_[field].is_compared && !is_unchanged(field));
    }
    if (is_known && !differs) return Change::none;
    packed_.clear();
    new_.pack_row(0, packed_);
    changed_.put(sought_, packed_);
    if (!is_known && sequence_) ++*last_number_;
    return is_known ? Change::updated : Change::inserted;
  }

  // Puts the row of this key into `old_`, or else one of NULLs and returns false.
  bool find(KeyedRows::Search search) {
    sought_ = *search.key;
    old_.clear();
    if (const auto record = changed_.find(sought_)) {
      old_.unpack_row(*record);
      return true;
    }
    while (side().fetch(search, candidates_)) {
      if (settings_.on_multiple == OnMultiple::error && candidates_.size() > 1) {
        throw Error(fmt::format("several rows of {} match; make them differ, or set `on_multiple`",
                                source_.name));
      }
      const bool takes_last = settings_.on_multiple == OnMultiple::last;
      old_.clear();
      old_.add_row(candidates_, takes_last ? candidates_.size() - 1 : 0);
      if (!takes_last) break;
    }
    if (old_.size() > 0) return true;
    old_.start_row({});
    for (std::size_t field = 0; field < columns_.size(); ++field) old_.add_null();
    return false;
  }

  // `inserted` has the input's row if that is new, and is otherwise null.
  void add_new_value(std::size_t field, const RowBatch* inserted, std::size_t row) {
    Column& column = columns_[field];
    const ColumnType type = source_.fields[field].read_type();
    if (column.value) {
      computed_.clear();
      computed_.start_row({});
      column.value->add_to(computed_, formulas_);
      const Cell value = computed_.cell(0, 0);
      new_.add(value.is_null() && column.ignores_null ? old_.cell(0, field) : value);
    } else if (inserted != nullptr && column.matched) {
      const Kind kind = site_.input(0).fields[*column.matched].read_type().kind;
      const Cell value = inserted->cell(row, *column.matched);
      expression::store(expression::value_of(value, expression::type_of(kind), room_), type, new_);
    } else if (inserted != nullptr && field == sequence_) {
      if (*last_number_ == INT64_MAX) throw Error("its sequence has reached the largest integer");
      expression::store(expression::Value::integer(*last_number_ + 1), type, new_);
    } else {
      new_.add(old_.cell(0, field));
    }
  }

  bool is_unchanged(std::size_t field) {
    // SQLite has stored the old value of such a quotient as a double.
    const Cell fresh = new_.cell(0, field);
    const bool is_rounded = fresh.holds == Holds::decimal && fresh.decimal.is_rounded;
    const auto key_of = [&](const RowBatch& rows) {
      const auto value = expression::value_of(rows.cell(0, field), type_of(field), room_);
      std::string bytes;
      append_key(bytes,
                 is_rounded && !value.is_null() ? expression::Value::real(value.as_real()) : value);
      return bytes;
    };
    return key_of(old_) == key_of(new_);
  }

  void add_result(const RowBatch& rows, std::size_t row, Change change) {
    out.add_row(rows, row);
    for (const std::size_t field : taken()) {
      const bool shows_new = settings_.output == CacheOutput::after_change || field == sequence_;
      out.add((change != Change::none && shows_new ? new_ : old_).cell(0, field));
    }
    out.add_integer(static_cast<std::int64_t>(change));
    flush_if_full(0, out);
  }

  const DynamicLookupSettings& settings_;
  const Stream& source_;
  Formulas formulas_;
  std::size_t action_slot_ = 0;
  std::vector<Column> columns_;  // by field of the source
  std::optional<std::size_t> sequence_;
  std::optional<expression::Expression> insert_;
  std::optional<expression::Expression> update_;

  RecordMap changed_;
  std::optional<std::int64_t> last_number_;  // known once the source is whole
  RowBatch candidates_;
  RowBatch old_;
  RowBatch new_;
  RowBatch computed_;
  std::string sought_;  // the key of the row in hand
  std::string packed_;
  std::string room_;
};

class DynamicLookup final : public Transform {
 public:
  std::optional<PlacedText> side_input() const override { return source_; }
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<LookingUpDynamically>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.required("source", source_, "The stream that it starts from. It is not changed.");
    settings.required("match", settings_.match,
                      "The fields that must be equal, as `ours: theirs`. NULL matches NULL.");
    settings.optional("set", settings_.set,
                      "Expressions for the source's fields in an inserted or updated row. The row "
                      "that was found is SOURCE.field.");
    settings.optional(
        "sequence", settings_.sequence,
        "A field of the source that numbers inserted rows, from its highest value on.");
    settings.optional("ignore_null", settings_.ignore_null,
                      "Fields of `set` that keep their value where the new one is NULL.");
    settings.optional("ignore_in_comparison", settings_.ignore_in_comparison,
                      "Fields of `set` whose change is no reason for an update.");
    settings.optional("insert", settings_.insert,
                      "A condition for adding a row that is not found. Default: always.");
    settings.optional("update", settings_.update,
                      "A condition for changing a row that differs. Default: always.");
    settings.optional("output", settings_.output,
                      "Whether the added fields have the values after the change, or before it.");
    settings.optional("result", settings_.result,
                      "The field that gets 1 for an insert, 2 for an update, and else 0. Default: "
                      "`NewLookupRow`.");
    settings.optional(
        "fields", settings_.fields,
        "The source's fields to add, as `name: field`. Default: all but the matched ones.");
    settings.optional("on_multiple", settings_.on_multiple, "If several rows of the source match.");
    settings.optional("ignore_case", settings_.ignores_case,
                      "Whether `match` compares text without its letter case.");
    declare_scope(settings);
    if (!settings.read_cleanly()) return;
    if (settings_.match.pairs.empty()) settings.reject("match", "list at least one field");
    if (settings_.on_multiple == OnMultiple::all)
      settings.reject("on_multiple", "only one row can be updated; choose `first` or `last`");
  }

  PlacedText source_;
  DynamicLookupSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_dynamic_lookup_step() {
  return std::make_unique<DynamicLookup>();
}

}  // namespace millrace
