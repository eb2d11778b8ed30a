// The names of the columns that read_csv keeps without a declaration. No catalogue knows them, so
// each follows from the file's headers alone, and from what a database of format 1 called it. Only
// twin_columns.h looks at earlier files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tasks/readers/csv/twin_columns.h"
#include "tasks/rows/table_spec.h"

namespace millrace {

class Catalogue;

// What some files have besides a step's declared columns.
struct KeptColumns {
  // Adds what it does not have yet.
  void add(const KeptColumns& more);
  // The names, with each twin at the place that it has in the first file.
  std::vector<std::string> names_in_order(const std::vector<HeaderLine>& remembered) const;
  bool operator==(const KeptColumns&) const = default;

  std::vector<std::string> names;  // for CSV, as kept_column_choices() gives them
  std::vector<HeaderLine> lines_with_twins;
};

// For each header a name; or "NAME/OLD", if format 1 had another. Headers that come more than once
// are all numbered, so that none takes the column that a single one has had.
std::vector<std::string> kept_column_choices(std::span<const std::string> headers);

// The name of a choice, in a database of today's format.
std::string present_name(const std::string& choice);

// The name for each choice: the old one if the step's table of format 1 has only that. Format 1
// gave "Order" and "Order #" one name, so the catalogue notes the first header to use the column,
// and no other gets it. Throws Error if that leaves a header without a name, or in doubt.
std::vector<std::string> choose_kept_columns(const std::vector<std::string>& choices,
                                             const std::string& step, Catalogue& catalogue);

// The place of a choice among columns that were chosen so, or their number if it has none.
std::size_t find_kept_column(const std::vector<ColumnSpec>& columns, const std::string& choice);

// Puts `other_` before each name of a choice that is one of `declared`, or reserved.
std::string beside_declared(const std::string& choice, const std::vector<std::string>& declared);

}  // namespace millrace
