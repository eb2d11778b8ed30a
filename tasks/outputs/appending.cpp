// The old content and the new rows are joined in a copy. The old file is then taken away, which
// fails if its receiver was quicker, and the copy gets its name. While that goes on, the new rows
// have another name. So the files that a kill leaves say how far it had come:
//
//   new rows             nothing has been published, and any of the other files is of no use
//   copied rows, copy    nothing has been published, and the old file is ours if it was taken
//   copied rows alone    the copy has been published
#include "tasks/outputs/appending.h"

#include <fmt/core.h>

#include <cerrno>

#include "tasks/stores/store.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr const char* kCopySuffix = ".joined";
constexpr const char* kCopiedRowsSuffix = ".copied";
constexpr const char* kTakenFileSuffix = ".taken";
constexpr const char* kGatheredSuffix = ".gathered";

constexpr int kMostAppendAttempts = 20;

class Appender {
 public:
  Appender(Disk& disk, const std::string& new_rows, const std::string& place,
           const EncodedLineEnd& line_end)
      : disk_(disk),
        place_(place),
        line_end_(line_end),
        folder_(parent_of(place)),
        new_rows_(new_rows),
        copy_(new_rows + kCopySuffix),
        copied_rows_(new_rows + kCopiedRowsSuffix),
        taken_file_(new_rows + kTakenFileSuffix) {}

  bool run() {
    for (int attempt = 0; attempt < kMostAppendAttempts; ++attempt) {
      if (!disk_.stat(new_rows_) && disk_.stat(copy_) && disk_.stat(copied_rows_)) start_over();
      remove_leftovers();
      if (!disk_.stat(new_rows_)) return attempt > 0;
      try_to_publish();
    }
    throw Error(fmt::format(
        "{} keeps changing while rows are appended to it; stop its other writer, and run again",
        place_));
  }

 private:
  // If others change the old file meanwhile, this leaves what a kill would.
  void try_to_publish() {
    const std::optional<FileInfo> copied = write_joined(place_, new_rows_, copy_);
    disk_.sync_folder(folder_);
    disk_.replace(new_rows_, copied_rows_);
    disk_.sync_folder(folder_);
    if (copied) {
      disk_.rename(place_, taken_file_);
      const std::optional<FileInfo> taken = disk_.stat(taken_file_);
      if (!taken || !taken->same_content(*copied)) return;
    }
    disk_.rename(copy_, place_);
  }

  // What has been taken of the old file counts as new rows from now on.
  void start_over() {
    const std::string gathered = new_rows_ + kGatheredSuffix;
    disk_.remove(gathered);
    write_joined(taken_file_, copied_rows_, gathered);
    disk_.replace(gathered, new_rows_);
  }

  // The syncs keep a power cut from bringing back some of them, in a state that means another
  // thing.
  void remove_leftovers() {
    if (!disk_.stat(copy_) && !disk_.stat(copied_rows_) && !disk_.stat(taken_file_)) return;
    disk_.sync_folder(folder_);
    for (const std::string& path : {copied_rows_, taken_file_, copy_}) disk_.remove(path);
    disk_.sync_folder(folder_);
  }

  // Returns the version of `first` that it has copied, or nothing if there is no such file.
  std::optional<FileInfo> write_joined(const std::string& first, const std::string& second,
                                       const std::string& path) {
    const std::unique_ptr<File> start = open_if_there(first);
    const std::optional<FileInfo> version = start ? std::optional(start->info()) : std::nullopt;
    const std::unique_ptr<File> file = disk_.open(path, Open::replace);
    file->copy_access(start ? first : second);
    bool is_within_line = false;
    const auto append = [&](std::string_view bytes) {
      file->append(bytes);
      is_within_line = !bytes.ends_with(line_end_.last_character) && bytes != kUtf8Mark;
    };
    if (start) read_blocks(*start, append);
    if (is_within_line) file->append(line_end_.bytes);
    read_blocks(*disk_.open(second, Open::read), append);
    file->sync();
    return version;
  }

  std::unique_ptr<File> open_if_there(const std::string& path) try {
    return disk_.open(path, Open::read);
  } catch (const DiskError& error) {
    if (error.code != ENOENT) throw;
    return nullptr;
  }

  Disk& disk_;
  const std::string& place_;
  const EncodedLineEnd& line_end_;
  std::string folder_;
  const std::string& new_rows_;
  std::string copy_;
  std::string copied_rows_;
  std::string taken_file_;
};

}  // namespace

bool append_once(Disk& disk, const std::string& new_rows, const std::string& place,
                 const EncodedLineEnd& line_end) {
  return Appender(disk, new_rows, place, line_end).run();
}

std::string_view new_rows_name(std::string_view name) {
  for (const std::string_view suffix :
       {kCopySuffix, kCopiedRowsSuffix, kTakenFileSuffix, kGatheredSuffix}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

}  // namespace millrace
