#include "tasks/outputs/publishing.h"

#include <fmt/core.h>

#include <cerrno>
#include <map>
#include <set>

#include "tasks/outputs/appending.h"
#include "tasks/outputs/sending.h"
#include "tasks/stores/stores.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

// The folders in which these steps' files wait.
std::set<std::string> waiting_folders(const TaskContext& context, const FileWriters& writers) {
  std::set<std::string> folders;
  for (const WriteFile* writer : writers) {
    const OutputSettings& output = writer->output();
    folders.insert(is_url(output.file.path) ? outbox_of(context) : output.folder());
  }
  return folders;
}

std::vector<std::string> names_starting(Disk& disk, const std::string& folder,
                                        const std::string& prefix) {
  std::vector<std::string> names;
  if (!disk.stat(folder)) return names;
  for (FolderEntry& entry : disk.list(folder)) {
    if (entry.name.starts_with(prefix)) names.push_back(std::move(entry.name));
  }
  return names;
}

class Publisher {
 public:
  Publisher(const TaskContext& context, const std::string& database, Sink& sink,
            const FileWriters& writers, const StopFlag& stop, std::vector<std::string>& published)
      : context_(context),
        disk_(context.disk),
        database_(database),
        sink_(sink),
        writers_(writers),
        stop_(stop),
        published_(published) {}

  void run() {
    const std::vector<PendingMark> marks = begin_with_durable_marks();
    for (const PendingMark& mark : marks) {
      if (mark.outbox.empty()) publish_here(mark);
    }
    remove_unmarked_files(marks);
    sink_.commit();
    for (const PendingMark& mark : marks) {
      if (!mark.outbox.empty()) publish_on_server(mark);
    }
  }

 private:
  // A run that was killed inside its commit can leave marks that are visible but not durable.
  std::vector<PendingMark> begin_with_durable_marks() {
    std::vector<PendingMark> durable;
    for (sink_.begin(stop_); pending_marks(sink_.ledger()) != durable; sink_.begin(stop_)) {
      durable = pending_marks(sink_.ledger());
      sink_.commit();
    }
    return durable;
  }

  // Only the holder of the write lock makes such files, so none of them is still being written.
  void remove_unmarked_files(const std::vector<PendingMark>& marks) {
    std::set<std::string_view> marked;
    for (const PendingMark& mark : marks) marked.insert(mark.hidden_name);
    for (const std::string& folder : waiting_folders(context_, writers_)) {
      const std::string prefix = folder == outbox_of(context_)
                                     ? outbox_prefix(database_, sink_.ledger())
                                     : hidden_prefix(database_);
      for (const std::string& name : names_starting(disk_, folder, prefix)) {
        if (!marked.contains(new_rows_name(name))) disk_.remove(fmt::format("{}/{}", folder, name));
      }
    }
  }

  // The write lock keeps other runs away.
  void publish_here(const PendingMark& mark) {
    const std::optional<std::string> place = mark.real_place(context_.log.secrets());
    if (!place) return warn_of(mark, "the environment has other values than when it was written");
    const std::string hidden = mark.kept_path(*place);
    if (const std::optional<std::string> name = give_name(hidden, *place, mark)) {
      published_.push_back(*name);
    } else if (is_elsewhere(mark)) {
      return warn_of_other_host(mark);
    }
    if (disk_.stat(parent_of(*place))) disk_.sync_folder(parent_of(*place));
    mark.remove(sink_.ledger());
  }

  // Returns nothing if the hidden file is gone. It was renamed then, and its reader may have taken
  // it away since.
  std::optional<std::string> give_name(const std::string& hidden, const std::string& place,
                                       const PendingMark& mark) {
    if (mark.if_exists == IfExists::append) {
      // Sessions of other databases may append to the same file, and the write lock is not theirs.
      const std::unique_ptr<File> folder_lock = open_locked(parent_of(place));
      return append_once(disk_, hidden, place, mark.line_end) ? std::optional(place) : std::nullopt;
    }
    if (!disk_.stat(hidden)) return std::nullopt;
    if (mark.replaces()) {
      disk_.replace(hidden, place);
      return place;
    }
    int number = 1;
    while (disk_.rename(hidden, numbered_output(place, number)) == Renamed::name_taken) ++number;
    return numbered_output(place, number);
  }

  // The lock on the kept file keeps other runs away.
  void publish_on_server(const PendingMark& seen) {
    const std::optional<std::string> place = seen.real_place(context_.log.secrets());
    const WriteFile* writer = place ? writer_for(seen, *place) : nullptr;
    if (writer == nullptr && !is_ours(seen)) return;
    const std::string kept = seen.kept_path("");
    const std::unique_ptr<File> content = open_locked(kept);
    std::optional<PendingMark> mark = as_it_is_now(seen);
    if (!mark) return;
    if (!content && is_elsewhere(*mark)) return warn_of_other_host(*mark);
    if (!content) {
      context_.log.warn(
          fmt::format("{} is given up, since {} has been removed", mark->place, kept));
      return commit([&](Ledger& ledger) { mark->remove(ledger); });
    }
    try {
      if (writer == nullptr) throw Error("no step of this session writes to that server now");
      const auto save = [&] { commit([&](Ledger& ledger) { mark->store(ledger); }); };
      published_.push_back(
          send_pending_file(store_of(*writer), *mark, *place, *content, save, context_.stop));
    } catch (const Error& error) {
      throw Error(fmt::format(
          "{} is committed, but not published: {}. It is kept as {}, and each run tries again; to "
          "give it up, remove that file",
          mark->place, error.what(), kept));
    }
    commit([&](Ledger& ledger) { forget(*mark, ledger); });
    disk_.remove(kept);
  }

  // An older version that waits on another host must not replace this one later.
  static void forget(const PendingMark& published, Ledger& ledger) {
    published.remove(ledger);
    if (!published.replaces()) return;
    for (const PendingMark& other : pending_marks(ledger)) {
      if (other.replaces() && other.place_hash == published.place_hash &&
          other.hidden_name < published.hidden_name)
        other.remove(ledger);
    }
  }

  // The step whose credentials are meant for that place, or null.
  const WriteFile* writer_for(const PendingMark& mark, const std::string& place) const {
    const WriteFile* in_same_folder = nullptr;
    for (const WriteFile* writer : writers_) {
      if (server_of(writer->output().file.path) != server_of(place)) continue;
      if (is_ours(mark) && writer->name == mark.step) return writer;
      if (mark.workflow == context_.workflow && writer->output().folder() == parent_of(place))
        in_same_folder = writer;
    }
    return in_same_folder;
  }

  // It is also ours if its session has left the workflow, since nobody else would speak of it.
  bool is_ours(const PendingMark& mark) const {
    return mark.workflow == context_.workflow &&
           (mark.task == context_.task || !context_.task_names.contains(mark.task));
  }

  static bool is_elsewhere(const PendingMark& mark) {
    return !mark.host.empty() && mark.host != host_name();
  }

  void warn_of_other_host(const PendingMark& mark) const {
    warn_of(mark, fmt::format("it was written on {}; run the workflow there", mark.host));
  }

  void warn_of(const PendingMark& mark, std::string_view why) const {
    if (is_ours(mark))
      context_.log.warn(fmt::format("{} is not published yet: {}", mark.place, why));
  }

  // Null if the file is gone.
  std::unique_ptr<File> open_locked(const std::string& path) const try {
    std::unique_ptr<File> file = disk_.open(path, Open::read);
    while (!file->try_lock()) context_.stop.sleep_for(std::chrono::milliseconds(20));
    return file;
  } catch (const DiskError& error) {
    if (error.code != ENOENT) throw;
    return nullptr;
  }

  // Another run may have got further with it, or have published it.
  std::optional<PendingMark> as_it_is_now(const PendingMark& seen) {
    sink_.begin(stop_);
    std::optional<PendingMark> mark = pending_mark(sink_.ledger(), seen.hidden_name);
    sink_.commit();
    return mark;
  }

  void commit(const std::function<void(Ledger&)>& change) {
    sink_.begin(stop_);
    change(sink_.ledger());
    sink_.commit();
  }

  RemoteStore& store_of(const WriteFile& writer) {
    std::unique_ptr<RemoteStore>& store = stores_[&writer];
    if (store) return *store;
    StoreSettings settings = writer.output().stores;
    settings.stop = &context_.stop;
    return *(store = open_remote_store(disk_, server_of(writer.output().file.path), settings));
  }

  const TaskContext& context_;
  Disk& disk_;
  const std::string& database_;
  Sink& sink_;
  const FileWriters& writers_;
  const StopFlag& stop_;
  std::vector<std::string>& published_;
  std::map<const WriteFile*, std::unique_ptr<RemoteStore>> stores_;
};

}  // namespace

bool may_have_pending_files(const TaskContext& context, const std::string& database,
                            const FileWriters& writers) {
  return std::ranges::any_of(waiting_folders(context, writers), [&](const std::string& folder) {
    return !names_starting(context.disk, folder, hidden_prefix(database)).empty();
  });
}

void publish_pending_files(const TaskContext& context, const std::string& database, Sink& sink,
                           const FileWriters& writers, const StopFlag& stop,
                           std::vector<std::string>& published) {
  if (!writers.empty() && !context.is_dry_run)
    Publisher(context, database, sink, writers, stop, published).run();
}

}  // namespace millrace
