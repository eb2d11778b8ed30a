#include "orchestrator/daemon/protocol.h"

#include <boost/json/value.hpp>

namespace millrace {
namespace {

constexpr std::int64_t kProtocol = 1;

}  // namespace

boost::json::object Request::to_json() const {
  boost::json::object object{{"protocol", kProtocol}, {"operation", operation},
                             {"folder", folder},      {"workflow", workflow},
                             {"task", task},          {"and_later", and_later},
                             {"wait", wait},          {"run", run},
                             {"caller", caller},      {"service", service},
                             {"instance", instance},  {"parameter_path", parameter_path}};
  if (parameter_text) object["parameter_text"] = *parameter_text;
  return object;
}

Request Request::from_json(const boost::json::object& object) {
  try {
    const auto text = [&](std::string_view key) { return std::string(object.at(key).as_string()); };
    if (object.at("protocol") == kProtocol) {
      return {.operation = text("operation"),
              .folder = text("folder"),
              .workflow = text("workflow"),
              .task = text("task"),
              .and_later = object.at("and_later").as_bool(),
              .wait = object.at("wait").as_bool(),
              .run = object.at("run").as_int64(),
              .caller = object.at("caller").as_int64(),
              .service = text("service"),
              .instance = text("instance"),
              .parameter_path = text("parameter_path"),
              .parameter_text = object.contains("parameter_text")
                                    ? std::optional(text("parameter_text"))
                                    : std::nullopt};
    }
  } catch (const std::exception&) {
    // A field is missing or has another type, which has the same remedy.
  }
  throw Refusal(Code::internal,
                "the daemon does not understand this request; use the pmcmd of its own version");
}

}  // namespace millrace
