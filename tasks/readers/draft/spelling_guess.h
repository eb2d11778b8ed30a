#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/csv/csv_spelling.h"
#include "tasks/readers/draft/type_guess.h"

namespace millrace {

// Finds the local spelling of a CSV column's amounts or dates, such as 1.234,56 or 31/01/2026.
// Left as text, those would give wrong sums and a wrong order without any error.
class SpellingGuess {
 public:
  struct Reading {
    const CsvSpelling* spelling = nullptr;  // lives as long as the program
    TypeGuess guess;                        // of the values as SQL writes them
    bool has_cents = false;                 // some value has two decimals
    bool has_other_fraction = false;
  };

  SpellingGuess();

  void add(std::string_view value);
  // Nothing unless the values can be read in only one way, which 1,200 and 01/02/2026 cannot.
  // `name` is in snake case.
  std::optional<Reading> reading(std::string_view name) const;

 private:
  std::vector<Reading> readings_;  // those that every value fits
  std::string room_;
};

}  // namespace millrace
