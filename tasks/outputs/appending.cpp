// The old content and the new rows are joined in a copy, which then replaces the old file. The new
// rows are kept until then, under a name that says that the copy exists. So if they have that name
// and the copy is gone, it has replaced the old file.
#include "tasks/outputs/appending.h"

#include "tasks/stores/store.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

constexpr std::string_view kCopySuffix = ".joined";
constexpr std::string_view kCopiedSuffix = ".copied";

void append_content(Disk& disk, const std::string& path, File& to) {
  read_blocks(*disk.open(path, Open::read), [&](std::string_view bytes) { to.append(bytes); });
}

void write_joined(Disk& disk, const std::string& place, const std::string& new_rows,
                  const std::string& copy) {
  const std::unique_ptr<File> file = disk.open(copy, Open::replace);
  if (disk.stat(place)) {
    file->copy_access(place);
    append_content(disk, place, *file);
  }
  append_content(disk, new_rows, *file);
  file->sync();
}

}  // namespace

bool append_once(Disk& disk, const std::string& new_rows, const std::string& place) {
  const std::string folder = parent_of(place);
  const std::string copy = new_rows + std::string(kCopySuffix);
  const std::string copied_rows = new_rows + std::string(kCopiedSuffix);
  // An earlier copy is of no use, since others may have added to the old file, or taken it away.
  if (disk.stat(copy)) {
    disk.rename(copied_rows, new_rows);
    disk.sync_folder(folder);
    disk.remove(copy);
  }
  const bool is_due = disk.stat(new_rows).has_value();
  if (is_due) {
    write_joined(disk, place, new_rows, copy);
    disk.sync_folder(folder);
    disk.replace(new_rows, copied_rows);
    disk.sync_folder(folder);
    disk.replace(copy, place);
  }
  if (disk.stat(copied_rows)) {
    disk.sync_folder(folder);
    disk.remove(copied_rows);
  }
  return is_due;
}

std::string_view new_rows_name(std::string_view name) {
  for (const std::string_view suffix : {kCopySuffix, kCopiedSuffix}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

}  // namespace millrace
