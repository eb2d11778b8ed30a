#include "tasks/session/step.h"

namespace millrace {

void InputSettings::declare(Settings& settings) {
  settings.optional("file", file, "Read this file on every run, in place of its earlier rows.");
  settings.optional("list", list, "Read the files that this text file names, one on each line.");
  settings.optional("duplicates", duplicates, "As in `staging`, for this step.");
  settings.optional("redelivery", redelivery, "As in `staging`, for this step.");
  if (file && list) settings.reject("list", "a step reads a `file` or a `list`, not both");
}

void Step::declare(Settings& settings) {
  settings.required("name", name, "Unique within the session.");
  input.declare(settings);
  declare_own(settings);
}

}  // namespace millrace
