#include "tasks/core/error.h"

#include <fmt/core.h>

namespace millrace {

std::string Fault::place() const {
  std::string text = member;
  if (at.line > 0) {
    text += fmt::format("{}line {}, column {}", text.empty() ? "" : ", ", at.line, at.column);
  }
  return text;
}

std::string Fault::summary() const {
  const std::string where = place();
  return where.empty() ? cause : where + ": " + cause;
}

}  // namespace millrace
