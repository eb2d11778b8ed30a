#include "tasks/readers/xsd/schema.h"

#include <algorithm>

#include "tasks/readers/xsd/merged_models.h"
#include "tasks/readers/xsd/schema_files.h"
#include "tasks/readers/xsd/validation.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using Node = pugi::xml_node;

constexpr std::string_view kXsdNamespace = "http://www.w3.org/2001/XMLSchema";

Node child_of_kind(Node node, std::string_view kind) {
  return node.find_child([&](Node child) { return kind_of(child) == kind; });
}

ColumnType built_in_type(const std::string& name) {
  static const std::map<std::string, Kind> kKinds{
      {"boolean", Kind::boolean},     {"date", Kind::date},
      {"dateTime", Kind::timestamp},  {"float", Kind::real},
      {"double", Kind::real},         {"decimal", Kind::decimal},
      {"long", Kind::integer},        {"int", Kind::integer},
      {"short", Kind::integer},       {"byte", Kind::integer},
      {"unsignedInt", Kind::integer}, {"unsignedShort", Kind::integer},
      {"unsignedByte", Kind::integer}};
  if (const auto found = kKinds.find(name); found != kKinds.end()) return {found->second};
  // These can be larger than 64 bits.
  if (ends_with_ignoring_case(name, "integer") || name == "unsignedLong") {
    return {Kind::decimal, 100, 0};
  }
  return {};
}

// Narrows a decimal by its facets, but never so far that it could refuse a valid value.
ColumnType restricted(ColumnType type, Node restriction) {
  if (type.kind != Kind::decimal) return type;
  const int total = child_of_kind(restriction, "totalDigits").attribute("value").as_int(0);
  const int scale =
      child_of_kind(restriction, "fractionDigits").attribute("value").as_int(type.scale);
  if (total > 0 && total <= 100 && scale >= 0 && scale <= total) {
    return {Kind::decimal, total + scale, scale};
  }
  return type;
}

// Adds what a sequence (`in_turn`) or a choice allows to what its earlier parts allow.
void merge(std::vector<Declaration>& into, const std::vector<Declaration>& more, bool in_turn) {
  for (const Declaration& added : more) {
    const auto same = std::ranges::find_if(into, [&](const Declaration& known) {
      return known.name == added.name && known.space == added.space &&
             known.attribute == added.attribute;
    });
    if (same == into.end()) {
      into.push_back(added);
    } else if (added.attribute) {
      *same = added;
    } else {
      same->repeats |= in_turn || added.repeats;
    }
  }
}

// Turns definitions into content models. libxml2 has already found the schema valid.
class Modeller {
 public:
  Modeller(const SchemaFiles& files, std::deque<ContentModel>& models)
      : files_(files), models_(models) {}

  const ContentModel* run() {
    ContentModel& document = models_.emplace_back();
    for (const Node element : files_.global_elements()) {
      document.children.push_back(declaration(element));
      if (const Node head = files_.referred(element, "substitutionGroup", "element")) {
        substitutes_.emplace(head, element);
      }
    }
    // A work list, because types refer to each other in circles.
    while (!unfilled_.empty()) {
      const auto [type, model] = unfilled_.back();
      unfilled_.pop_back();
      fill(*model, type);
      // A marker such as <cancelled/> needs a column, or nothing would show that it was there.
      if (model->children.empty() && !model->value) model->value = ColumnType();
    }
    return &document;
  }

 private:
  Declaration declaration(Node node) {
    const bool attribute = kind_of(node) == "attribute";
    const Node schema = node.root().first_child();
    const std::string_view form = node.attribute("form").as_string(
        schema.attribute(attribute ? "attributeFormDefault" : "elementFormDefault").value());
    const bool qualified = node.parent() == schema || form == "qualified";
    return {.name = node.attribute("name").value(),
            .space = qualified ? files_.target_namespace(node) : "",
            .attribute = attribute,
            .content = model_of(node)};
  }

  const ContentModel* model_of(Node declared) {
    Node type = files_.referred(declared, "type", "type");
    if (type.empty()) type = child_of_kind(declared, "complexType");
    if (type.empty()) type = child_of_kind(declared, "simpleType");
    if (type.empty() && declared.attribute("type").empty()) {
      if (const Node head = files_.referred(declared, "substitutionGroup", "element")) {
        return model_of(head);
      }
    }
    if (type.empty()) return &models_.emplace_back(ContentModel{{}, built_in(declared, "type")});
    ContentModel*& model = known_[type];
    if (model == nullptr) unfilled_.emplace_back(type, model = &models_.emplace_back());
    return model;
  }

  ColumnType built_in(Node node, const char* attribute) const {
    const auto name = files_.name_in(node, attribute);
    return name.space == kXsdNamespace ? built_in_type(name.local) : ColumnType();
  }

  void fill(ContentModel& model, Node type) {
    const Node complex = child_of_kind(type, "complexContent");
    const Node content = complex.empty() ? child_of_kind(type, "simpleContent") : complex;
    const Node holder = content.empty() ? type : content;
    const Node restriction = child_of_kind(holder, "restriction");
    const Node derivation = restriction.empty() ? child_of_kind(holder, "extension") : restriction;

    Node base = files_.referred(derivation, "base", "type");
    if (base.empty()) base = child_of_kind(derivation, "simpleType");
    if (!base.empty()) {
      fill(model, base);
    } else if (complex.empty() && (!content.empty() || kind_of(type) == "simpleType")) {
      model.value = built_in(derivation, "base");  // text for a list or a union
    }
    if (model.value) model.value = restricted(*model.value, restriction);
    if (type.attribute("mixed").as_bool() || complex.attribute("mixed").as_bool()) {
      model.value = ColumnType();
    }
    // A restriction spells out its elements again, and inherits only attributes.
    if (!restriction.empty()) {
      std::erase_if(model.children, [](const Declaration& child) { return !child.attribute; });
    }
    merge(model.children, parts_of(derivation.empty() ? type : derivation, true), true);
  }

  std::vector<Declaration> parts_of(Node group, bool in_turn) {
    std::vector<Declaration> result;
    for (const Node part : group.children()) {
      const std::string_view most = part.attribute("maxOccurs").as_string("1");
      if (most == "0") continue;
      std::vector<Declaration> allowed = allowed_by(part);
      for (Declaration& declared : allowed) declared.repeats |= most != "1";
      merge(result, allowed, in_turn);
    }
    return result;
  }

  std::vector<Declaration> allowed_by(Node part) {
    const std::string_view kind = kind_of(part);
    if (kind == "sequence" || kind == "all" || kind == "choice") {
      return parts_of(part, kind != "choice");
    }
    const Node definition =
        part.attribute("ref").empty() ? part : files_.referred(part, "ref", kind);
    if (kind == "group" || kind == "attributeGroup") return parts_of(definition, true);
    if (definition.empty() || (kind != "element" && kind != "attribute")) return {};
    return with_substitutes(definition);
  }

  std::vector<Declaration> with_substitutes(Node element) {
    std::vector<Declaration> result;
    if (!element.attribute("abstract").as_bool()) result.push_back(declaration(element));
    for (auto [it, end] = substitutes_.equal_range(element); it != end; ++it) {
      merge(result, with_substitutes(it->second), false);
    }
    return result;
  }

  const SchemaFiles& files_;
  std::deque<ContentModel>& models_;
  std::map<Node, ContentModel*> known_;
  std::multimap<Node, Node> substitutes_;
  std::vector<std::pair<Node, ContentModel*>> unfilled_;
};

}  // namespace

const Declaration* ContentModel::find(std::string_view name, bool attribute) const {
  const auto matches = [&](const Declaration& child) {
    return child.name == name && child.attribute == attribute;
  };
  // Namesakes from different namespaces may differ in type, so neither speaks for the other.
  if (std::ranges::count_if(children, matches) != 1) return nullptr;
  return &*std::ranges::find_if(children, matches);
}

Schema::Schema(const std::vector<std::string>& paths) {
  const auto validator = std::make_shared<SchemaValidator>();
  std::vector<const ContentModel*> documents;
  for (const std::string& path : paths) {
    const SchemaFiles files(path);
    validator->add(path, files);
    std::ranges::copy(files.paths(), std::back_inserter(files_));
    documents.push_back(Modeller(files, models_).run());
  }
  validator_ = validator;
  document_ = merge_documents(documents, models_);
}

}  // namespace millrace
