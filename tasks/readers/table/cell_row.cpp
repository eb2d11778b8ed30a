#include "tasks/readers/table/cell_row.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tasks/system/text.h"

namespace millrace {

void KeptRow::assign(const CellRow& row) {
  cells.resize(row.cells.size());
  kinds.resize(row.cells.size());
  line = row.line;
  follows_gap = row.follows_gap;
  total_by_formula = row.total_by_formula;
  filled = figures = first = used = 0;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column] = row.cells[column];
    kinds[column] = kind_of(row.cells[column]);
    if (kinds[column] == CellKind::blank) continue;
    if (filled++ == 0) first = column;
    figures += is_figure(kinds[column]) ? 1 : 0;
    used = column + 1;
  }
}

bool KeptRow::is_rule() const {
  const auto is_drawn = [](const std::string& cell) {
    return cell.find_first_not_of("-=_+ ") == std::string::npos;
  };
  // Single dashes may well stand for missing values.
  return figures == 0 && std::ranges::all_of(cells, is_drawn) &&
         std::ranges::any_of(cells, [](const std::string& cell) { return trim(cell).size() > 2; });
}

// "#" alone is a common header, and "#1001" a value.
bool KeptRow::is_comment() const {
  const std::string_view text = trim(cells[first]);
  return text.starts_with("# ") || text.starts_with("##") || text.starts_with("//") ||
         text.starts_with("**") || (text == "#" && filled == 1);
}

bool KeptRow::is_annotation() const {
  if (is_comment()) return true;
  if (!is_text(kinds[first])) return false;
  const std::string_view text = trim(cells[first]);
  return (text.starts_with('(') && text.ends_with(')')) || text.ends_with(':') ||
         text.find(": ") != std::string_view::npos;
}

bool KeptRow::is_prose() const {
  const auto has_several_words = [](const std::string& cell) {
    return std::ranges::count(trim(cell), ' ') >= 2;
  };
  return is_annotation() || (figures == 0 && std::ranges::any_of(cells, has_several_words));
}

bool KeptRow::may_be_header() const {
  return filled > 1 && figures < filled &&
         (figures == 0 || std::cmp_equal(std::ranges::count_if(cells, is_year), figures));
}

std::optional<std::string_view> KeptRow::tells_apart(const KeptRow& headers) const {
  std::map<std::string, std::string_view> labels;  // by header
  for (std::size_t column = 0; column < std::min(used, headers.used); ++column) {
    const std::string_view header = trim(headers.cells[column]);
    const std::string_view label = trim(cells[column]);
    if (!header.empty() && !label.empty() &&
        labels.try_emplace(lower(header), label).first->second != label)
      return header;
  }
  return std::nullopt;
}

std::string KeptRow::shown() const {
  std::string text;
  for (const std::string& cell : cells) {
    if (!is_blank(cell)) text.append(text.empty() ? "" : " | ").append(trim(cell));
  }
  return in_quotes(text);
}

}  // namespace millrace
