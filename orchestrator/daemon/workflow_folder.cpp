#include "orchestrator/daemon/workflow_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "orchestrator/workflow/workflow_file.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

// The first half of a workflow can be a valid workflow, and would archive files half loaded.
constexpr Duration kQuietTime = 150ms;

bool same_identity(const Workflow& a, const Workflow& b) {
  return a.name() == b.name() && a.folder() == b.folder();
}

}  // namespace

void WorkflowFolder::refresh() {
  const std::lock_guard lock(mutex_);
  std::set<std::string> paths;
  for (const FolderEntry& entry : host_.environment.home.disk().list(path_)) {
    if (is_workflow_file(entry.name) && !entry.name.starts_with('.') &&
        entry.type != FileType::folder)
      paths.insert(path_ + "/" + entry.name);
  }
  const auto removed = std::erase_if(slots_, [&](auto& named) {
    if (paths.contains(named.first)) return false;
    dismiss(slots_.at(named.first).entry);
    return true;
  });
  // Of two files with one workflow's name the first is used, and a copy's name is the longer.
  std::vector<std::string> ordered(paths.begin(), paths.end());
  std::ranges::stable_sort(ordered, {}, &std::string::size);
  for (const std::string& path : ordered) {
    Slot& slot = slots_[path];
    // A file that was refused may only have had the name of one that is now gone.
    if (has_changed(path, slot) || (removed > 0 && !slot.entry.agent)) reload(path, slot);
    if (slot.entry.agent) follow_parameter_file(slot);
  }
  retiring_.remove_if([](const auto& agent) { return agent->has_ended(); });
}

std::string WorkflowFolder::stamp_of(const std::string& path) const {
  Disk& disk = host_.environment.home.disk();
  auto info = disk.stat(path);
  if (info && info->type == FileType::link) info = disk.stat(real_path(path));
  return info ? info->stamp() : "absent";
}

bool WorkflowFolder::has_changed(const std::string& path, const Slot& slot) const {
  return slot.stamp != stamp_of(path) ||
         std::ranges::any_of(slot.connection_stamps, [&](const auto& file) {
           return file.second != stamp_of(file.first) && !is_being_written(file.first);
         });
}

// The parameter file may say where staging is.
void WorkflowFolder::follow_parameter_file(Slot& slot) {
  const std::string& path = slot.entry.workflow->parameter_path;
  if (path.empty() || slot.parameter_stamp == stamp_of(path) || is_being_written(path)) return;
  slot.parameter_stamp = stamp_of(path);
  try {
    adopt(slot, slot.entry.file, std::make_shared<const Workflow>(slot.entry.file->check()));
  } catch (const UsageError&) {
    // The next run reads the file too, and says what is wrong with it.
  }
}

bool WorkflowFolder::is_being_written(const std::string& path) const {
  try {
    const auto file = host_.environment.home.disk().open(real_path(path), Open::read);
    const FileInfo before = file->info();
    host_.stop.sleep_for(std::min(before.changed + kQuietTime - now(), kQuietTime));
    return !file->info().same_version(before) || file->has_writer();
  } catch (const DiskError&) {
    return false;  // reading it will say why
  }
}

void WorkflowFolder::check_identity(const std::string& path, const Workflow& workflow) const {
  for (const auto& [other_path, other] : slots_) {
    if (other_path != path && other.entry.workflow &&
        same_identity(*other.entry.workflow, workflow)) {
      throw UsageError(fmt::format("{}: error: {} already has the name {} in folder {}; rename one",
                                   path, other_path, workflow.name(), workflow.folder()));
    }
  }
}

void WorkflowFolder::reload(const std::string& path, Slot& slot) {
  const std::string stamp = stamp_of(path);
  if (is_being_written(path)) return;
  slot.stamp = stamp;
  try {
    auto file = std::make_shared<const WorkflowFile>(path);
    if (stamp != stamp_of(path)) return;
    slot.connection_stamps.clear();
    // A workflow that has lost its tasks by a slip of the editor is still one.
    slot.has_only_connections = !slot.entry.agent && file->has_only_connections();
    if (slot.has_only_connections) return;
    const auto note = [&](const std::string& shared) {
      slot.connection_stamps[shared] = stamp_of(shared);
    };
    auto workflow = std::make_shared<const Workflow>(file->check({.before_reading = note}));
    check_identity(path, *workflow);
    host_.log.info(fmt::format("{} {} from {}", slot.entry.agent ? "reloaded" : "loaded",
                               workflow->name(), path));
    adopt(slot, std::move(file), std::move(workflow));
    slot.entry.edit_error.clear();
  } catch (const UsageError& error) {
    slot.entry.edit_error =
        slot.entry.workflow ? slot.entry.workflow->secrets.hide(error.what()) : error.what();
    for (const std::string_view line : split(error.what(), '\n')) host_.log.error(line);
    host_.log.warn(fmt::format(
        "{} is {}", path,
        slot.entry.agent ? "not valid; its last good version stays in use" : "not in use"));
  }
}

void WorkflowFolder::adopt(Slot& slot, std::shared_ptr<const WorkflowFile> file,
                           std::shared_ptr<const Workflow> workflow) {
  Entry& entry = slot.entry;
  if (file != entry.file) ++slot.edition;
  const bool knows_staging =
      workflow->staging && workflow->staging->path.path.find(kNotKnownYet) == std::string::npos;
  Assignment assignment{.checked = workflow,
                        .read = [file] { return file->read({}); },
                        .watches = knows_staging && workflow->is_watched(),
                        .keeps_schedule = workflow->schedule.has_value(),
                        .edition = slot.edition};
  if (entry.agent && same_identity(*entry.workflow, *workflow)) {
    entry.agent->assign(std::move(assignment));
  } else {
    dismiss(entry);
    // Whoever started a run by hand or by pmcmd decides for themselves whether to recover it.
    const auto last = history_.run_of(workflow->folder(), workflow->name());
    const bool recovers = last && last->status == Status::interrupted &&
                          last->parameter_hash == workflow->parameter_hash &&
                          (last->trigger == Trigger::watch || last->trigger == Trigger::schedule) &&
                          (assignment.watches || assignment.keeps_schedule);
    const bool paused = history_.use([&](History& history) {
      return history.is_unscheduled(workflow->folder(), workflow->name());
    });
    entry.agent = std::make_shared<Agent>(host_, std::move(assignment), paused,
                                          recovers ? std::optional(last->id) : std::nullopt);
  }
  entry.file = std::move(file);
  entry.workflow = std::move(workflow);
}

void WorkflowFolder::dismiss(Entry& entry) {
  if (!entry.agent) return;
  host_.log.info(fmt::format("{} is no longer in the folder", entry.workflow->name()));
  entry.agent->retire();
  retiring_.push_back(std::move(entry.agent));
}

std::map<std::string, std::string> WorkflowFolder::unused_files() {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> names;
  for (const auto& [path, slot] : slots_) {
    if (!slot.entry.agent && !slot.has_only_connections)
      names.emplace(file_name_of(path), slot.entry.edit_error);
  }
  return names;
}

std::vector<WorkflowFolder::Entry> WorkflowFolder::entries() {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> result;
  for (const auto& named : slots_) {
    if (named.second.entry.agent) result.push_back(named.second.entry);
  }
  return result;
}

}  // namespace millrace
