// Says in a user's words why a file is not XML.
#pragma once

#include <optional>
#include <string_view>

#include "tasks/system/error.h"

namespace millrace {

class Dtd;

// What the first bytes show to be wrong, where libxml2 would misread them or name another cause.
// `encoding_forced`: the declared encoding does not count.
std::optional<Fault> fault_in_opening(std::string_view opening, bool encoding_forced);

// An error of libxml2's, and where it had got to.
struct XmlError {
  int code = 0;
  std::string_view message;
  int number = 0;             // that the message is about, such as a character's
  std::string_view rest;      // the input that it has not consumed
  std::string_view encoding;  // empty for UTF-8
  bool has_root = false;      // the root element has started
};

Fault explain_xml_error(const XmlError& error);

// For a reference to an entity whose text lies in another file.
Fault external_entity(std::string_view name, Position at);
// For one that neither the document nor `dtd` declares. `dtd` may be null.
Fault undeclared_entity(std::string_view name, const Dtd* dtd, Position at);

// Whether this first error could be due to the input stopping, if no `>` follows `rest` either.
bool may_be_cut_off(int code, std::string_view rest);

}  // namespace millrace
