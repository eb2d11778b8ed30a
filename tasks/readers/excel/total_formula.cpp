#include "tasks/readers/excel/total_formula.h"

#include <algorithm>
#include <array>
#include <vector>

#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/excel/cell_address.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// How their names start, so that SUMIFS and COUNTA are among them.
constexpr auto kAggregates = std::to_array<std::string_view>(
    {"SUM", "SUBTOTAL", "AGGREGATE", "AVERAGE", "MEDIAN", "MIN", "MAX", "COUNT"});

struct FunctionCall {
  std::string_view name;  // empty if the text is no call
  std::string_view arguments;
};

FunctionCall call_in(std::string_view term) {
  const std::size_t open = term.find('(');
  if (open == std::string_view::npos || !term.ends_with(')')) return {};
  return {term.substr(0, open), term.substr(open + 1, term.size() - open - 2)};
}

// What the formula adds or subtracts, without the signs.
std::vector<std::string_view> terms_of(std::string_view formula) {
  std::vector<std::string_view> terms;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= formula.size(); ++at) {
    const char c = at < formula.size() ? formula[at] : '+';
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (depth > 0 || (c != '+' && c != '-' && c != '=')) continue;
    const std::string_view term = trim(formula.substr(start, at - start));
    if (!term.empty()) terms.push_back(term);
    start = at + 1;
  }
  return terms;
}

std::vector<std::string_view> unrounded_terms_of(std::string_view formula) {
  std::vector<std::string_view> terms = terms_of(formula);
  const auto [name, arguments] = terms.size() == 1 ? call_in(terms[0]) : FunctionCall();
  if (!equal_ignoring_case(name, "ROUND")) return terms;
  return terms_of(arguments.substr(0, arguments.rfind(',')));
}

// The total row of what Excel calls a table has SUBTOTAL(109,Sales[Amount]).
bool names_own_column(std::string_view argument, const FormulaColumn& column) {
  const std::size_t open = argument.find('[');
  return open != std::string_view::npos && argument.ends_with(']') &&
         header_key(argument.substr(open)) == header_key(column.header);
}

bool is_own_range(std::string_view text, const FormulaColumn& column) {
  const auto range = CellRange::parse(trim(text));
  return range && range->first.column == column.index && range->last.column == column.index &&
         range->last.row >= column.first_row;
}

// One cell alone would be a mere copy.
bool lists_own_column(std::string_view arguments, const FormulaColumn& column) {
  return arguments.find_first_of(":,") != std::string_view::npos &&
         std::ranges::all_of(split(arguments, ','), [&](std::string_view argument) {
           return is_own_range(argument, column);
         });
}

bool is_aggregate(std::string_view term) {
  const std::string_view name = call_in(term).name;
  return std::ranges::any_of(kAggregates, [&](std::string_view each) {
    return equal_ignoring_case(name.substr(0, each.size()), each);
  });
}

Certainty call_totals_own_column(std::string_view term, const FormulaColumn& column) {
  if (!is_aggregate(term)) return Certainty::no;
  auto [name, arguments] = call_in(term);
  if (equal_ignoring_case(name, "SUBTOTAL")) {
    arguments.remove_prefix(arguments.find(',') + 1);  // which says what kind of total it is
    return names_own_column(arguments, column) || lists_own_column(arguments, column)
               ? Certainty::yes
               : Certainty::no;
  }
  if (lists_own_column(arguments, column))
    return equal_ignoring_case(name, "SUM") ? Certainty::yes : Certainty::perhaps;
  // The others may be conditions, as in SUMIF(A2:A9,"North",B2:B9).
  const auto is_own_rows = [&](std::string_view argument) {
    return argument.find(':') != std::string_view::npos && is_own_range(argument, column);
  };
  return std::ranges::any_of(split(arguments, ','), is_own_rows) ? Certainty::perhaps
                                                                 : Certainty::no;
}

}  // namespace

bool may_be_aggregate(std::string_view formula, std::uint32_t column) {
  const std::vector<std::string_view> terms = unrounded_terms_of(formula);
  return !terms.empty() && std::ranges::all_of(terms, [&](std::string_view term) {
    return is_aggregate(term) || is_own_range(term, {.index = column});
  });
}

Certainty totals_own_column(std::string_view formula, const FormulaColumn& column) {
  const std::vector<std::string_view> terms = unrounded_terms_of(formula);
  if (terms.size() == 1 && is_own_range(terms[0], column)) {
    const std::int64_t copied = CellRange::parse(terms[0])->first.row;
    return copied == column.lone_row || std::ranges::binary_search(column.total_rows, copied)
               ? Certainty::perhaps
               : Certainty::no;
  }
  if (terms.size() == 1) {
    const bool is_negated = formula.find('-') < formula.find(terms[0]);
    return std::min(call_totals_own_column(terms[0], column),
                    is_negated ? Certainty::perhaps : Certainty::yes);
  }
  const auto is_own = [&](std::string_view term) {
    return is_own_range(term, column) || call_totals_own_column(term, column) != Certainty::no;
  };
  return !terms.empty() && std::ranges::all_of(terms, is_own) ? Certainty::perhaps : Certainty::no;
}

bool totals_rows_below(std::string_view formula, std::uint32_t column, std::int64_t row) {
  if (totals_own_column(formula, {.index = column}) != Certainty::yes) return false;
  const std::string_view arguments = call_in(unrounded_terms_of(formula)[0]).arguments;
  const auto last_range = CellRange::parse(trim(split(arguments, ',').back()));
  return last_range && last_range->first.row > row;
}

}  // namespace millrace
