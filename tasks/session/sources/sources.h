// The steps that read.
#pragma once

#include <memory>

#include "tasks/readers/layout/growth.h"
#include "tasks/session/read_step.h"

namespace millrace {

std::unique_ptr<Step> make_read_xml();
std::unique_ptr<Step> make_read_json();
std::unique_ptr<Step> make_read_csv();
std::unique_ptr<Step> make_read_sql();
std::unique_ptr<Step> make_read_rest();

// The step of `millrace load`: no mapping, and each document's extension gives its format.
std::unique_ptr<Step> make_read_anything(ParserSettings parser, Drift drift);

}  // namespace millrace
