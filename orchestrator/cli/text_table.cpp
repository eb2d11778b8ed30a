#include "orchestrator/cli/text_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {

std::string text_table(const std::vector<std::vector<std::string>>& rows,
                       std::string_view alignment, std::string_view indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max<std::size_t>(widths[i], count_characters(printable(row[i])));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += alignment[i] == 'r' ? fmt::format("{:>{}}  ", printable(row[i]), widths[i])
                                  : fmt::format("{:<{}}  ", printable(row[i]), widths[i]);
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace millrace
