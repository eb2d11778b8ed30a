// What the few files that call libxml2 share.
#pragma once

#include <libxml/parser.h>
#include <libxml/xmlIO.h>

#include <string_view>

namespace millrace {

inline std::string_view view(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : std::string_view();
}

inline std::string_view view(const xmlChar* begin, const xmlChar* end) {
  return {reinterpret_cast<const char*>(begin), static_cast<std::size_t>(end - begin)};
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
