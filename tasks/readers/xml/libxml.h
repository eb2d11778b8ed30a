// What the few files that call libxml2 share.
#pragma once

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/xmlIO.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace millrace {

inline std::string_view view(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : std::string_view();
}

inline std::string_view view(const xmlChar* begin, const xmlChar* end) {
  return {reinterpret_cast<const char*>(begin), static_cast<std::size_t>(end - begin)};
}

struct FreeParserContext {
  void operator()(xmlParserCtxt* context) const {
    xmlFreeDoc(context->myDoc);
    xmlFreeParserCtxt(context);
  }
};
using ParserContext = std::unique_ptr<xmlParserCtxt, FreeParserContext>;

// An external entity is never made known to libxml2 as such, so it cannot be fetched. A parameter
// entity becomes an empty one. A general one is not declared at all, and then this returns false.
inline bool declare_without_files(xmlParserCtxt& context, const xmlChar* name, int type,
                                  xmlChar* content) {
  xmlChar nothing = 0;
  if (type == XML_EXTERNAL_PARAMETER_ENTITY) {
    type = XML_INTERNAL_PARAMETER_ENTITY;
    content = &nothing;
  }
  if (type != XML_INTERNAL_GENERAL_ENTITY && type != XML_INTERNAL_PARAMETER_ENTITY) return false;
  xmlSAX2EntityDecl(&context, name, type, nullptr, nullptr, content);
  return true;
}

// What one reference counts towards a limit on expansion. An empty entity costs something too.
inline std::uint64_t cost_of_reference(const xmlEntity& entity) {
  return static_cast<std::uint64_t>(entity.length) + 16;
}

// Readies libxml2, and while it lives sends this thread's errors to `handler`, not to stderr.
class LibxmlErrors {
 public:
  LibxmlErrors(void* data, xmlStructuredErrorFunc handler) {
    [[maybe_unused]] static const bool kReady = [] {
      xmlInitParser();
      xmlSetExternalEntityLoader(xmlNoNetExternalEntityLoader);
      return true;
    }();
    xmlSetStructuredErrorFunc(data, handler);
  }
  LibxmlErrors(const LibxmlErrors&) = delete;
  LibxmlErrors& operator=(const LibxmlErrors&) = delete;
  ~LibxmlErrors() { xmlSetStructuredErrorFunc(nullptr, nullptr); }
};

}  // namespace millrace
