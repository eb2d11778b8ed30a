#include "orchestrator/runner/pass_list.h"

#include <fmt/core.h>

namespace millrace {

bool fits_on_a_line(const std::string& path) {
  return path.find_first_of("\r\n") == std::string::npos;
}

PassList::PassList(const RunContext& context, const Pass& pass, int edition)
    : context_(context), path_("/pass.list") {
  if (context.options.dry_run) return;
  path_ = context.options.environment.home.run_file(
      context.recorder.id(), edition == 0 ? "list" : fmt::format("{}.list", edition));
  for (const auto& delivery : pass.files) {
    const std::string path = delivery->path();
    text_.append(fits_on_a_line(path) ? path : printable(path)) += '\n';
  }
}

bool PassList::has_secret() const {
  return context_.log.secrets().hide(text_) != text_;
}

void PassList::write() const {
  if (!context_.options.dry_run) context_.disk().open(path_, Open::confidential)->append(text_);
}

}  // namespace millrace
