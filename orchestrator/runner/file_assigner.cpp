#include "orchestrator/runner/file_assigner.h"

#include <algorithm>

#include "orchestrator/runner/worker_file_assigner.h"

namespace millrace {

std::vector<std::string> FileAssigner::assign(const std::string& /*token*/, std::size_t most,
                                              bool whole) {
  const auto first = offered_.begin();
  std::vector<std::string> names(
      first, first + static_cast<std::ptrdiff_t>(std::min(most, offered_.size())));
  if (!whole) names.resize(staging_.fit_in_a_pass(names));
  offered_.erase(first, first + std::ssize(names));
  return names;
}

std::unique_ptr<FileAssigner> make_file_assigner(RunContext& context, Staging& staging, bool keep) {
  const DatabaseSetting* coordinator = context.workflow.coordinator();
  if (coordinator != nullptr && !keep)
    return make_worker_file_assigner(context, staging, *coordinator);
  staging.acquire(context.log, context.stop(), nullptr);
  return std::make_unique<FileAssigner>(staging);
}

}  // namespace millrace
