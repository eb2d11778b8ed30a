// FolderStaging's upkeep of its outlets: the archive and the quarantine.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "orchestrator/staging/folder_scan.h"
#include "orchestrator/staging/folder_staging.h"
#include "orchestrator/staging/local_copy.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

// On a clash, a marker is numbered as its file is.
std::vector<std::string> archived_markers(const std::string& place, const std::string& ending) {
  const std::string plain = unnumbered_name(place);
  const int number = plain == place ? 1 : std::stoi(place.substr(place.rfind('~') + 1));
  std::vector<std::string> markers = marker_names(plain, ending);
  for (std::string& marker : markers) marker = numbered_name(marker, number);
  return markers;
}

}  // namespace

std::optional<std::uint64_t> FolderStaging::size_at(const std::string& place) {
  const auto info = stores_.at(place).stat(place);
  return info && info->type == FileType::regular ? std::optional(info->size) : std::nullopt;
}

std::vector<std::string> FolderStaging::files_in(const std::string& folder) {
  std::vector<std::string> places;
  std::vector<std::string> folders;
  if (has_folder(folder)) folders.push_back(folder);
  for (std::size_t next = 0; next < folders.size(); ++next) {
    for (const FolderEntry& entry : stores_.at(folder).list(folders[next])) {
      std::string place = folders[next] + "/" + entry.name;
      // One outlet may lie in the other, or have the staging folder in it.
      if (entry.name.starts_with('.') ||
          (settings_.marker && entry.name.ends_with(*settings_.marker)) ||
          own_paths_.contains(place) || place == settings_.path.path)
        continue;
      (entry.type == FileType::folder ? folders : places).push_back(std::move(place));
    }
  }
  std::ranges::sort(places);
  if (folder != settings_.quarantine.path) return places;
  // A delivery may be named like a note, but then it has one of its own.
  std::vector<std::string> deliveries;
  std::ranges::copy_if(places, std::back_inserter(deliveries), [&](const std::string& place) {
    return !place.ends_with(kNoteSuffix) ||
           std::ranges::binary_search(places, place + std::string(kNoteSuffix));
  });
  return deliveries;
}

std::string FolderStaging::reserve_in_archive(const std::string& name) {
  return free_path(fmt::format("{}/{}/{}", settings_.archive.path, local_date(now()), name), false);
}

void FolderStaging::release(const std::string& from, const std::string& to) {
  if (settings_.keep) return;
  Store& quarantine = stores_.at(from);
  // The note goes first, since a later replay finishes the move but would not look for a note.
  quarantine.remove(from + std::string(kNoteSuffix));
  if (&stores_.at(to) != &quarantine || quarantine.rename(from, to) != Renamed::done) {
    const auto copy = LocalCopy::fetch(quarantine, from, disk_, scratch(), StopFlag());
    if (!copy || !stores_.at(to).create(to, *copy->path))
      throw DiskError("move", from + " to " + to, EEXIST);
    quarantine.remove(from);
  }
}

void FolderStaging::remove_from_archive(std::span<const std::string> places) {
  if (settings_.keep) return;
  const std::string& archive = settings_.archive.path;
  Store& outlet = stores_.at(archive);
  stores_.for_each(places.size(), [&](std::size_t i) {
    if (settings_.marker) {
      for (const std::string& marker : archived_markers(places[i], *settings_.marker))
        outlet.remove(marker);
    }
    outlet.remove(places[i]);
  });
  if (is_url(archive)) return;
  // Another worker may be about to move a file into today's folder.
  const std::string today = archive + "/" + local_date(now());
  std::set<std::string> folders;
  for (const std::string& place : places) folders.insert(parent_of(place));
  for (std::string folder : folders) {
    disk_.sync_folder(folder);
    // This fails for a folder that still has anything in it.
    while (folder != archive && !is_within(folder, today) && rmdir(folder.c_str()) == 0)
      folder = parent_of(folder);
  }
}

// Looking at each of many files would hold up whoever loads them.
Backlog FolderStaging::backlog() {
  constexpr std::size_t kMostExamined = 200;
  const Listing listing = list();
  Backlog backlog{.waiting = std::ssize(listing.files)};
  const std::size_t stride =
      listing.files.size() / (is_url(folder()) ? kMostExamined / 10 : kMostExamined) + 1;
  for (std::size_t i = 0; i < listing.files.size(); i += stride) {
    const auto info = store().stat(folder() + "/" + listing.files[i].name);
    if (info)
      backlog.oldest =
          std::min(backlog.oldest.value_or(Time::max()), std::max(info->modified, info->changed));
  }
  const std::vector<std::string> quarantined = files_in(settings_.quarantine.path);
  backlog.quarantined = std::ssize(quarantined);
  const auto first_of = [](const auto& all) {
    return std::vector(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(
                                                      std::min(all.size(), Backlog::kMostListed)));
  };
  backlog.first_waiting = first_of(listing.files);
  backlog.first_quarantined = first_of(quarantined);
  return backlog;
}

}  // namespace millrace
