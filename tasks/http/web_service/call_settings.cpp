#include "tasks/http/web_service/call_settings.h"

#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "tasks/http/client/path_template.h"
#include "tasks/http/client/url.h"

namespace millrace {

void SettingType<Constant>::read(const SettingNode& node, Constant& field,
                                 SettingsContext& context) {
  field.text = context.scalar(node);
  boost::system::error_code not_json;
  const boost::json::value literal = boost::json::parse(node.quoted ? "" : node.text, not_json);
  if (literal.is_number()) field.kind = Kind::decimal;
  if (literal.is_bool()) field = {literal.as_bool() ? "1" : "0", Kind::boolean};
}

void CallParameter::declare(Settings& settings) {
  settings.optional("value", value, "The same for every row.");
  settings.optional("field", field, "Or each row's value.");
  settings.optional(
      "optional", optional,
      "With `true`, a row without a value leaves the parameter out, and is no fault.");
  settings.optional("in", place,
                    "Default: as the API's file or the path says, else the query, or the body of a "
                    "POST, PUT or PATCH.");
  if (settings.read_cleanly() && value.has_value() == field.has_value())
    settings.reject("value", "give either `value` or `field`");
}

void BatchSettings::declare(Settings& settings) {
  settings.required("field", field, "The field whose values are asked for.");
  settings.required("parameter", parameter, "The parameter that takes the list of them.");
  settings.required("key", key, "Where a record has the value that it answers.");
  settings.optional("in", place, "As for other parameters. In a JSON body, the list is an array.");
  settings.optional("size", size,
                    "The most values in one request. Default: the API file's `maxItems`.");
  settings.optional("max_url", max_url, "The longest URL, in bytes.");
  settings.optional(
      "separator", separator,
      "Between values; \"\" repeats the parameter. Default: the API file's style, else a comma.");
  settings.optional("escape", escape,
                    "Goes before a separator inside a value. Without it, such a value is a fault.");
  settings.optional("ignore_case", ignores_case,
                    "Whether values that differ only in letter case are the same.");
}

void ReplyField::declare(Settings& settings) {
  settings.required("path", path, "Where the value is, starting from the record.");
  declare_value_parser(parser, settings);
}

void CallSettings::declare(Settings& settings) {
  std::string operation;
  service.declare(settings);
  settings.optional("openapi", openapi, "A Swagger 2 or OpenAPI 3 file, as JSON or YAML.");
  settings.optional("operation", operation, "An operation in it: its id, or as in `GET /people`.");
  settings.optional("method", method, "Without `openapi`: GET, POST, PUT, PATCH or DELETE.");
  settings.optional(
      "path", path,
      "Without `openapi`: what is added to `base_url`. {name} stands for a parameter.");
  settings.optional("parameters", parameters,
                    "Each one's value, or its settings. In a JSON body, a / in the name nests it.");
  settings.optional("body_format", body_format, "Default: as the API's file says, else `json`.");
  settings.optional("repeatable", repeatable,
                    "Says that this POST or PATCH may safely be sent twice.");
  settings.optional("batch", batch, "Asks for many rows in one request.");
  settings.optional("records", records,
                    "Where the reply has its records. Default: JSON:API's `data`, a top-level "
                    "list, or the whole reply.");
  settings.optional("each", each, "A list inside a record, to give a row for each item of.");
  settings.optional("fields", fields,
                    "The fields to add, each with its path in a record, or its settings.");
  settings.optional("paging", paging, "Default: a Link header, or JSON:API's next link.");
  settings.optional(
      "on_missing", on_missing,
      "For a row that the reply has no record for. `keep` gives NULL in the added fields.");
  settings.optional("fault_statuses", fault_statuses,
                    "Those that blame the rows, and do not fail the run. Default: 400, 404, 409, "
                    "410, 413, 414, 422.");
  if (!settings.read_cleanly()) return;

  if (!settings.given("fault_statuses"))
    fault_statuses = {{400}, {404}, {409}, {410}, {413}, {414}, {422}};
  if (openapi.has_value() == operation.empty())
    return settings.reject(openapi ? "openapi" : "operation",
                           "`openapi` and `operation` go together");
  if (openapi && (settings.given("method") || settings.given("path")))
    return settings.reject("openapi",
                           "the file gives the method and the path; remove those settings");
  std::optional<ApiOperation> described;
  if (openapi)
    settings.attempt("operation", [&] { described = read_operation(openapi->path, operation); });
  if (settings.read_cleanly()) complete(described, settings);
}

void CallSettings::place(const std::string& name, std::optional<ParameterPlace>& chosen,
                         const std::optional<ApiOperation>& described) {
  if (!chosen && std::ranges::count(names_in_path(path), name) > 0) chosen = ParameterPlace::path;
  if (!chosen && described && described->parameters.contains(name))
    chosen = described->parameters.at(name).place;
  if (!chosen && (described ? described->has_body : method.starts_with('P')))
    chosen = ParameterPlace::body;
  if (!chosen && described) unlisted.push_back(name);
  if (!chosen) chosen = ParameterPlace::query;
  if (chosen == ParameterPlace::body && method == "GET")
    throw Error("a GET has no body; set `method`");
  if (chosen == ParameterPlace::header) check_header(name, "");
}

void CallSettings::complete(const std::optional<ApiOperation>& described, Settings& settings) {
  if (described) {
    method = described->method;
    path = described->path;
    if (service.base_url.empty()) service.base_url = described->server;
  }
  settings.attempt("method", [&] {
    const std::vector<std::string> methods{"GET", "POST", "PUT", "PATCH", "DELETE"};
    std::ranges::transform(method, method.begin(),
                           [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    choose(method, methods);
  });
  settings.attempt("base_url", [&] {
    if (service.base_url.empty()) throw Error("web_service needs the setting 'base_url'");
    check_http_url(service.base_url);
  });
  repeatable |= method != "POST" && method != "PATCH";
  if (!body_format)
    body_format = described && described->takes_form ? BodyFormat::form : BodyFormat::json;

  for (Named<CallParameter>& parameter : parameters)
    settings.attempt(parameter.at,
                     [&] { place(parameter.name, parameter.value.place, described); });
  if (batch) settings.attempt("batch", [&] { complete_batch(described); });
  require_parameters(described, settings);
}

void CallSettings::complete_batch(const std::optional<ApiOperation>& described) {
  if (std::ranges::count(parameters, batch->parameter, &Named<CallParameter>::name) > 0)
    throw Error("its `parameter` is under `parameters` too; remove it there");
  place(batch->parameter, batch->place, described);
  ApiOperation::Parameter listed;
  if (described && described->parameters.contains(batch->parameter))
    listed = described->parameters.at(batch->parameter);
  const auto most = static_cast<std::int64_t>(listed.most_items.value_or(0));
  if (!batch->separator) batch->separator = listed.separator.value_or(",");
  if (batch->size.value == 0) batch->size.value = most;
  if (batch->size.value == 0)
    throw Error("give the `size`: how many values the service takes in one request");
  if (most > 0 && batch->size.value > most)
    throw Error(fmt::format("the API's file allows {} values; lower `size`", most));
  if (batch->separator->empty() &&
      (batch->place == ParameterPlace::path || batch->place == ParameterPlace::header))
    throw Error("only a query or form parameter can be repeated; give a `separator`");
}

void CallSettings::require_parameters(const std::optional<ApiOperation>& described,
                                      Settings& settings) const {
  std::vector<std::string> needed = names_in_path(path);
  for (const auto& [name, parameter] : described.value_or(ApiOperation()).parameters) {
    if (parameter.required && parameter.place != ParameterPlace::header &&
        std::ranges::count(needed, name) == 0)
      needed.push_back(name);
  }
  for (const std::string& name : needed) {
    if ((batch && batch->parameter == name) ||
        std::ranges::count(parameters, name, &Named<CallParameter>::name) > 0)
      continue;
    settings.reject("parameters",
                    fmt::format("the operation needs the parameter {}; add it under `parameters`",
                                in_quotes(name)));
  }
}

}  // namespace millrace
