#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace millrace::testing {

// Is told of every change below a real folder, and can turn that folder into what a power cut
// would leave of it. It promises little more than POSIX does:
//
// - A write is safe once its file is synced. Until then it may be lost, cut short or zero-filled.
// - A change of name is safe once every folder that it concerns is synced. Until then it may be
//   lost, in any order, but a rename is atomic and the changes to one name keep their order.
// - A folder whose own name is lost takes its content with it.
class Durability {
 public:
  using FileId = std::size_t;

  // `vault` is an empty folder beside `root`. It keeps a link to every file, so that one which
  // comes back has its old inode.
  Durability(std::string root, std::string vault)
      : root_(std::move(root)), vault_(std::move(vault)) {}

  // Notes the file's creation if the name is new.
  FileId opened(const std::string& path);
  void wrote(FileId file, std::uint64_t offset, std::string_view bytes);
  void truncated(FileId file, std::uint64_t size);
  void synced(FileId file);

  void made_folder(const std::string& path);
  void renamed(const std::string& from, const std::string& to);
  void removed(const std::string& path);
  void synced_folder(const std::string& path);

  // Another program has put a new file at `path`, durably.
  void adopt(const std::string& path, const std::string& content);

  // `seed` chooses what survives of all that is not safe. With 0, none of it does.
  void cut_power(unsigned seed);

 private:
  static constexpr FileId kFolder = SIZE_MAX;
  using Names = std::map<std::string, FileId>;

  struct Write {
    std::uint64_t offset;
    std::optional<std::string> bytes;  // empty: the file now ends at `offset`
  };
  struct Content {
    std::string safe;
    std::vector<Write> unsynced;
  };
  struct NameChange {
    std::string from;  // empty for a creation
    std::string to;    // empty for a removal
    FileId file;
    std::set<std::string> unsynced_folders;
  };

  static void apply(const Write& write, std::string& content);
  static void apply(const NameChange& change, Names& names);
  FileId add_file(const std::string& path, std::string content);
  void change_name(const std::string& from, const std::string& to, FileId file);
  std::string link_of(FileId file) const { return vault_ + "/" + std::to_string(file); }
  bool survives() { return random_ && (*random_)() % 2 == 0; }
  void lose_writes(FileId file);
  Names surviving_names();

  std::string root_;
  std::string vault_;
  std::vector<Content> files_;
  Names names_;
  Names names_at_power_on_;
  std::vector<NameChange> changes_;
  std::optional<std::mt19937> random_;
};

}  // namespace millrace::testing
