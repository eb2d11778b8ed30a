// Adds rows to the end of a local file, which its readers see either with all of them or with none.
#pragma once

#include <string>
#include <string_view>

#include "tasks/outputs/line_end.h"
#include "tasks/system/disk.h"

namespace millrace {

// Moves the content of the file `new_rows` to the end of the file at `place`, in the same folder.
// After a kill at any point, another call adds the rows unless they have been added, whatever has
// become of `place` meanwhile. Returns false if they had. A receiver may take the file away at any
// time. If the old content stops in the middle of a line, `line_end` is put after it.
bool append_once(Disk& disk, const std::string& new_rows, const std::string& place,
                 const EncodedLineEnd& line_end);

// For a file that a call has left unfinished, the name of its `new_rows`. Any other stays as it is.
std::string_view new_rows_name(std::string_view name);

}  // namespace millrace
