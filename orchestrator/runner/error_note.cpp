#include "orchestrator/runner/error_note.h"

#include <fmt/core.h>

#include "orchestrator/staging/staging.h"
#include "tasks/databases/database_setting.h"

namespace millrace {

std::string error_note(const PassState::File& file, const RunRecord& run, bool needs_marker) {
  const Fault& fault = file.outcome.fault;
  std::string note = std::string(kNoteHeading) + "\n\n";
  const auto line = [&](std::string_view label, std::string_view text) {
    if (!text.empty()) note += fmt::format("{:8}{}\n", label, printable(text));
  };
  line("File:", file.outcome.delivery->tag());
  line("Where:", fault.place());
  line("Cause:", fault.cause);
  line("Remedy:", fault.remedy);
  line("", fmt::format("Then put the file back into {} under its own name{}.", run.staging,
                       needs_marker ? ", and then its marker" : ""));
  line("Run:", fmt::format("{} of {}{}, at {}", run.id, run.workflow,
                           file.refusal.session.empty() ? "" : ", task " + file.refusal.session,
                           utc_timestamp(now())));
  note += file.receipts.empty() ? "\nNo row of it was kept.\n" : "\n";
  for (const PassState::Receipt& receipt : file.receipts) {
    note += fmt::format(
        "Session {} had already loaded it into {} (_file_id {}).\n"
        "Those rows stay until the mended file replaces them.\n",
        receipt.session, receipt.database->name, receipt.file_id);
  }
  return note;
}

}  // namespace millrace
