// Finds where a table starts among the first rows of a file or a sheet. TableBody finds its end.
#pragma once

#include <optional>
#include <span>

#include "tasks/readers/table/cell_row.h"
#include "tasks/readers/table/finder_settings.h"
#include "tasks/readers/table/known_headers.h"
#include "tasks/system/error.h"

namespace millrace {

struct TableStart {
  std::size_t top = 0;    // the index of the header, or without one of the first row
  std::size_t width = 0;  // without the blank columns at the end
  // The most cells that a row may have, if those beyond `width` are blank.
  std::size_t most_cells = 0;
  bool may_widen = false;  // the header ends in blank cells, and the rows have those cells too
  std::size_t known_headers = 0;  // how many the header has, if it was found by them
  // Set if the rows have a second reading. Its remedy names the setting that decides.
  std::optional<Fault> doubt;
};

// The header is the row with the known headers. Failing that, the table is the dominant block of
// rows of one width, and its header is the row at its top that differs in kind from the columns
// below. `rows` is not empty, and starts at `settings.header_line` if that is given.
TableStart find_table(std::span<const KeptRow> rows, const FinderSettings& settings,
                      const KnownHeaders& known);

}  // namespace millrace
