#include "tasks/readers/excel/sheet_body_rows.h"

#include "tasks/readers/excel/total_formula.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// Twice as many as TableBody holds back, besides `footer_rows`.
constexpr std::int64_t kMostRowsAwaited = 2000;
// A blank cell is not in the file, and still takes room in its row.
constexpr std::size_t kBlankCellCost = 4;

// Text of only digits is how a sheet keeps an id.
bool may_be_amount(CellType type, std::string_view text) {
  return type == CellType::number || (type == CellType::text && kind_of(text) == CellKind::number &&
                                      !std::ranges::all_of(trim(text), is_digit));
}

}  // namespace

SheetBodyRows::SheetBodyRows(SheetRows& rows, MergedCells& merged, SheetOpening& opening,
                             Settings settings, ExpansionBudget& budget)
    : rows_(rows),
      merged_(merged),
      opening_(opening),
      settings_(settings),
      budget_(budget),
      last_number_(opening.top.line - (settings.finder.has_header ? 0 : 1)) {
  for (std::size_t index = 0; index < opening.columns.size(); ++index) {
    places_.resize(opening.columns[index], -1);
    places_.push_back(static_cast<int>(index));
  }
  PlacedRow header{opening.header};
  note_other_cells(header, false);
}

bool SheetBodyRows::read(SheetRow& row) {
  if (sample_rows_read_ == opening_.rows.size()) return rows_.next(row);
  row = std::move(opening_.rows[sample_rows_read_++]);
  return true;
}

bool SheetBodyRows::next(CellRow& row) {
  if (spare_.empty()) spare_.push_back(std::make_unique<PlacedRow>());
  PlacedRow& placed = *spare_.back();
  SheetRow& source = placed.source;
  for (std::size_t values = 0; values == 0;) {
    if (!read(source)) return false;
    values = place(placed);
    budget_.spend((placed.cells.size() - values) * kBlankCellCost);
    placed.misplaced.reset();
    if (values < source.cells.size()) note_other_cells(placed, values > 0);
    if (values > 0 && values < placed.cells.size() && fill_merged_cells(source, placed.types))
      place(placed);
  }
  row = {placed.cells, source.number, source.number > last_number_ + 1,
         source.aggregates.empty() ? Certainty::no : total_by_formulas(source)};
  if (row.total_by_formula == Certainty::no && std::ranges::any_of(placed.types, is_flawed))
    row.cells = with_stand_ins(placed);
  if (row.total_by_formula != Certainty::no) {
    total_rows_.push_back(source.number);
    rows_in_group_ = 0;
  } else if (std::ranges::find(placed.types, CellType::number) != placed.types.end()) {
    ++rows_in_group_;
    last_row_in_group_ = source.number;
  }
  last_number_ = source.number;
  given_.push_back(std::move(spare_.back()));
  spare_.pop_back();
  if (std::ssize(given_) > kMostRowsAwaited + settings_.finder.footer_rows.value_or(0))
    forget_oldest();
  return true;
}

// Returns how many values the row has in the table's columns.
std::size_t SheetBodyRows::place(PlacedRow& row) const {
  row.cells.assign(opening_.columns.size(), {});
  row.types.assign(opening_.columns.size(), CellType::blank);
  std::size_t values = 0;
  for (const SheetCell& cell : row.source.cells) {
    const int place = place_of(cell.column);
    if (place < 0) continue;
    row.cells[static_cast<std::size_t>(place)] = row.source.text_of(cell);
    row.types[static_cast<std::size_t>(place)] = cell.type;
    ++values;
  }
  return values;
}

// A value that turns up in or next to the table could be data, or show that its row has slipped.
void SheetBodyRows::note_other_cells(PlacedRow& row, bool has_table_values) {
  for (const SheetCell& cell : row.source.cells) {
    if (place_of(cell.column) >= 0) continue;
    const bool is_near =
        cell.column + 1 >= opening_.columns.front() && cell.column <= opening_.columns.back() + 1;
    if (has_table_values && (is_near || !settings_.finder.has_header) &&
        !std::ranges::binary_search(opening_.beside, cell.column)) {
      if (!row.misplaced) row.misplaced = cell;
    } else if (beside_.count++ == 0) {
      beside_.first = {cell.column, row.source.number};
      beside_.shown = in_quotes(row.source.text_of(cell));
    }
  }
}

// Returns true if it has given the row a value.
bool SheetBodyRows::fill_merged_cells(SheetRow& row, std::span<const CellType> types) {
  if (given_.empty()) return false;
  const PlacedRow& above = *given_.back();
  bool has_filled = false;
  for (std::size_t index = 0; index < types.size(); ++index) {
    CellType type = above.types[index];
    if (types[index] != CellType::blank || type == CellType::blank) continue;
    const bool is_number = may_be_amount(type, above.cells[index]);
    if (is_number && settings_.merged_numbers == MergedNumbers::once) continue;
    const CellRange* range = merged_.at({opening_.columns[index], row.number});
    if (range == nullptr || range->first.row > above.source.number) continue;
    if (is_number && settings_.merged_numbers == MergedNumbers::error)
      type = CellType::merged_number;
    budget_.spend(above.cells[index].size());
    row.set(opening_.columns[index], type, above.cells[index]);
    has_filled = true;
  }
  return has_filled;
}

// In a sheet without subtotals, a copy of the first row is rather next month's rent.
std::int64_t SheetBodyRows::lone_row_above(const SheetRow& row) const {
  if (rows_in_group_ != 1) return 0;
  const auto totals_later_group = [&](const SheetRow& later) {
    return std::ranges::any_of(later.aggregates, [&](const SheetRow::Formula& formula) {
      return totals_rows_below(formula.text, formula.column, row.number);
    });
  };
  const bool has_groups =
      !total_rows_.empty() ||
      std::any_of(opening_.rows.begin() + static_cast<std::ptrdiff_t>(sample_rows_read_),
                  opening_.rows.end(), totals_later_group);
  return has_groups ? last_row_in_group_ : 0;
}

// Beside a number that was typed in, even a sum may be in a row of data.
Certainty SheetBodyRows::total_by_formulas(const SheetRow& row) const {
  const bool has_header = settings_.finder.has_header;
  const std::int64_t lone_row = lone_row_above(row);
  Certainty certainty = Certainty::no;
  for (const SheetRow::Formula& formula : row.aggregates) {
    const int place = place_of(formula.column);
    if (place < 0) continue;
    const FormulaColumn column{formula.column, opening_.top.cells[static_cast<std::size_t>(place)],
                               opening_.top.line + (has_header ? 1 : 0), total_rows_, lone_row};
    certainty = std::max(certainty, totals_own_column(formula.text, column));
  }
  const auto is_typed_in = [&](const SheetCell& cell) {
    return cell.type == CellType::number && !cell.has_formula && place_of(cell.column) >= 0;
  };
  return std::ranges::any_of(row.cells, is_typed_in) ? std::min(certainty, Certainty::perhaps)
                                                     : certainty;
}

// The text of an error or a formula could make a row of data look like a remark, and so be left
// out. TableBody is shown a figure in its place, or a word where the row above has text.
std::span<const std::string_view> SheetBodyRows::with_stand_ins(const PlacedRow& row) {
  stand_ins_ = row.cells;
  for (std::size_t index = 0; index < stand_ins_.size(); ++index) {
    if (row.types[index] != CellType::error && row.types[index] != CellType::unsaved_formula)
      continue;
    const bool is_below_word = !given_.empty() && given_.back()->types[index] == CellType::text &&
                               kind_of(given_.back()->cells[index]) == CellKind::word;
    stand_ins_[index] = is_below_word ? "?" : "0";
  }
  return stand_ins_;
}

void SheetBodyRows::forget_oldest() {
  spare_.push_back(std::move(given_.front()));
  given_.pop_front();
}

const PlacedRow& SheetBodyRows::take(std::int64_t number) {
  while (given_.size() > 1 && given_.front()->source.number < number) forget_oldest();
  if (given_.empty() || given_.front()->source.number != number)
    throw Error("a row of a sheet was held back for too long; report this as a fault in Millrace");
  return *given_.front();
}

}  // namespace millrace
