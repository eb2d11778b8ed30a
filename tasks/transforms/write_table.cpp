#include <fmt/core.h>

#include "tasks/settings/column_settings.h"
#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/row_actions.h"
#include "tasks/transforms/target_columns.h"
#include "tasks/transforms/write_table.h"

namespace millrace {
namespace {

enum class WriteMode { append, upsert, replace };
std::vector<std::string> names_of(WriteMode /*tag*/) {
  return {"append", "upsert", "replace"};
}

struct WriteTableSettings {
  bool has_actions() const { return action || actions.treat_rows_as; }

  std::string table;
  std::vector<PlacedText> fields;
  std::optional<WriteMode> mode;
  std::vector<PlacedText> key;
  std::optional<Verbatim> action;
  std::optional<PlacedText> parent;
  std::optional<Lineage> lineage;
  RowActionSettings actions;
  std::vector<Named<TableColumnSettings>> columns;
  bool empty_is_null = false;
  bool takes_plain_actions = false;
  std::string was;
};

// Makes rows ready for their table. The session writes them, and sees to their ids.
class TableWriting final : public Operator {
 public:
  TableWriting(StepSite& site, const WriteTableSettings& settings)
      : Operator(site), settings_(settings), formulas_(site, site.input(0), traits) {
    const Stream& input = site.input(0);
    Stream& table = outputs.emplace_back(Stream{settings.table, {}, input.open_reader});
    if (settings.columns.empty()) {
      choose_fields(table);
    } else {
      using EmptyText = TargetColumns::EmptyText;
      columns_.emplace(settings.columns, input, *formulas_.powercenter(),
                       settings.empty_is_null ? EmptyText::null : EmptyText::kept);
      fields_ = columns_->sources();
      table.fields = columns_->fields();
    }
    traits.written = input.origins_of(fields_);
    if (settings.action) action_.emplace(formulas_.condition(*settings.action));
    choose_key(table);
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    if (columns_) return convert(rows);
    const Stream& stream = site_.input(0);
    kept_.clear();
    actions_.clear();
    // The mark of an update_strategy step must not reach a table that does not ask for it.
    bool sets_actions = settings_.has_actions();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      sets_actions |= rows.links(row).action != RowAction::write;
      attempt_row(site_, stream, rows, row, [&] {
        const RowAction action = action_of(rows, row);
        require_key(rows, row);
        if (settings_.has_actions()) actions_.push_back(action);
        kept_.push_back(row);
      });
    }
    if (kept_.size() == rows.size() && passes_all_fields_ && !sets_actions)
      return site_.emit(0, rows);
    if (kept_.empty()) return;
    out_.start_columns(rows, kept_);
    if (sets_actions) actions_.resize(kept_.size(), RowAction::write);
    for (std::size_t row = 0; row < actions_.size(); ++row) out_.links(row).action = actions_[row];
    for (const std::size_t field : fields_) out_.add_column(rows.column(field), kept_);
    flush(0, out_);
  }

 private:
  void choose_fields(Stream& table) {
    const Stream& input = site_.input(0);
    fields_ = input.indexes_of(settings_.fields);
    // Like `_parent_id`, further links are written whichever fields are listed.
    for (std::size_t field = 0; field < input.fields.size(); ++field) {
      const Field& each = input.fields[field];
      if (settings_.lineage != Lineage::none &&
          (each.links_to || (each.is_placement() && settings_.fields.empty())))
        fields_.push_back(field);
    }
    for (const std::size_t field : fields_) table.fields.push_back(input.fields[field]);
    passes_all_fields_ = settings_.fields.empty() && fields_.size() == input.fields.size() &&
                         std::ranges::is_sorted(fields_);
  }

  void choose_key(const Stream& table) {
    const Stream& input = site_.input(0);
    std::vector<std::string>& key = traits.table->key;
    const auto is_written = [&](const std::string& field) { return table.find(field).has_value(); };
    if (!settings_.key.empty()) {
      for (const std::size_t field : table.indexes_of(settings_.key))
        key.push_back(table.fields[field].name);
    } else if (!settings_.mode && std::ranges::all_of(input.key, is_written)) {
      key = input.key;
    }
    if (!settings_.takes_plain_actions) {
      for (const std::string& field : key) key_.push_back(fields_[*table.find(field)]);
    } else if (settings_.actions.treat_rows_as == TreatRowsAs::insert) {
      key.clear();
    }
  }

  void convert(const RowBatch& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      out_.start_row(rows.links(row));
      const bool is_kept = attempt_row(site_, site_.input(0), rows, row, [&] {
        out_.links(out_.size() - 1).action = action_of(rows, row);
        require_key(rows, row);
        columns_->add_cells(rows, row, out_);
      });
      if (!is_kept) out_.drop_row();
    }
    flush(0, out_);
  }

  // An upsert could never find a row with a NULL in its key again.
  void require_key(const RowBatch& rows, std::size_t row) const {
    for (const std::size_t field : key_) {
      const Cell cell = rows.cell(row, field);
      if (cell.is_null() || (cell.holds == Holds::text && is_blank(cell.text)))
        throw Error(site_.input(0).fields[field].name + " has no value, and is in the key");
    }
  }

  RowAction action_of(const RowBatch& rows, std::size_t row) {
    if (!settings_.has_actions()) return RowAction::write;
    const RowActionSettings& rules = settings_.actions;
    const RowAction action = rules.allowed(action_ ? computed_action(rows, row)
                                                   : rules.requested(rows.links(row).action));
    if (action != RowAction::insert && settings_.key.empty())
      throw Error("it is to be updated or deleted, and the step has no `key`");
    return action;
  }

  RowAction computed_action(const RowBatch& rows, std::size_t row) {
    formulas_.load(rows, row);
    const expression::Value action = formulas_.evaluate(*action_);
    // Unlike update_strategy, this step refuses NULL in PowerCenter's dialect too.
    return mark_for(action, action.is_null() ? Dialect::millrace : site_.session().dialect);
  }

  const WriteTableSettings& settings_;
  Formulas formulas_;
  std::vector<std::size_t> fields_;  // by column: the input's field
  std::optional<TargetColumns> columns_;
  std::optional<expression::Expression> action_;
  std::vector<std::size_t> key_;  // fields of the input that must have a value
  bool passes_all_fields_ = false;
  std::vector<std::size_t> kept_;   // the input's rows that were not rejected
  std::vector<RowAction> actions_;  // for each of those, if rows have actions
  RowBatch out_;
};

class WriteTable final : public Transform {
 public:
  explicit WriteTable(std::string table = "") : settings_{std::move(table)} {}

  void outline(OperatorTraits& traits) const override {
    traits.table = {.has_own_key = !settings_.key.empty(),
                    .has_mode = settings_.mode.has_value(),
                    .replaces = settings_.mode == WriteMode::replace,
                    .by_action = settings_.has_actions(),
                    .parent = settings_.parent,
                    .lineage = settings_.lineage,
                    .takes_plain_actions = settings_.takes_plain_actions,
                    .was = settings_.was};
  }
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<TableWriting>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.optional("table", settings_.table, "Default: the step's name.");
    declare_former_name(settings_.was, settings);
    settings.optional("fields", settings_.fields, "The fields to write. Default: all.");
    settings.optional("mode", settings_.mode,
                      "`replace` empties the table once in a run. Default: `upsert` if there is a "
                      "key, else `append`.");
    settings.optional("key", settings_.key,
                      "Fields that identify a row. Default: the reader's key.");
    settings.optional(
        "action", settings_.action,
        "An expression that gives DD_INSERT, DD_UPDATE, DD_DELETE or DD_REJECT for each row.");
    settings.optional("parent", settings_.parent,
                      "The table that `_parent_id` points into, or `none`.");
    settings.optional("lineage", settings_.lineage,
                      "With `none`, the table must exist, and Millrace adds no column or index to "
                      "it. Default: as `existing_tables` says, or else `columns`.");
    settings_.actions.declare(settings);
    settings.optional(
        "columns", settings_.columns,
        "In a PowerCenter session, in place of `fields`: each column's type, to which "
        "its values are converted, rounded and cut.");
    settings.optional("empty_is_null", settings_.empty_is_null,
                      "With `columns`: whether empty text is stored as NULL, as in Oracle.");
    if (!settings.read_cleanly()) return;
    if (settings_.table.empty()) settings_.table = name;
    check_actions(settings);
    check_columns(settings);
    if (settings.powercenter() != nullptr) take_powercenter_defaults();
    const bool needs_key = settings_.mode == WriteMode::upsert ||
                           (settings_.has_actions() && !settings_.takes_plain_actions);
    if (needs_key && settings_.key.empty()) {
      const std::string_view by_action = settings_.action ? "action" : "treat_rows_as";
      settings.reject(settings_.has_actions() ? by_action : "mode",
                      "rows are found by their `key`; list its fields");
    }
  }

  void check_actions(Settings& settings) const {
    if (settings_.action && settings_.actions.treat_rows_as)
      settings.reject("treat_rows_as", "`action` already says what becomes of each row");
    if (settings_.has_actions() || settings.powercenter() != nullptr) return;
    for (const std::string_view name_of_switch : {"insert", "update", "delete"}) {
      if (settings.given(name_of_switch))
        settings.reject(name_of_switch, "this has no effect without `treat_rows_as` or `action`");
    }
  }

  void check_columns(Settings& settings) const {
    if (settings_.columns.empty()) {
      if (settings_.empty_is_null) settings.reject("empty_is_null", "this needs `columns`");
    } else if (settings.powercenter() == nullptr) {
      settings.reject("columns", "only a session with `powercenter` converts here; list `fields`");
    } else if (!settings_.fields.empty()) {
      settings.reject("fields", "`columns` already says what is written");
    }
  }

  void take_powercenter_defaults() {
    if (!settings_.mode) settings_.mode = WriteMode::append;
    if (!settings_.lineage) settings_.lineage = Lineage::none;
    settings_.takes_plain_actions = settings_.lineage == Lineage::none;
    if (settings_.takes_plain_actions && !settings_.has_actions() &&
        settings_.mode != WriteMode::upsert)
      settings_.actions.treat_rows_as = TreatRowsAs::insert;
  }

  WriteTableSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_write_table_step() {
  return std::make_unique<WriteTable>();
}

std::unique_ptr<Transform> make_implied_write(const std::string& table) {
  auto step = std::make_unique<WriteTable>(table);
  step->name = "write " + table;
  return step;
}

}  // namespace millrace
