// Expressions over a workflow's names: `when`, and those of assign and decision tasks.
#pragma once

#include <optional>
#include <string>

#include "orchestrator/workflow/scope.h"

namespace millrace {

// Throws Error, with a caret, unless `source` is a condition; or, given a type, fits that.
void check_expression(const std::string& source, std::optional<expression::Type> type,
                      Scope& scope);

// NULL counts as false. Throws Error.
bool evaluate_condition(const std::string& source, Scope& scope);
// The value as a variable of `type` keeps it. Throws Error.
std::optional<std::string> evaluate_value(const std::string& source, expression::Type type,
                                          Scope& scope);

}  // namespace millrace
