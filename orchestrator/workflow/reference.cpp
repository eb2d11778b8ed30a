#include "orchestrator/workflow/reference.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <deque>

#include "orchestrator/workflow/workflow.h"

namespace millrace {
namespace {

namespace json = boost::json;
using Form = Shape::Form;

// Any setting may be a ${parameter}, so every scalar may be text.
json::object any_scalar() {
  return {{"type", json::array{"string", "number", "boolean", "null"}}};
}

json::object schema_of(const Shape& shape);

json::object object_schema(const Shape& shape, bool typed) {
  json::object properties;
  json::array required;
  if (typed) {
    properties["type"] = json::object{{"const", shape.label}};
    required.emplace_back("type");
  }
  for (const Shape& field : shape.parts) {
    json::object property = schema_of(field);
    property["description"] = field.doc;
    properties[field.name] = std::move(property);
    if (field.required) required.emplace_back(field.name);
  }
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"required", std::move(required)},
          {"additionalProperties", false}};
}

json::object long_form_schema(const Shape& shape) {
  json::array options;
  switch (shape.form) {
    case Form::list:
      return {{"type", "array"}, {"items", schema_of(shape.parts[0])}};
    case Form::map:
      return {{"type", "object"}, {"additionalProperties", schema_of(shape.parts[0])}};
    case Form::object:
      return object_schema(shape, false);
    case Form::variant:
      for (const Shape& alternative : shape.parts)
        options.push_back(object_schema(alternative, true));
      break;
    case Form::scalar:
      if (shape.choices.empty()) return any_scalar();
      options.push_back(
          json::object{{"enum", json::array(shape.choices.begin(), shape.choices.end())}});
      options.push_back(json::object{{"type", "string"}, {"pattern", "\\$"}});
      break;
  }
  return {{"anyOf", std::move(options)}};
}

json::object schema_of(const Shape& shape) {
  if (shape.takes_any_form) return {};
  if (!shape.has_short_form) return long_form_schema(shape);
  return {{"anyOf", json::array{long_form_schema(shape), any_scalar()}}};
}

// Writes a section for each kind of object, in the order in which they are first mentioned.
class Page {
 public:
  std::string write(const Shape& top) {
    text_ =
        "# Settings\n\nEvery setting of a workflow file. `millrace schema --markdown` writes this "
        "page, and\n`millrace schema` the same as a JSON Schema for editors.\n";
    mention(top);
    for (; !unwritten_.empty(); unwritten_.pop_front()) section(*unwritten_.front());
    return text_;
  }

 private:
  std::string mention(const Shape& shape) {
    if (shape.form == Form::list) return "list of " + mention(shape.parts[0]);
    if (shape.form == Form::map) return "map of " + mention(shape.parts[0]);
    if (shape.form == Form::scalar) {
      return shape.choices.empty() ? shape.label : "`" + join(shape.choices, "`, `") + "`";
    }
    if (mentioned_.insert(shape.label).second) unwritten_.push_back(&shape);
    return fmt::format("[{0}](#{0})", shape.label);
  }

  void section(const Shape& shape) {
    text_ += fmt::format("\n## {}\n", shape.label);
    if (shape.form == Form::object) return table(shape.parts);

    // What every alternative has is written once.
    std::vector<Shape> shared;
    for (const Shape& field : shape.parts[0].parts) {
      if (std::ranges::all_of(shape.parts,
                              [&](const Shape& other) { return has(other.parts, field); })) {
        shared.push_back(field);
      }
    }
    text_ += fmt::format("\nEvery {} has a `type`, one of those below, and these settings.\n",
                         shape.label);
    table(kept_.emplace_back(shared));
    for (const Shape& alternative : shape.parts) {
      text_ += fmt::format("\n### {}\n\n{}\n", alternative.label, alternative.doc);
      std::vector<Shape>& own = kept_.emplace_back(alternative.parts);
      std::erase_if(own, [&](const Shape& field) { return has(shared, field); });
      if (!own.empty()) table(own);
    }
  }

  static bool has(const std::vector<Shape>& fields, const Shape& field) {
    return std::ranges::any_of(fields, [&](const Shape& other) {
      return other.name == field.name && other.doc == field.doc;
    });
  }

  void table(const std::vector<Shape>& fields) {
    text_ += "\n| Setting | Value | Default | Meaning |\n|---|---|---|---|\n";
    for (const Shape& field : fields) {
      const std::string fallback =
          field.default_value.empty() ? "" : "`" + field.default_value + "`";
      text_ += fmt::format("| `{}` | {} | {} | {} |\n", field.name, mention(field),
                           field.required ? "required" : fallback, field.doc);
    }
  }

  std::string text_;
  std::set<std::string> mentioned_;
  std::deque<const Shape*> unwritten_;
  std::deque<std::vector<Shape>> kept_;  // unwritten_ points into these
};

}  // namespace

std::string workflow_json_schema() {
  json::object schema = schema_of(SettingType<Workflow>::shape());
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = "Millrace workflow";
  return json::serialize(schema) + "\n";
}

std::string workflow_reference_page() {
  return Page().write(SettingType<Workflow>::shape());
}

}  // namespace millrace
