#include "tasks/http/replies/reply_tree.h"

#include <fmt/core.h>

#include <array>

#include "tasks/readers/input/decoding_stream.h"
#include "tasks/readers/json/json_parser.h"
#include "tasks/readers/xml/streaming_xml_parser.h"

namespace millrace {
namespace {

using Form = StartTag::Form;
using Type = StartTag::Type;

class TreeBuilder final : public DocumentEvents {
 public:
  explicit TreeBuilder(Element& root) : open_{&root} {}

  bool needs_all_whitespace() const override { return true; }
  void begin_document(const DocumentFacts& /*facts*/) override {}
  void start(const StartTag& tag) override {
    open_.back()->type = Type::object;
    Element& element = open_.back()->children.emplace_back(
        Element{std::string(tag.name.local), "",
                tag.nil && tag.type == Type::text ? Type::null : tag.type, tag.form});
    for (const Attribute& attribute : tag.attributes)
      element.children.push_back(
          {"@" + std::string(attribute.name.local), std::string(attribute.value), Type::text});
    open_.push_back(&element);
  }
  void text(std::string_view piece) override { open_.back()->text += piece; }
  void end() override { open_.pop_back(); }
  void end_document() override {}

 private:
  std::vector<Element*> open_;
};

bool is_absent(const Element* element) {
  return element->type == Type::null || element->form == Form::empty_list;
}

std::optional<std::string> declared_charset(const std::string& content_type) {
  const std::size_t start = content_type.find("charset=");
  if (start == std::string::npos) return std::nullopt;
  std::string name(trim(split(std::string_view(content_type).substr(start + 8), ';')[0]));
  std::erase(name, '"');
  return name == "utf-8" || name == "utf8" ? std::nullopt : std::optional(name);
}

std::string read_to_end(ByteStream& bytes) {
  std::string text;
  std::array<char, 1U << 14U> block;
  while (const std::size_t size = bytes.read(block)) text.append(block.data(), size);
  return text;
}

}  // namespace

ReplyPath SettingType<ReplyPath>::parse(const std::string& text,
                                        const SettingsContext& /*context*/) {
  Path path = Path::parse(text, {});
  if (path.ups > 0 || std::ranges::any_of(path.steps, &PathStep::any_depth))
    throw Error("a path in a reply cannot have .. or //; name each step");
  if (path.gives_name) throw Error("a path in a reply cannot have name(); lead it to a value");
  if (path.attribute) path.steps.push_back({.name = {"@" + path.attribute->local.value_or("*")}});
  return {text, std::move(path.steps)};
}

void ReplyTree::parse(std::string_view body, const std::string& type) {
  // Only the decoded text shows what kind of reply it is.
  MemoryStream bytes(body);
  TextStream text(bytes, declared_charset(type));
  std::string decoded;
  if (text.decodes()) body = decoded = read_to_end(text);
  body = trim(body);
  if (body.starts_with(kUtf8Mark)) body = trim(body.substr(kUtf8Mark.size()));
  is_empty_ = body.empty();
  is_xml_ = body.starts_with('<');
  is_list_ = body.starts_with('[');
  if (is_empty_) return;
  if (is_xml_ && type.starts_with("text/html"))
    throw Error("the reply is a web page, not JSON or XML; check the path and the credentials");

  TreeBuilder builder(root_);
  MemoryStream content(body);
  if (is_xml_) {
    parse_xml_stream(content, builder, {text.decodes() || declared_charset(type).has_value()});
  } else {
    parse_json_stream(content, builder, {.root = "", .on_lines = [&] { is_list_ = true; }});
  }
}

ReplyTree::ReplyTree(const HttpReply& reply) {
  const std::string type = lower(reply.header("content-type"));
  try {
    parse(reply.body, type);
  } catch (const BadData& bad) {
    throw Error(fmt::format(
        "the reply is not valid {} ({}); check the path, or ask for that format under `headers`",
        is_xml_ ? "XML" : "JSON", bad.fault.summary()));
  }
  if (is_empty_ && reply.status != 204) throw Error("the reply is empty; check the path");
  if (is_empty_ || is_xml_ || is_list_) return;
  root_ = Element(std::move(root_.children.at(0)));

  const Element* data = root_.child("data");
  is_json_api_ =
      type.starts_with("application/vnd.api+json") ||
      (data != nullptr && data->child("type") != nullptr && data->child("attributes") != nullptr);
  for (const Element& each : root_.children) {
    const bool is_resource = is_json_api_ && (each.name == "data" || each.name == "included") &&
                             each.child("type") != nullptr && each.child("id") != nullptr;
    if (is_resource)
      resources_.try_emplace({each.child("type")->text, each.child("id")->text}, &each);
  }
}

const Element& ReplyTree::resource(const Element& identifier) const {
  const Element* type = identifier.child("type");
  const Element* id = identifier.child("id");
  const auto found =
      type != nullptr && id != nullptr ? resources_.find({type->text, id->text}) : resources_.end();
  return found != resources_.end() ? *found->second : identifier;
}

void ReplyTree::add_children(const Element& from, const std::string* name, Elements& found) const {
  const std::size_t before = found.size();
  for (const Element& child : from.children) {
    if (name == nullptr ? !child.name.starts_with('@') : child.name == *name)
      found.push_back(&child);
  }
  if (!is_json_api_ || name == nullptr || found.size() > before) return;
  if (const Element* attributes = from.child("attributes")) add_children(*attributes, name, found);
  const Element* relationships = from.child("relationships");
  const Element* relationship = relationships != nullptr ? relationships->child(*name) : nullptr;
  if (relationship == nullptr) return;
  for (const Element& link : relationship->children) {
    if (link.name == "data") found.push_back(&resource(link));
  }
}

Elements ReplyTree::select(const Element& from, std::span<const PathStep> steps) const {
  if (steps.empty()) return {&from};
  Elements children;
  add_children(from, steps[0].name.local ? &*steps[0].name.local : nullptr, children);
  std::erase_if(children, is_absent);
  for (const Predicate& predicate : steps[0].predicates) {
    const std::string name = (is_xml_ ? "@" : "") + predicate.attribute.local.value_or("");
    int position = 0;
    std::erase_if(children, [&](const Element* child) {
      if (predicate.position > 0) return ++position != predicate.position;
      Elements tested;
      add_children(*child, &name, tested);
      return std::ranges::count(tested, predicate.value, &Element::text) == 0;
    });
  }
  Elements found;
  for (const Element* child : children)
    std::ranges::copy(select(*child, steps.subspan(1)), std::back_inserter(found));
  return found;
}

Elements ReplyTree::records(const std::optional<ReplyPath>& path) const {
  if (is_empty_) return {};
  if (!path && is_json_api_) return records(SettingType<ReplyPath>::parse("data", {}));
  if (!path || path->steps.empty())
    return is_list_ || is_xml_ ? select(root_, std::array{PathStep{}}) : Elements{&root_};
  Elements found = select(root_, path->steps);
  if (!found.empty()) return found;
  if (const Element* errors = root_.child("errors"); errors != nullptr && !is_absent(errors))
    throw Error("the reply has errors in place of records; run again once the service is well");

  // XML has no way to show an empty list but a parent without children.
  const std::optional<std::string>& last = path->steps.back().name.local;
  const Elements parents = select(root_, std::span(path->steps).first(path->steps.size() - 1));
  std::vector<std::string> names;
  for (const Element* parent : parents) {
    if (!last || parent->child(*last) != nullptr || (is_xml_ && parent->type != Type::object))
      return {};
    for (const Element& child : parent->children) {
      if (std::ranges::count(names, child.name) == 0) names.push_back(child.name);
    }
  }
  if (is_xml_ && !parents.empty() && parents[0] != &root_ &&
      !suggestion(*last, names).starts_with("did you mean"))
    return {};
  throw Error(fmt::format("the reply has nothing at {}; correct `records`{}", in_quotes(path->text),
                          names.empty() || is_list_ ? "" : "; " + suggestion(*last, names)));
}

std::optional<std::string> ReplyTree::value(const Element& from, const ReplyPath& path,
                                            std::size_t first_step) const {
  const Elements found = select(from, std::span(path.steps).subspan(first_step));
  if (found.size() > 1)
    throw Error(fmt::format(
        "{} has {} values; name the list under `each`, or pick one with [1] or [@name='value']",
        path.text, found.size()));
  if (found.empty()) return std::nullopt;
  if (!found[0]->is_value())
    throw Error(
        fmt::format("{} is an object, not a value; extend the path to one of its keys", path.text));
  return found[0]->text;
}

}  // namespace millrace
