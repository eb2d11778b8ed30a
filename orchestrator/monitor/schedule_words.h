#pragma once

#include <string>

#include "tasks/settings/settings.h"

namespace millrace {

// A `schedule` or a `deadline` as a person would say it, such as "at 06:30 on Monday to Friday, in
// Europe/Paris". The node must be valid in `context`.
std::string schedule_in_words(const SettingNode& schedule, const SettingsContext& context);

}  // namespace millrace
