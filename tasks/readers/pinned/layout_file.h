// A layout as a file that a person edits. docs/layout-file.md describes the format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tasks/targets/catalogue.h"

namespace millrace {

inline constexpr int kLayoutFileVersion = 1;

// One path of a layout file: a line of it, or an element that only leads to one.
struct PinnedPath {
  // Its indexes are into the file's paths. `table` is empty unless the file names a continuation.
  PathEntry entry;
  std::int64_t line = 0;
  bool has_type = false;
  bool has_rule = false;    // for a `*`: the file says which keys are rows
  bool has_fields = false;  // it is an object, and the file settles whether its keys are data
  std::map<std::string, int> links;  // the link columns that the file gives, with their targets
};

struct LayoutFile {
  // Throws Error, which gives each mistake with its line.
  static LayoutFile read(const std::string& path);

  // The nearest path at or above that one which has a table.
  int owner_of(int index) const;
  // "layout.yaml:12", for messages.
  std::string place_of(const PinnedPath& pinned) const;

  std::string path;
  std::vector<PinnedPath> paths;  // each comes after its parent
  // It was not given to this command. A past delivery was loaded with it, and so it may be stale.
  bool is_remembered = false;
  // A person has asked to apply it, so a name may pass from one path to another.
  bool may_pass_names_on = false;
};

// The file that pins these entries of a catalogue as they are.
std::string layout_file_text(const std::vector<PathEntry>& entries);

}  // namespace millrace
