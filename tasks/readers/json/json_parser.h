#pragma once

#include <functional>
#include <string_view>

#include "tasks/readers/shredder.h"
#include "tasks/system/byte_stream.h"

namespace millrace {

struct JsonOptions {
  std::string_view root;  // the name that each record gets as an element
  // Called when a second value shows the stream to be JSON Lines. May throw.
  std::function<void()> on_lines;
  // Called if the stream is one value on one line, as JSON Lines is at first. May throw.
  std::function<void(bool has_line_end)> on_one_line = [](bool /*has_line_end*/) {};
  // With both, long JSON Lines may be read in pieces. Those give no events: other shredders, like
  // the one behind the events, make their rows.
  MakeShredder make_shredder;
  RowBuffer* rows = nullptr;
};

// Streams UTF-8 JSON or JSON Lines as events. Each top-level object, or item of a top-level list,
// is a root. A list directly inside a list is an element whose children are named "item". Values
// arrive as text, and numbers keep the digits that they were written with. NaN, Infinity and
// -Infinity are strings.
//
// Faults are ranked as in parse_xml_stream.
void parse_json_stream(ByteStream& bytes, DocumentEvents& events, const JsonOptions& options);

}  // namespace millrace
