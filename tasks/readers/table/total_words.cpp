#include "tasks/readers/table/total_words.h"

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// Only ASCII letters are folded, so other scripts are listed in each case.
constexpr auto kTotalWords = std::to_array<std::string_view>(
    {"total",     "totals",      "subtotal",      "sum",          "summe",
     "gesamt",    "gesamtsumme", "zwischensumme", "gesamtbetrag", "gesamtergebnis",
     "insgesamt", "totaal",      "subtotaal",     "eindtotaal",   "totale",
     "totales",   "totaux",      "totalt",        "somme",        "suma",
     "summa",     "razem",       "celkem",        "toplam",       "yhteensä",
     "Итого",     "итого",       "ИТОГО",         "Всего",        "всего",
     "ВСЕГО",     "合計",        "小計",          "総計",         "總計",
     "合计",      "小计",        "总计",          "합계",         "소계",
     "कुल",        "المجموع"});
constexpr auto kQualifiers =
    std::to_array<std::string_view>({"grand", "sub", "sous", "general", "général", "geral"});
// These head the totals of pivot tables, but are common as values too.
constexpr auto kAllWords = std::to_array<std::string_view>({"all", "alle", "ergebnis"});

template <std::size_t kSize>
bool is_among(std::string_view word, const std::array<std::string_view, kSize>& words) {
  return std::ranges::any_of(words, [&](std::string_view each) {
    return each.size() == word.size() && equal_ignoring_case(each, word);
  });
}

bool is_separator(char c) {
  return is_ascii(c) && !is_letter(c) && !is_digit(c);
}

// Removes the first word from `text` and returns it. It is empty if there is none.
std::string_view take_word(std::string_view& text) {
  const auto* const start = std::ranges::find_if_not(text, is_separator);
  const auto* const end = std::find_if(start, text.end(), is_separator);
  text = {end, text.end()};
  return {start, end};
}

bool is_currency_or_number(std::string_view word) {
  return std::ranges::all_of(word, is_digit) ||
         (word.size() == 3 &&
          std::ranges::all_of(word, [](char c) { return c >= 'A' && c <= 'Z'; }));
}

}  // namespace

constexpr std::array<bool, 1024> kMayStartTotalLabel = [] {
  std::array<bool, 1024> starts{};
  for (const std::string_view word : kTotalWords) starts[start_index(word)] = true;
  for (const std::string_view word : kQualifiers) starts[start_index(word)] = true;
  // An indented label has a space first, which leaves the upper bits of its index zero.
  std::fill_n(starts.begin(), 32, true);
  for (const std::string_view stars : {"***", "** ", "* T"}) starts[start_index(stars)] = true;
  return starts;
}();

TotalLabel total_label_of(std::string_view cell) {
  bool has_total_word = false;
  bool has_other_word = false;
  bool is_at_an_end = false;
  std::string_view word = take_word(cell);
  for (bool is_first = true; !word.empty(); is_first = false) {
    const std::string_view next = take_word(cell);
    const bool is_total = is_among(word, kTotalWords);
    if (is_first || next.empty()) is_at_an_end |= is_total || is_among(word, kAllWords);
    has_other_word |= !is_total && !is_among(word, kQualifiers) &&
                      !(has_total_word && is_currency_or_number(word));
    has_total_word |= is_total;
    word = next;
  }
  if (has_total_word && !has_other_word) return TotalLabel::wholly;
  return is_at_an_end ? TotalLabel::partly : TotalLabel::none;
}

}  // namespace millrace
