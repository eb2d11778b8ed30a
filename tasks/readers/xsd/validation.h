// Checks documents against an XML Schema with libxml2, while they are being parsed.
#pragma once

#include <libxml/xmlschemas.h>

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tasks/readers/events.h"

namespace millrace {

class SchemaFiles;

// Compiled schemas, which any number of threads may validate against.
class SchemaValidator {
 public:
  // Throws Error if the schema is not valid, or is for the same root as an earlier one.
  void add(const std::string& path, const SchemaFiles& files);

 private:
  friend class Validation;
  struct Compiled {
    std::string path;
    std::string space;
    std::set<std::string> roots;  // each as {namespace}name, with those that it imports
    std::shared_ptr<xmlSchema> schema;
  };

  // Throws BadData if there are several, and none is for this root.
  const Compiled& choose(std::string_view space, std::string_view name, Position at) const;

  std::vector<Compiled> schemas_;
};

// The validation of one document.
class Validation {
 public:
  // `root` chooses the schema. Throws BadData if there is none for it.
  Validation(const SchemaValidator& validator, const Name& root, const Locator& locator);
  Validation(const Validation&) = delete;
  Validation& operator=(const Validation&) = delete;
  ~Validation();

  // Passes one SAX event on. Throws BadData if that shows the document to be invalid.
  template <typename Event, typename... Arguments>
  void call(Event event, Arguments... arguments) {
    (handler_->*event)(handler_data_, arguments...);
    if (!complaint_.empty()) refuse();
  }

 private:
  [[noreturn]] void refuse() const;

  const SchemaValidator::Compiled& chosen_;
  const Locator& locator_;
  std::unique_ptr<xmlSchemaValidCtxt, void (*)(xmlSchemaValidCtxt*)> context_;
  xmlSchemaSAXPlugStruct* plug_ = nullptr;
  xmlSAXHandler* handler_ = nullptr;
  void* handler_data_ = nullptr;
  std::string complaint_;
};

}  // namespace millrace
