// Checks documents against an XML Schema with libxml2, while they are being parsed.
#pragma once

#include <libxml/xmlschemas.h>

#include <memory>
#include <string>

#include "tasks/readers/events.h"

namespace millrace {

// A compiled schema, which any number of threads may validate against.
class SchemaValidator {
 public:
  // Throws Error if the schema is not valid.
  explicit SchemaValidator(const std::string& path);

 private:
  friend class Validation;
  std::string name_;
  std::unique_ptr<xmlSchema, void (*)(xmlSchema*)> schema_;
};

// The validation of one document.
class Validation {
 public:
  Validation(const SchemaValidator& validator, const Locator& locator);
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

  const SchemaValidator& validator_;
  const Locator& locator_;
  std::unique_ptr<xmlSchemaValidCtxt, void (*)(xmlSchemaValidCtxt*)> context_;
  xmlSchemaSAXPlugStruct* plug_ = nullptr;
  xmlSAXHandler* handler_ = nullptr;
  void* handler_data_ = nullptr;
  std::string complaint_;
};

}  // namespace millrace
