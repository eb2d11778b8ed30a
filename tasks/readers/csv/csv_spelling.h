#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/system/dates.h"

namespace millrace {

// How a feed spells numbers, dates and NULL, where no column has a declared type to parse them by.
struct CsvSpelling {
  bool is_plain() const {
    return decimal_mark == '.' && thousands_mark.empty() && !date_format && nulls.empty();
  }
  // Nothing for NULL. A number or a date in the feed's spelling comes back as SQL writes it, in
  // `room`. Any other value comes back as it is.
  std::optional<std::string_view> plain(std::string_view value, std::string& room) const;

  char decimal_mark = '.';
  std::string thousands_mark;
  std::optional<DateFormat> date_format;
  std::vector<std::string> nulls;
};

}  // namespace millrace
