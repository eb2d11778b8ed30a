// The steps read_xml and read_json.
#pragma once

#include <memory>

#include "tasks/readers/document_parser.h"
#include "tasks/readers/layout/growth.h"
#include "tasks/session/step.h"

namespace millrace {

std::unique_ptr<Step> make_read_xml();
std::unique_ptr<Step> make_read_json();

// The step of `millrace load`: no mapping, and each document's extension gives its format.
std::unique_ptr<Step> make_read_anything(ParserSettings parser, Drift drift);

// Throws Error if iconv does not know the encoding.
void check_encoding(const std::string& encoding);

}  // namespace millrace
