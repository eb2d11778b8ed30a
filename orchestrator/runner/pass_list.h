// The file that names a pass's files for its commands, one on a line.
#pragma once

#include <string>

#include "orchestrator/runner/run_context.h"

namespace millrace {

bool fits_on_a_line(const std::string& path);

// Another `edition` is another file. A dry run writes none.
class PassList {
 public:
  PassList(const RunContext& context, const Pass& pass, int edition);

  const std::string& path() const { return path_; }
  // True if a path in it has a value from the environment, so that it should not be kept.
  bool has_secret() const;
  void write() const;

 private:
  const RunContext& context_;
  std::string path_;
  std::string text_;
};

}  // namespace millrace
