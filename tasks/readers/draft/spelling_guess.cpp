#include "tasks/readers/draft/spelling_guess.h"

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// Of two that read the samples alike, the first is taken.
const std::vector<CsvSpelling>& local_spellings() {
  static const std::vector<CsvSpelling> kSpellings{
      {.decimal_mark = ',', .thousands_mark = "."}, {.decimal_mark = ',', .thousands_mark = " "},
      {.decimal_mark = '.', .thousands_mark = ","}, {.decimal_mark = '.', .thousands_mark = "'"},
      {.date_format = DateFormat("DD.MM.YYYY")},    {.date_format = DateFormat("DD/MM/YYYY")},
      {.date_format = DateFormat("MM/DD/YYYY")},    {.date_format = DateFormat("DD-MM-YYYY")},
      {.date_format = DateFormat("MM-DD-YYYY")}};
  return kSpellings;
}

}  // namespace

SpellingGuess::SpellingGuess() {
  for (const CsvSpelling& spelling : local_spellings()) readings_.push_back({&spelling});
}

void SpellingGuess::add(std::string_view value) {
  if (is_blank(value)) return;
  for (auto reading = readings_.begin(); reading != readings_.end();) {
    const std::string_view plain = reading->spelling->plain(value, room_).value_or(value);
    if (plain.data() != room_.data()) {
      reading = readings_.erase(reading);
      continue;
    }
    reading->guess.add(plain);
    if (const std::size_t point = plain.find('.'); point != std::string_view::npos)
      (plain.size() - point == 3 ? reading->has_cents : reading->has_other_fraction) = true;
    ++reading;
  }
}

std::optional<SpellingGuess::Reading> SpellingGuess::reading(std::string_view name) const {
  if (readings_.empty()) return std::nullopt;
  const Reading& first = readings_[0];
  const Kind kind = first.guess.type(name).kind;
  if (first.spelling->date_format)
    return kind == Kind::date && readings_.size() == 1 ? std::optional(first) : std::nullopt;

  const bool is_mark_certain = std::ranges::all_of(readings_, [&](const Reading& other) {
    return other.spelling->decimal_mark == first.spelling->decimal_mark;
  });
  // 1,2 could be a list, so the name or the cents must show an amount.
  const NameMeaning meaning = meaning_of(name);
  const bool is_amount = meaning == NameMeaning::measure || meaning == NameMeaning::near_measure ||
                         (first.has_cents && !first.has_other_fraction);
  return kind == Kind::decimal && is_mark_certain && is_amount ? std::optional(first)
                                                               : std::nullopt;
}

}  // namespace millrace
