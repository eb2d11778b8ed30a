#include "tasks/transforms/row_actions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace millrace {
namespace {

// By their codes.
constexpr std::array kMarks{RowAction::insert, RowAction::update, RowAction::remove,
                            RowAction::reject};

}  // namespace

std::int64_t code_of(RowAction mark) {
  return mark == RowAction::write ? 0 : std::ranges::find(kMarks, mark) - kMarks.begin();
}

RowAction mark_for(const expression::Value& code, Dialect dialect) {
  for (const RowAction mark : kMarks) {
    if (!code.is_null() && compare(code, expression::Value::integer(code_of(mark))) == 0)
      return mark;
  }
  if (dialect == Dialect::powercenter) return RowAction::insert;
  throw Error(
      fmt::format("its action is {}; give it one of DD_INSERT, DD_UPDATE, DD_DELETE and DD_REJECT",
                  code.is_null() ? "NULL" : code.to_string()));
}

void RowActionSettings::declare(Settings& settings) {
  settings.optional("treat_rows_as", treat_rows_as,
                    "One action for all rows; or with `data_driven`, the one that an "
                    "update_strategy step gave each. Default in a PowerCenter session: `insert`.");
  settings.optional("insert", inserts, "With `false`, a row to insert is a row error.");
  settings.optional("update", update, "What becomes of a row to update.");
  settings.optional("delete", deletes, "With `false`, a row to delete is a row error.");
}

RowAction RowActionSettings::requested(RowAction mark) const {
  if (treat_rows_as == TreatRowsAs::update) return RowAction::update;
  if (treat_rows_as == TreatRowsAs::remove) return RowAction::remove;
  const bool follows_mark = treat_rows_as == TreatRowsAs::data_driven && mark != RowAction::write;
  return follows_mark ? mark : RowAction::insert;
}

RowAction RowActionSettings::allowed(RowAction requested) const {
  RowAction action = requested;
  if (action == RowAction::reject) throw Error(std::string(kMarkedForRejection));
  if (action == RowAction::update) {
    if (update == UpdateRule::reject)
      throw Error("it is to be updated, and the step has `update: reject`");
    if (update == UpdateRule::as_insert) action = RowAction::insert;
    if (update == UpdateRule::else_insert) action = RowAction::write;
  }
  if (action == RowAction::remove && !deletes)
    throw Error("it is to be deleted, and the step has `delete: false`");
  if ((action == RowAction::insert || action == RowAction::write) && !inserts)
    throw Error("it may have to be inserted, and the step has `insert: false`");
  return action;
}

}  // namespace millrace
