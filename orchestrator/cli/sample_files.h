#pragma once

#include <set>
#include <string>
#include <vector>

#include "orchestrator/cli/commands.h"
#include "tasks/readers/draft/samples.h"

namespace millrace {

// The files that `init` is to go by, and the folders that they suggest for its workflow.
struct SampleFiles {
  std::vector<Sample> samples;      // not looked into yet
  std::set<std::string> unmatched;  // the names that --match has left out
  std::string staging = "staging";
  std::string archive;  // empty for the default
  bool is_recursive = false;
};

// A folder stands for its files that --match takes, or whose extension is known, and for the
// newest ones in its archive. It may also be an archive itself. Throws UsageError if that gives
// none.
SampleFiles find_sample_files(const InitArguments& arguments, Disk& disk);

}  // namespace millrace
