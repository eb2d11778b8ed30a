#pragma once

#include "tasks/readers/events.h"
#include "tasks/system/byte_stream.h"

namespace millrace {

class Dtd;
class SchemaValidator;

struct XmlOptions {
  bool decoded = false;  // the stream is UTF-8, whatever its declaration says
  const SchemaValidator* validator = nullptr;
  const Dtd* dtd = nullptr;  // has the entities that a document does not declare itself
};

// Parses with libxml2, which defines what a file means. Memory does not grow with the document,
// and no other file is ever opened.
//
// A BadData from `events` is held back until the rest has proved well-formed, so that a file that
// is still arriving is always reported as such. Throws Malformed, BadData, or what `bytes` threw.
void parse_xml_stream(ByteStream& bytes, DocumentEvents& events, const XmlOptions& options);

}  // namespace millrace
