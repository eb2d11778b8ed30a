#include "tasks/readers/xsd/validation.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "tasks/readers/xml/libxml.h"
#include "tasks/readers/xsd/schema_files.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

void keep_first_error(void* data, xmlError* error) {
  auto& complaint = *static_cast<std::string*>(data);
  if (error->level < XML_ERR_ERROR || !complaint.empty()) return;
  if (error->file != nullptr) complaint = fmt::format("{}:{}: ", error->file, error->line);
  complaint += trim(error->message != nullptr ? error->message : "invalid");
  if (complaint.ends_with('.')) complaint.pop_back();
}

std::string root_name(std::string_view space, std::string_view name) {
  return space.empty() ? std::string(name) : fmt::format("{{{}}}{}", space, name);
}

}  // namespace

void SchemaValidator::add(const std::string& path, const SchemaFiles& files) {
  std::string complaint;
  const LibxmlErrors errors(&complaint, keep_first_error);
  const std::unique_ptr<xmlSchemaParserCtxt, void (*)(xmlSchemaParserCtxt*)> parser(
      xmlSchemaNewParserCtxt(path.c_str()), xmlSchemaFreeParserCtxt);
  Compiled added{path,
                 files.target_namespace(files.first_file()),
                 {},
                 {xmlSchemaParse(parser.get()), xmlSchemaFree}};
  if (!added.schema)
    throw Error(fmt::format("{} is not a valid XML Schema 1.0: {}", path, complaint));
  for (const pugi::xml_node element : files.global_elements())
    added.roots.insert(
        root_name(files.target_namespace(element), element.attribute("name").value()));

  // Elements that both include from a third file are no reason to doubt.
  for (const pugi::xml_node element : files.global_elements()) {
    if (element.root() != files.first_file()) continue;
    const std::string root = root_name(added.space, element.attribute("name").value());
    for (const Compiled& earlier : schemas_) {
      if (earlier.space != added.space || !earlier.roots.contains(root)) continue;
      throw Error(fmt::format(
          "{} and {} both declare {}, so a file's root cannot choose between them; give only one",
          shown_path(earlier.path), shown_path(path), root));
    }
  }
  schemas_.push_back(std::move(added));
}

// The schema of the root's own namespace goes before one that only imports it.
const SchemaValidator::Compiled& SchemaValidator::choose(std::string_view space,
                                                         std::string_view name, Position at) const {
  if (schemas_.size() == 1) return schemas_[0];
  const std::string root = root_name(space, name);
  const Compiled* importer = nullptr;
  std::vector<std::string> names;
  for (const Compiled& each : schemas_) {
    names.emplace_back(file_name_of(each.path));
    if (!each.roots.contains(root)) continue;
    if (each.space == space) return each;
    if (importer == nullptr) importer = &each;
  }
  if (importer != nullptr) return *importer;
  throw BadData(
      fmt::format("none of the schemas ({}) is for the root {}", join(names, ", "), cut(root, 300)),
      "Add the schema of that namespace to `schema:` (--schema), and replay the file.", at);
}

Validation::Validation(const SchemaValidator& validator, const Name& root, const Locator& locator)
    : chosen_(validator.choose(root.space, root.local, locator.position())),
      locator_(locator),
      context_(xmlSchemaNewValidCtxt(chosen_.schema.get()), xmlSchemaFreeValidCtxt) {
  xmlSchemaSetValidStructuredErrors(context_.get(), keep_first_error, &complaint_);
  plug_ = xmlSchemaSAXPlug(context_.get(), &handler_, &handler_data_);
  if (plug_ == nullptr) throw std::bad_alloc();
}

Validation::~Validation() {
  xmlSchemaSAXUnplug(plug_);
}

void Validation::refuse() const {
  throw BadData(fmt::format("the file is not valid against {}: {}", file_name_of(chosen_.path),
                            cut(complaint_, 1000)),
                "Correct the file, or use the schema of the version that the sender writes.",
                locator_.position());
}

}  // namespace millrace
