// The variables that a session's steps set commit with its rows, and reach the history from there.
#pragma once

#include "tasks/interface/task.h"
#include "tasks/rows/effects.h"
#include "tasks/targets/sink.h"
#include "tasks/transforms/engine/session_state.h"

namespace millrace {

// Adds them to the open transaction.
void commit_variables(const SessionState& session, const Effects& set);

// Saves those that have been committed, and returns true if that has changed a persistent one.
// Throws Error if history and database disagree on their values. No transaction may be open.
bool hand_variables_to_history(const SessionState& session, const StopFlag& stop);

}  // namespace millrace
