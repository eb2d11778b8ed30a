#pragma once

#include "orchestrator/monitor/overview.h"
#include "orchestrator/monitor/web_message.h"

namespace millrace {

// Answers a request under /api/ whose token has been checked. Throws WebError.
WebReply answer_api(const WebRequest& request, const DaemonParts& daemon, Overview& overview);

}  // namespace millrace
