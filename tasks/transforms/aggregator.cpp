#include <fmt/core.h>

#include <utility>

#include "tasks/expression/cells.h"
#include "tasks/rows/row_packer.h"
#include "tasks/system/spool.h"
#include "tasks/transforms/aggregates.h"
#include "tasks/transforms/engine/batch_keys.h"
#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/engine/record_map.h"
#include "tasks/transforms/engine/record_sorter.h"
#include "tasks/transforms/engine/sorted_order.h"
#include "tasks/transforms/engine/step.h"
#include "tasks/transforms/groups.h"
#include "tasks/transforms/percentiles.h"

namespace millrace {
namespace {

struct AggregatorSettings {
  std::vector<PlacedText> group_by;
  std::vector<Named<FieldSettings>> fields;
  std::optional<std::vector<PlacedText>> keep;
  bool consecutive = false;
};

// Groups are summed up in memory while they fit. The rows of groups that start after that are
// sorted, and summed up one group at a time. Both come out by their keys.
class Aggregating final : public Operator {
 public:
  Aggregating(StepSite& site, const AggregatorSettings& settings)
      : Operator(site),
        input_(site.input(0)),
        formulas_(site, input_, traits),
        consecutive_(settings.consecutive) {
    formulas_.own.call = [this](std::string_view name, std::vector<expression::Node>& arguments,
                                std::size_t offset) { return call(name, arguments, offset); };
    std::vector<PlacedText> kept = settings.group_by;
    for (const PlacedText& name : settings.group_by)
      key_.add(input_.index_of(name), input_.fields[input_.index_of(name)].read_type());
    if (settings.keep) kept.insert(kept.end(), settings.keep->begin(), settings.keep->end());

    Stream& output =
        outputs.emplace_back(Stream{site.step().name, {}, settings.keep ? "" : input_.open_reader});
    if (!settings.keep || !kept.empty()) {
      for (const std::size_t field :
           input_.indexes_of(settings.keep ? kept : std::vector<PlacedText>())) {
        output.fields.push_back(input_.fields[field]);
        parts_.push_back({.field = field});
      }
    }
    for (const Named<FieldSettings>& field : settings.fields) {
      ComputedField computed(field, formulas_);
      Field result = computed.field();
      // A group of one row shows its values.
      result.origins.merge(input_.origins_of(formulas_.used_fields()));
      const std::size_t place = output.put(std::move(result), field.at);
      parts_.resize(output.fields.size());
      if (parts_[place].computed)
        throw SettingError(field.at, "names ignore case, so this field is given twice");
      parts_[place].computed = std::move(computed);
    }
    const bool must_be_sorted = consecutive_ && site.session().powercenter != nullptr;
    budget_ = site.session().memory / (2 + (has_percentiles() ? 1 : 0) + (must_be_sorted ? 1 : 0));
    if (must_be_sorted) past_keys_.emplace(budget_);
    traits.state = "groups rows";
    traits.holds_rows = traits.mixes_files = traits.sums_up = true;
    traits.identity = OperatorTraits::Identity::lost;
  }

  void begin() override {
    const TaskContext& context = *site_.session().context;
    forget_groups();
    overflow_.emplace(budget_, context.disk, context.stop);
    if (has_percentiles()) percentiles_.emplace(budget_, context.disk, context.stop);
    previous_key_.reset();
    if (past_keys_) past_keys_->clear();
    out_.clear();
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    batch_keys_.make(key_, rows);
    groups_.expect(batch_keys_);
    met_.clear();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::string_view key;
      if (!attempt_row(site_, input_, rows, row, [&] {
            key = batch_keys_.of(row);
            evaluate_arguments(rows, row);
          }))
        continue;
      if (consecutive_) key = number_of_group(std::string(key));
      if (percentiles_) add_to_percentiles(key);
      if (Group* group = group_in_memory(key, rows, row)) {
        add(*group, row);
      } else {
        set_aside(key, rows, row);
      }
    }
    for (Group* group : met_) {
      const std::size_t row = std::exchange(group->latest_in_batch, 0) - 1;
      groups_.set_last_row(*group, packer_.pack(rows, row));
    }
  }

  // Merges the groups in memory with those whose rows were set aside, by their keys.
  void finish() override {
    if (percentiles_) percentiles_->work_out();
    SortedOrder order(groups_.keys());
    std::span<const std::uint32_t> upcoming = order.next();
    const auto emit_groups_before = [&](std::optional<std::string_view> key) {
      while (!upcoming.empty() && (!key || groups_[upcoming[0]].key < *key)) {
        groups_.prefetch(upcoming);
        const Group& group = groups_[upcoming[0]];
        emit(group.key, group.accumulators, group.last_row(), group.rows);
        upcoming = upcoming.size() > 1 ? upcoming.subspan(1) : order.next();
      }
    };
    LateGroup late;
    overflow_->drain([&](const Record& record) {
      if (record.key != late.key || late.rows == 0) {
        emit(late.key, late.accumulators, late.last_row, late.rows);
        late = {std::string(record.key), std::vector<Accumulator>(calls_.size())};
        emit_groups_before(late.key);
      }
      take_up(record.value, late);
    });
    emit(late.key, late.accumulators, late.last_row, late.rows);
    emit_groups_before(std::nullopt);
    flush(0, out_);
    forget_groups();
  }

 private:
  struct AggregateCall {
    Aggregate function;
    expression::Expression value;
    std::optional<expression::Expression> filter;
    expression::Symbol result;
    std::optional<expression::Expression> percent;
    expression::Value percent_now = expression::Value::integer(50);  // for the row in hand
  };
  struct Part {
    std::size_t field = 0;
    std::optional<ComputedField> computed;
  };
  using Group = Groups::Group;
  // One whose rows were set aside.
  struct LateGroup {
    std::string key;
    std::vector<Accumulator> accumulators;
    std::string last_row;
    std::int64_t rows = 0;
  };

  bool has_percentiles() const {
    return std::ranges::any_of(calls_, is_percentile, &AggregateCall::function);
  }

  // Null for a group that starts after the memory is used up.
  Group* group_in_memory(std::string_view key, const RowBatch& rows, std::size_t row) {
    if (Group* found = groups_.find(key, row)) return found;
    if (!overflow_->empty() || groups_.bytes() + further_bytes_ > budget_) return nullptr;
    return &groups_.add(key, calls_.size(), packer_.pack(rows, row).size());
  }

  void forget_groups() {
    groups_.clear();
    further_bytes_ = 0;
  }

  std::optional<expression::Node> call(std::string_view name,
                                       std::vector<expression::Node>& arguments,
                                       std::size_t offset) {
    const auto function = find_aggregate(name);
    if (!function) return std::nullopt;
    const bool has_percent = function == Aggregate::percentile;
    const std::size_t required = has_percent ? 2 : 1;
    if (arguments.size() < required || arguments.size() > required + 1 ||
        !std::ranges::all_of(std::span(arguments).subspan(1), expression::is_number,
                             &expression::Node::type)) {
      throw expression::CompileError(
          fmt::format("write {}(value{} [, condition])", name, has_percent ? ", percent" : ""),
          offset);
    }
    if (std::ranges::any_of(
            arguments, [&](const expression::Node& argument) { return has_aggregate(argument); })) {
      throw expression::CompileError(
          "one aggregate cannot lie inside another; add a second aggregator", offset);
    }
    const auto type = result_type(*function, arguments[0].type);
    if (!type)
      throw expression::CompileError(
          fmt::format("{} needs a number; convert this with TO_DECIMAL", name),
          arguments[0].offset);
    AggregateCall& added =
        calls_.emplace_back(AggregateCall{*function,
                                          expression::Expression(std::move(arguments[0])),
                                          std::nullopt,
                                          {formulas_.add_slot(), *type}});
    if (has_percent) added.percent.emplace(std::move(arguments[1]));
    if (arguments.size() > required) added.filter.emplace(std::move(arguments.back()));
    arguments_.resize(calls_.size());
    return expression::Node{.kind = expression::Node::Kind::slot,
                            .type = *type,
                            .offset = offset,
                            .slot = added.result.slot};
  }

  bool has_aggregate(const expression::Node& node) const {
    if (node.kind != expression::Node::Kind::slot)
      return std::ranges::any_of(
          node.arguments, [&](const expression::Node& inner) { return has_aggregate(inner); });
    return std::ranges::any_of(
        calls_, [&](const AggregateCall& each) { return each.result.slot == node.slot; });
  }

  void evaluate_arguments(const RowBatch& rows, std::size_t row) {
    formulas_.load(rows, row);
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const bool counts = !calls_[i].filter || formulas_.evaluate(*calls_[i].filter).is_true();
      expression::build_in(arguments_[i], [&] {
        return counts ? formulas_.evaluate(calls_[i].value) : expression::Value();
      });
      if (calls_[i].percent)
        calls_[i].percent_now = checked(formulas_.evaluate(*calls_[i].percent));
    }
  }

  static expression::Value checked(const expression::Value& percent) {
    if (!percent.is_null() && compare(percent, expression::Value::integer(0)) >= 0 &&
        compare(percent, expression::Value::integer(100)) <= 0)
      return percent;
    throw Error("PERCENTILE needs a percent from 0 to 100");
  }

  // With `consecutive`, a group is known by its number, so that groups keep their order.
  const std::string& number_of_group(const std::string& key) {
    if (previous_key_ == key) return numbered_key_;
    if (past_keys_ && past_keys_->find(key)) {
      throw expression::AbortCalled(fmt::format(
          "step {}: its rows are not sorted, since a group comes again after another; sort them "
          "by `group_by`, or remove `consecutive`",
          site_.step().name));
    }
    if (past_keys_) past_keys_->put(key, "");
    previous_key_ = key;
    numbered_key_.clear();
    append_key(numbered_key_, expression::Value::integer(++last_group_));
    return numbered_key_;
  }

  static std::string series_of(std::string_view key, std::size_t call) {
    std::string series(key);
    pack(series, call);
    return series;
  }

  void add_to_percentiles(std::string_view key) {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if (is_percentile(calls_[i].function))
        percentiles_->add(series_of(key, i), arguments_[i], calls_[i].percent_now);
    }
  }

  // Only a group's last row is kept, so that waits until the batch has ended.
  void add(Group& group, std::size_t row) {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      Accumulator& accumulator = group.accumulators[i];
      further_bytes_ -= accumulator.further_bytes();
      accumulator.add(calls_[i].function, arguments_[i]);
      further_bytes_ += accumulator.further_bytes();
    }
    ++group.rows;
    if (std::exchange(group.latest_in_batch, row + 1) == 0) met_.push_back(&group);
  }

  // With its arguments' values, since an expression must not be evaluated twice.
  void set_aside(std::string_view key, const RowBatch& rows, std::size_t row) {
    record_.clear();
    for (const expression::Value& value : arguments_) {
      pack(record_, value);
      if (value.type() == expression::Type::text) record_ += value.as_text();
    }
    record_ += packer_.pack(rows, row);
    overflow_->add(key, record_);
  }

  void take_up(std::string_view record, LateGroup& group) const {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      auto value = unpack<expression::Value>(record);
      if (value.type() == expression::Type::text) {
        value = expression::Value::text(record.substr(0, value.as_text().size()));
        record.remove_prefix(value.as_text().size());
      }
      group.accumulators[i].add(calls_[i].function, value);
    }
    group.last_row = record;
    ++group.rows;
  }

  void emit(std::string_view key, std::span<const Accumulator> accumulators,
            std::string_view last_row, std::int64_t rows) {
    if (rows == 0) return;
    site_.count.merged += rows - 1;
    one_.clear();
    one_.unpack_row(last_row);
    // A total over a run is no single file's fault.
    if (site_.step().scope == StateScope::run) one_.links(0).line = 0;
    out_.start_row(one_.links(0));
    const bool done = attempt_row(site_, input_, one_, 0, [&] {
      formulas_.load(one_, 0);
      for (std::size_t i = 0; i < calls_.size(); ++i) {
        formulas_.slot(calls_[i].result.slot) =
            is_percentile(calls_[i].function)
                ? percentiles_->result(series_of(key, i))
                : accumulators[i].result(calls_[i].function, calls_[i].result.type);
      }
      for (Part& part : parts_) {
        if (part.computed) {
          part.computed->add_to(out_, formulas_);
        } else {
          out_.add(one_.cell(0, part.field));
        }
      }
    });
    if (!done) out_.drop_row();
    flush_if_full(0, out_);
  }

  const Stream& input_;
  Formulas formulas_;
  KeyFields key_;
  BatchKeys batch_keys_;
  bool consecutive_;
  std::optional<std::string> previous_key_;
  std::optional<RecordMap> past_keys_;  // where, as in PowerCenter, none may come again
  std::int64_t last_group_ = 0;
  std::string numbered_key_;
  std::vector<AggregateCall> calls_;
  std::vector<expression::Value> arguments_;  // by call, for the row in hand
  std::vector<Part> parts_;                   // of an output row

  Groups groups_;
  std::vector<Group*> met_;        // by the rows of the batch in hand
  std::size_t further_bytes_ = 0;  // of the groups' accumulators
  // For each of the groups, the overflow, the percentiles and the past keys.
  std::size_t budget_ = 0;
  RowPacker packer_;
  std::optional<RecordSorter> overflow_;
  std::optional<Percentiles> percentiles_;
  std::string record_;
  RowBatch one_;
  RowBatch out_;
};

class Aggregator final : public Transform {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Aggregating>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.optional("group_by", settings_.group_by,
                      "The fields that make a group. Without any, all rows are one.");
    settings.optional("fields", settings_.fields,
                      "Fields to compute for each group, as with SUM(amount).");
    settings.optional(
        "keep", settings_.keep,
        "The other fields to pass on, with the values of the group's last row. Default: all.");
    settings.optional(
        "consecutive", settings_.consecutive,
        "Only rows that follow one another are a group, and groups keep their order.");
    declare_scope(settings);
  }

  AggregatorSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_aggregator_step() {
  return std::make_unique<Aggregator>();
}

}  // namespace millrace
