#include "orchestrator/workflow/yaml_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "orchestrator/workflow/written_secrets.h"
#include "tasks/system/text.h"

namespace millrace {

std::string render_diagnostics(const std::string& file, std::string_view text,
                               std::vector<Diagnostic> diagnostics) {
  std::ranges::stable_sort(diagnostics, {}, [](const Diagnostic& diagnostic) {
    return std::pair(diagnostic.at.line, diagnostic.at.column);
  });
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  const std::vector<std::string_view> lines = split(text, '\n');
  std::vector<std::string> rendered;
  for (const auto& [at, message] : diagnostics) {
    std::string entry = fmt::format("{}:{}:{}: error: {}", file, at.line, at.column,
                                    without_inline_secrets(message));
    if (at.line >= 1 && at.line <= std::ssize(lines)) {
      const std::string_view source = lines[static_cast<std::size_t>(at.line - 1)];
      const std::string masked = without_secrets(std::string(source), source);
      entry = without_secrets(entry, source);
      std::string_view line = masked;
      if (line.ends_with('\r')) line.remove_suffix(1);
      const auto shown = [](std::string_view part) {
        return printable(without_inline_secrets(std::string(part)));
      };
      const std::int64_t width =
          count_characters(shown(line.substr(0, static_cast<std::size_t>(at.column - 1))));
      entry += fmt::format("\n{:5} | {}\n      | {:{}}^", at.line, shown(line), "", width);
    }
    if (rendered.empty() || rendered.back() != entry) rendered.push_back(std::move(entry));
  }
  return join(rendered, "\n");
}

}  // namespace millrace
