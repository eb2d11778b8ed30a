#include "orchestrator/monitor/shared_output.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>

#include "tasks/core/paths.h"

namespace millrace {

bool others_can_read(int descriptor) {
  struct stat found {};
  if (fstat(descriptor, &found) != 0) return false;
  const char* journal = std::getenv("JOURNAL_STREAM");
  if (journal != nullptr && fmt::format("{}:{}", found.st_dev, found.st_ino) == journal)
    return true;
  if (!S_ISREG(found.st_mode) || (found.st_mode & (S_IRGRP | S_IROTH)) == 0) return false;
  for (std::string path = real_path(fmt::format("/proc/self/fd/{}", descriptor)); path != "/";) {
    path = parent_of(path);
    if (stat(path.c_str(), &found) == 0 && (found.st_mode & (S_IXGRP | S_IXOTH)) == 0) return false;
  }
  return true;
}

}  // namespace millrace
