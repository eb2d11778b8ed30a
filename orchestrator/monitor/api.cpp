#include "orchestrator/monitor/api.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "orchestrator/monitor/database_reports.h"
#include "orchestrator/monitor/definition_report.h"
#include "orchestrator/monitor/file_reports.h"
#include "orchestrator/monitor/inspections.h"
#include "orchestrator/monitor/log_report.h"
#include "orchestrator/monitor/reports.h"
#include "orchestrator/monitor/session_outline.h"
#include "orchestrator/state/record_json.h"
#include "tasks/system/parsing.h"

namespace millrace {
namespace {

namespace json = boost::json;

// Proxies end a request that is silent for long, so pmcmd waits in several.
constexpr Duration kLongestWait = std::chrono::seconds(20);

std::int64_t number_from(const std::string& text, std::string_view what) {
  if (const auto number = parse_number(text); number && *number >= 0) return *number;
  throw WebError(400, fmt::format("{} is a whole number, not {}", what, in_quotes(text)));
}

std::optional<std::int64_t> number_in(const WebRequest& request, const std::string& name) {
  const auto text = request.parameter(name);
  return text ? std::optional(number_from(*text, name)) : std::nullopt;
}

History::Filter filter_from(const WebRequest& request) {
  History::Filter filter;
  filter.workflow = request.parameter("workflow");
  filter.folder = request.parameter("folder");
  filter.run = number_in(request, "run");
  filter.parent = number_in(request, "parent");
  filter.name = request.parameter("name");
  filter.search = request.parameter("search");
  filter.status = filter.fate = request.parameter("status");
  filter.before = number_in(request, "before");
  filter.limit = std::clamp<std::int64_t>(number_in(request, "limit").value_or(50), 1, 1000);
  return filter;
}

json::object body_of(const WebRequest& request) {
  boost::system::error_code error;
  json::value body = is_blank(request.body) ? json::object() : json::parse(request.body, error);
  if (error || !body.is_object()) throw WebError(400, "the body is not a JSON object");
  return std::move(body.as_object());
}

std::string text_from(const json::value& value) {
  std::string text = value.is_number() ? json::serialize(value) : std::string(value.as_string());
  if (text.find('\0') != std::string::npos)
    throw WebError(400, "a value cannot have a NUL character");
  return text;
}

void read_field(std::string_view key, const json::value& value, Request& asked) {
  if (key == "parameters") {
    for (const auto& parameter : value.as_object())
      asked.parameters[parameter.key()] = text_from(parameter.value());
  } else if (key == "run" && asked.operation != "verify") {
    (asked.files ? asked.files->run : asked.run) = value.as_int64();
  } else if (key == "task" && !asked.files && asked.operation != "verify") {
    asked.task = text_from(value);
  } else if (key == "names" && asked.files) {
    for (const json::value& name : value.as_array()) asked.files->names.push_back(text_from(name));
  } else if ((key == "date" || key == "tasks") && asked.files) {
    (key == "date" ? asked.files->date : asked.files->tasks) = text_from(value);
  } else if (key == "quarantined" && asked.files) {
    asked.files->quarantined = value.as_bool();
  } else {
    throw WebError(400, fmt::format("this operation takes no {}", in_quotes(key)));
  }
}

Request request_from(const WebRequest& request, const json::object& body) {
  const std::string& operation = request.path[3];
  Request asked{.operation = operation,
                .folder = request.parameter("folder").value_or(""),
                .workflow = request.path[2]};
  if (operation == "replay" || operation == "unload") {
    asked.operation = "start";
    asked.files = {.action = operation == "unload" ? FileChoice::Action::unload
                                                   : FileChoice::Action::replay};
  } else if (std::ranges::count(
                 split("start stop abort recover schedule unschedule dismiss verify", ' '),
                 operation) == 0) {
    throw WebError(404, fmt::format("there is no operation {}", in_quotes(operation)));
  }
  for (const auto& field : body) {
    try {
      read_field(field.key(), field.value(), asked);
    } catch (const std::invalid_argument&) {
      throw WebError(400, fmt::format("{} has the wrong type", in_quotes(field.key())));
    }
  }
  return asked;
}

int status_for(Code code) {
  switch (code) {
    case Code::not_found:
    case Code::no_data:
      return 404;
    case Code::usage:
    case Code::ambiguous:
    case Code::parameter_missing:
      return 400;
    case Code::shutting_down:
      return 503;
    default:
      return 409;
  }
}

WorkflowFolder::Entry entry_for(const WebRequest& request, const DaemonParts& daemon) {
  return daemon.service.entry(request.parameter("folder").value_or(""), request.path[2]);
}

json::value act_on_workflow(const WebRequest& request, const DaemonParts& daemon,
                            const Requester& caller) {
  json::object body = body_of(request);
  bool is_dry = false;
  if (const json::value* given = body.if_contains("dry_run");
      given != nullptr && request.path[3] == "unload") {
    if (!given->is_bool()) throw WebError(400, "'dry_run' has the wrong type");
    is_dry = given->get_bool();
    body.erase("dry_run");
  }
  const Request asked = request_from(request, body);
  if (!is_dry && asked.operation != "verify") return daemon.service.perform(asked, caller);
  daemon.folder.refresh();  // as the service does, so that both go by the same file
  const WorkflowFolder::Entry entry = entry_for(request, daemon);
  return is_dry ? dry_run_report(*entry.file, asked, daemon.host)
                : verification_report(*entry.file, asked, daemon.host);
}

json::value answer_post(const WebRequest& request, const DaemonParts& daemon) {
  const Stopwatch waiting;
  bool has_waited_enough = false;
  Requester caller{"api", [&] { return has_waited_enough = waiting.elapsed() > kLongestWait; },
                   Trigger::api};
  if (request.path.size() == 4 && request.path[1] == "workflows")
    return act_on_workflow(request, daemon, caller);
  if (request.path.size() != 2 || request.path[1] != "pmcmd") return nullptr;
  json::object message = body_of(request);
  message["caller"] = 0;  // a run on another host is none of ours
  caller.trigger = Trigger::pmcmd;
  json::object reply = daemon.service.reply_to(message, caller);
  reply["still_waiting"] = has_waited_enough;
  return reply;
}

json::value describe_workflow(const WebRequest& request, const DaemonParts& daemon,
                              History& history) {
  const WorkflowFolder::Entry entry = entry_for(request, daemon);
  const Workflow& workflow = *entry.workflow;
  const std::string& part = request.path[3];
  if (part == "graph") return graph_report(workflow, {});
  if (part == "steps") return steps_report(workflow, request.parameter("task"));
  if (part == "definition") return definition_report(entry.file->path());
  if (part == "tables") return tables_report(workflow, history);
  if (part != "rejects") return nullptr;
  const History::Filter filter = filter_from(request);
  return rejects_report(workflow, history,
                        {filter.name, request.parameter("step"), filter.before, filter.limit});
}

json::value answer_get(const WebRequest& request, const DaemonParts& daemon, Overview& overview) {
  const std::vector<std::string>& path = request.path;
  const std::string route =
      path[1] + (path.size() > 2 ? "/*" : "") + (path.size() > 3 ? "/" + path[3] : "");
  if (path.size() > 4) return nullptr;
  if (route == "workflows") return workflows_report(overview.survey(), daemon);
  History history(daemon.host.environment.home);
  if (route == "throughput") return throughput_report(history);
  if (route == "runs") return json_list(history.runs(filter_from(request)));
  if (route == "files") return files_report(filter_from(request), history, daemon);
  if (route == "waiting") return waiting_report(overview.survey(), filter_from(request), history);
  if (route == "quarantine")
    return quarantine_report(overview.survey(), filter_from(request), history);
  if (route.starts_with("workflows/*/")) return describe_workflow(request, daemon, history);
  if (route != "runs/*" && route != "runs/*/log") return nullptr;
  const std::vector<RunRecord> runs = history.runs({.run = number_from(path[2], "a run")});
  if (runs.empty()) throw WebError(404, fmt::format("there is no run {}", path[2]));
  if (route == "runs/*") return run_report(runs[0], history, daemon);
  return log_report(daemon.host.environment.home.disk(), runs[0],
                    {number_in(request, "from"), request.parameter("task").value_or(""),
                     request.parameter("search").value_or("")});
}

}  // namespace

WebReply answer_api(const WebRequest& request, const DaemonParts& daemon, Overview& overview) {
  json::value result;
  try {
    if (request.method == "GET") result = answer_get(request, daemon, overview);
    if (request.method == "POST") result = answer_post(request, daemon);
  } catch (const Refusal& refusal) {
    throw WebError(status_for(refusal.code), refusal.what());
  }
  if (result.is_null())
    throw WebError(404, fmt::format("the API has no {} {}", printable(request.method),
                                    in_quotes("/" + join(request.path, "/"))));
  return {.body = json_line(result)};
}

}  // namespace millrace
