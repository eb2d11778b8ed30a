#include "tasks/http/web_service/request_maker.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>

#include "tasks/http/client/path_template.h"
#include "tasks/http/client/url.h"

namespace millrace {
namespace {

std::string json_literal(const std::string& value, Kind kind) {
  if (kind == Kind::boolean) return value == "0" ? "false" : "true";
  const bool is_number = kind == Kind::integer || kind == Kind::decimal || kind == Kind::real;
  return is_number ? value : boost::json::serialize(boost::json::string_view(value));
}

std::string spelled(const std::string& value, Kind kind, ParameterPlace place, bool in_json) {
  if (in_json || kind == Kind::boolean) return json_literal(value, kind);
  return place == ParameterPlace::header ? value : percent_encoded(value);
}

std::string escaped(std::string value, const std::string& separator, const std::string& escape) {
  for (std::size_t at = 0; (at = value.find(separator, at)) != std::string::npos;
       at += escape.size() + separator.size())
    value.insert(at, escape);
  return value;
}

}  // namespace

struct RequestMaker::Draft {
  // Numbers are kept as text, so that a wide decimal loses no digit.
  struct BodyMember {
    std::string name;
    std::string json;
    std::vector<BodyMember> members;

    BodyMember& member(std::string_view member_name) {
      const auto found = std::ranges::find(members, member_name, &BodyMember::name);
      return found != members.end() ? *found
                                    : members.emplace_back(BodyMember{std::string(member_name)});
    }
    std::string spelled() const {
      if (!json.empty()) return json;
      std::vector<std::string> parts;
      for (const BodyMember& each : members)
        parts.push_back(boost::json::serialize(boost::json::string_view(each.name)) + ":" +
                        each.spelled());
      return "{" + join(parts, ",") + "}";
    }
  };

  std::string path;
  std::string query = "?";
  std::string form = "?";
  HttpHeaders headers;
  BodyMember body;
};

RequestMaker::RequestMaker(const CallSettings& settings, const Stream& input)
    : settings_(settings), input_(input) {
  for (const Named<CallParameter>& parameter : settings.parameters) {
    fields_.push_back(parameter.value.field ? std::optional(input.index_of(*parameter.value.field))
                                            : std::nullopt);
  }
  if (settings.batch) id_field_ = input.index_of(settings.batch->field);
}

RequestMaker::Arguments RequestMaker::arguments_of(const RowBatch& rows, std::size_t row) const {
  Arguments arguments;
  for (const std::optional<std::size_t>& field : fields_) {
    if (!field) {
      arguments.push_back(settings_.parameters[arguments.size()].value.value->text);
    } else {
      const Cell cell = rows.cell(row, *field);
      arguments.push_back(cell.is_null() ? std::nullopt : std::optional(cell_text(cell)));
    }
  }
  return arguments;
}

bool RequestMaker::joins_ids() const {
  const BatchSettings& batch = *settings_.batch;
  return !batch.separator->empty() &&
         (batch.place != ParameterPlace::body || settings_.body_format == BodyFormat::form);
}

std::string RequestMaker::id_of(const RowBatch& rows, std::size_t row) const {
  const BatchSettings& batch = *settings_.batch;
  const Cell cell = rows.cell(row, id_field_);
  std::string id(cell.is_null() ? "" : trim(cell_text(cell)));
  if (id.empty()) throw Error(fmt::format("{} has no value to ask for", batch.field.text));
  if (joins_ids() && batch.escape.empty() && id.find(*batch.separator) != std::string::npos) {
    throw Error(
        fmt::format("{} has the separator in it, so the service would take it for several values; "
                    "set `escape` under `batch` if it has one",
                    in_quotes(id)));
  }
  return id;
}

bool RequestMaker::must_go_alone(const std::string& id) const {
  return joins_ids() && !settings_.batch->escape.empty() &&
         id.find(settings_.batch->escape) != std::string::npos;
}

void RequestMaker::add(Draft& draft, const std::string& name, ParameterPlace place,
                       std::span<const std::string> values, Kind kind, bool is_list) const {
  const bool in_json = place == ParameterPlace::body && settings_.body_format == BodyFormat::json;
  const std::string separator = is_list ? *settings_.batch->separator : ",";
  std::vector<std::string> parts;
  for (const std::string& value : values)
    parts.push_back(
        spelled(is_list && joins_ids() ? escaped(value, separator, settings_.batch->escape) : value,
                kind, place, in_json));
  const std::string joint = separator == "," ? separator : percent_encoded(separator);
  if (in_json) {
    Draft::BodyMember* member = &draft.body;
    for (const std::string_view step : split(name, '/')) member = &member->member(step);
    member->json = is_list ? "[" + join(parts, ",") + "]" : parts[0];
  } else if (place == ParameterPlace::header) {
    check_header(name, draft.headers[name] = join(parts, separator));
  } else if (place == ParameterPlace::path) {
    fill_path(draft.path, name, join(parts, joint));
  } else {
    if (!separator.empty()) parts = {join(parts, joint)};
    for (const std::string& part : parts)
      append_parameter(place == ParameterPlace::query ? draft.query : draft.form, name, part);
  }
}

HttpRequest RequestMaker::make(const Arguments& arguments, std::span<const std::string> ids) const {
  Draft draft{settings_.path};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Named<CallParameter>& parameter = settings_.parameters[i];
    const ParameterPlace place = *parameter.value.place;
    const bool in_json = place == ParameterPlace::body && settings_.body_format == BodyFormat::json;
    // Without its filter, a request may read or change everything.
    if (fields_[i] && (!arguments[i] || (is_blank(*arguments[i]) && !in_json))) {
      if (parameter.value.optional && place != ParameterPlace::path) continue;
      if (!in_json)
        throw Error(fmt::format(
            "{} has no value for the parameter {}; if it may be left out, give it `optional: true`",
            parameter.value.field->text, parameter.name));
    }
    const std::string value = arguments[i].value_or("null");
    const Kind kind =
        fields_[i] ? input_.fields[*fields_[i]].read_type().kind : parameter.value.value->kind;
    add(draft, parameter.name, place, std::span(&value, 1), arguments[i] ? kind : Kind::integer,
        false);  // null, like a number, has no quotes
  }
  if (settings_.batch)
    add(draft, settings_.batch->parameter, *settings_.batch->place, ids,
        input_.fields[id_field_].read_type().kind, true);
  return request_from(draft);
}

HttpRequest RequestMaker::request_from(Draft& draft) const {
  HttpRequest request{settings_.method, join_url(settings_.service.base_url, draft.path),
                      std::move(draft.headers), "", settings_.repeatable};
  // Both drafts start with "?&".
  if (draft.query.size() > 1)
    request.url += (request.url.find('?') == std::string::npos ? "?" : "&") + draft.query.substr(2);
  if (draft.form.size() > 1) request.body = draft.form.substr(2);
  if (!draft.body.members.empty()) request.body = draft.body.spelled();
  if (!request.body.empty())
    request.headers["Content-Type"] =
        draft.body.members.empty() ? "application/x-www-form-urlencoded" : "application/json";
  return request;
}

}  // namespace millrace
