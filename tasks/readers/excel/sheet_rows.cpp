#include "tasks/readers/excel/sheet_rows.h"

#include <fmt/core.h>

#include "tasks/readers/excel/cell_address.h"
#include "tasks/readers/excel/total_formula.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// The depths of worksheet/sheetData/row/c/v.
constexpr int kDataDepth = 2;
constexpr int kRowDepth = 3;
constexpr int kCellDepth = 4;
constexpr int kValueDepth = 5;

}  // namespace

SheetRows::SheetRows(Workbook& workbook, const Sheet& sheet)
    : workbook_(workbook), sheet_(sheet), reader_(workbook.parts(), sheet.part, *this) {}

bool SheetRows::next(SheetRow& row) {
  while (given_count_ == ready_count_) {
    given_count_ = ready_count_ = 0;
    if (!reader_.advance()) return false;
  }
  std::swap(row, ready_[given_count_++]);
  return true;
}

void SheetRows::fail(const std::string& what) const {
  throw damaged_workbook(fmt::format("the sheet {} {}", in_quotes(sheet_.name), what));
}

void SheetRows::begin_document(const DocumentFacts& /*facts*/) {
  walk_ = {};
}

void SheetRows::end_document() {
  if (!walk_.has_data) fail("lacks its list of rows");
}

void SheetRows::start(const StartTag& tag) {
  ++walk_.depth;
  if (walk_.is_in_cell) {
    start_inside_cell(tag.name.local);
  } else if (!walk_.is_in_data) {
    start_outside_data(tag);
  } else if (walk_.depth == kCellDepth && tag.name.local == "c") {
    start_cell(tag);
  } else if (walk_.depth == kRowDepth && tag.name.local == "row") {
    start_row(tag);
  } else if (walk_.depth == kRowDepth || tag.name.local == "c") {
    fail(fmt::format("has an element {} in an unknown place", in_quotes(tag.name.local)));
  }
}

void SheetRows::start_outside_data(const StartTag& tag) {
  walk_.is_in_data = walk_.depth == kDataDepth && tag.name.local == "sheetData";
  walk_.has_data |= walk_.is_in_data;
  walk_.has_hidden_columns |= tag.name.local == "col" && says_true(attribute_of(tag, "hidden"));
}

void SheetRows::start_row(const StartTag& tag) {
  row_.number = 0;  // until the row or one of its cells says
  row_.cells.clear();
  row_.text.clear();
  row_.aggregates.clear();
  walk_.next_column = 0;
  walk_.is_row_hidden = false;
  for (const Attribute& attribute : tag.attributes) {
    if (attribute.name.local == "r") row_.number = index_from(attribute.value);
    if (attribute.name.local == "hidden") walk_.is_row_hidden = says_true(attribute.value);
  }
}

void SheetRows::start_cell(const StartTag& tag) {
  walk_.is_in_cell = true;
  cell_ = {.column = walk_.next_column};
  value_.clear();
  for (const Attribute& attribute : tag.attributes) {
    if (attribute.name.local.size() != 1 || attribute.value.empty()) continue;
    if (attribute.name.local[0] == 'r') place_cell(attribute.value);
    if (attribute.name.local[0] == 's') cell_.style = index_from(attribute.value);
    if (attribute.name.local[0] == 't') cell_.saved = saved_as(attribute.value);
  }
  if (cell_.column >= kSheetColumns) fail("has more columns than Excel allows");
  walk_.next_column = cell_.column + 1;
}

void SheetRows::place_cell(std::string_view address) {
  const auto place = CellAddress::parse(address);
  if (place && row_.number == 0) row_.number = place->row;
  if (!place || place->row != row_.number)
    fail(fmt::format("has a cell {} in row {}", in_quotes(address), row_.number));
  cell_.column = place->column;
}

SheetRows::Saved SheetRows::saved_as(std::string_view code) const {
  if (code == "n") return Saved::number;
  if (code == "s") return Saved::shared_string;
  if (code == "inlineStr") return Saved::inline_string;
  if (code == "str") return Saved::text;
  if (code == "b") return Saved::boolean;
  if (code == "e") return Saved::error;
  if (code == "d") return Saved::iso_date;
  fail("has a cell of the unknown type " + in_quotes(code));
}

void SheetRows::start_inside_cell(std::string_view name) {
  if (walk_.depth > kValueDepth) {
    if (walk_.inside == Inside::inline_string) runs_.start(name);
  } else if (name == "v") {
    walk_.inside = Inside::value;
    if (std::exchange(cell_.has_value, true)) fail("has a cell with two values");
  } else if (name == "f") {
    walk_.inside = Inside::formula;
    cell_.has_formula = true;
    formula_.clear();
  } else if (name == "is") {
    walk_.inside = Inside::inline_string;
    cell_.has_inline_string = true;
    runs_.clear();
  }
}

void SheetRows::text(std::string_view piece) {
  if (walk_.inside == Inside::value) append_cell_text(piece, value_);
  if (walk_.inside == Inside::formula) append_cell_text(piece, formula_);
  if (walk_.inside == Inside::inline_string) runs_.text(piece);
}

void SheetRows::leaf(const StartTag& tag, std::string_view value) {
  if (walk_.is_in_cell && walk_.depth == kCellDepth && tag.name.local == "v" && !cell_.has_value) {
    cell_.has_value = true;
    return append_cell_text(value, value_);
  }
  start(tag);
  text(value);
  end();
}

void SheetRows::end() {
  const int depth = walk_.depth--;
  if (!walk_.is_in_data) return;
  if (depth == kCellDepth) {
    if (std::exchange(walk_.is_in_cell, false)) end_cell();
  } else if (depth == kValueDepth) {
    walk_.inside = Inside::nothing;
  } else if (depth > kValueDepth) {
    if (walk_.inside == Inside::inline_string) runs_.end();
  } else if (depth == kRowDepth) {
    end_row();
  } else {
    walk_.is_in_data = false;
  }
}

// A program that cannot calculate saves a formula with no value, or with 0. Only a formula of text
// can have the empty one.
bool SheetRows::lacks_saved_value(std::string_view value) {
  if (cell_.has_inline_string) return false;
  if (value.empty()) return cell_.saved != Saved::text || !cell_.has_value;
  if (value == "0" || value == "0.0")
    return workbook_.awaits_calculation() && !walk_.has_calculated_formula &&
           cell_.saved == Saved::number;
  walk_.has_calculated_formula = true;
  return false;
}

CellType SheetRows::append_value(std::string& out) {
  const std::string_view value = trim(value_);
  if (cell_.has_formula && lacks_saved_value(value)) {
    out.append("=").append(formula_);
    return CellType::unsaved_formula;
  }
  if (cell_.has_inline_string) {
    out += runs_.gathered();
    return CellType::text;
  }
  if (value.empty()) return CellType::blank;
  switch (cell_.saved) {
    case Saved::number:
      return append_number_cell(value, workbook_.format_of(cell_.style), workbook_.date_system(),
                                out);
    case Saved::iso_date:
      return append_iso_cell(value, workbook_.format_of(cell_.style), workbook_.date_system(), out);
    case Saved::shared_string: {
      const std::string_view text = workbook_.strings().at(index_from(value));
      workbook_.budget().spend(text.size());
      out += text;
      return CellType::text;
    }
    case Saved::boolean:
      if (!says_true(value) && value != "0" && value != "false") break;
      out += says_true(value) ? "true" : "false";
      return CellType::boolean;
    case Saved::error:
      break;
    default:
      append_unescaped(value_, out);
      return CellType::text;
  }
  out += value;
  return CellType::error;
}

void SheetRows::end_cell() {
  const std::size_t offset = row_.text.size();
  const CellType type = append_value(row_.text);
  const SheetCell cell{cell_.column, type, cell_.has_formula, offset, row_.text.size() - offset};
  if (is_blank(row_.text_of(cell))) return;
  if (row_.cells.size() == kSheetColumns) fail("has more columns than Excel allows");
  row_.cells.push_back(cell);
  if (cell_.has_formula && may_be_aggregate(formula_, cell_.column))
    row_.aggregates.push_back({cell_.column, formula_});
}

void SheetRows::end_row() {
  if (row_.number == 0) row_.number = walk_.last_row + 1;
  if (row_.number <= walk_.last_row)
    fail(fmt::format("has row {} below row {}", row_.number, walk_.last_row));
  walk_.last_row = row_.number;
  if (row_.cells.empty()) return;
  const auto is_out_of_order = [](const SheetCell& left, const SheetCell& right) {
    return left.column >= right.column;
  };
  if (std::ranges::adjacent_find(row_.cells, is_out_of_order) != row_.cells.end()) {
    std::ranges::sort(row_.cells, {}, &SheetCell::column);
    if (std::ranges::adjacent_find(row_.cells, is_out_of_order) != row_.cells.end())
      fail(fmt::format("has a cell twice in row {}", row_.number));
  }
  walk_.hidden_rows += walk_.is_row_hidden ? 1 : 0;
  if (row_.number <= last_ready_) return;
  last_ready_ = row_.number;
  if (ready_count_ == ready_.size()) ready_.emplace_back();
  std::swap(row_, ready_[ready_count_++]);
}

}  // namespace millrace
