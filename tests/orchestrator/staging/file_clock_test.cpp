#include "orchestrator/staging/file_clock.h"

#include <gtest/gtest.h>

#include "tests/support/site.h"

namespace millrace::testing {
namespace {

TEST(FileClock, AWriteAfterTheWaitChangesTheVersion) {
  const Site site;
  Disk& disk = system_disk();
  const std::string path = site.path("a.xml");
  for (int round = 0; round < 20; ++round) {
    disk.open(path, Open::replace)->append("old");
    const FileInfo before = disk.stat(path).value_or(FileInfo());
    await_file_clock(site.root(), before.changed);
    disk.open(path, Open::replace)->append("new");
    EXPECT_GT(disk.stat(path).value_or(FileInfo()).changed, before.changed);
  }
}

}  // namespace
}  // namespace millrace::testing
