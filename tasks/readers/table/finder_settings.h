#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

enum class TotalRow { automatic, skip, data, error };
inline std::vector<std::string> names_of(TotalRow /*tag*/) {
  return {"auto", "skip", "data", "error"};
}

enum class SecondTable { error, skip, data };
inline std::vector<std::string> names_of(SecondTable /*tag*/) {
  return {"error", "skip", "data"};
}

enum class ShortRows { error, pad };
inline std::vector<std::string> names_of(ShortRows /*tag*/) {
  return {"error", "pad"};
}

// What a user has said about the table in each of a feed's files. The rest is found from the rows.
struct FinderSettings {
  bool has_header = true;
  std::int64_t header_line = 0;           // or without a header, the first row's; 0: not said
  std::optional<std::int64_t> skip_rows;  // right below the header
  std::optional<std::int64_t> footer_rows;
  ShortRows short_rows = ShortRows::error;
  TotalRow total_row = TotalRow::automatic;
  SecondTable second_table = SecondTable::error;
  std::string trailer;  // the first value of a last row that the caller wants to check itself
};

}  // namespace millrace
