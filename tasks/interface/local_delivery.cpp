#include "tasks/interface/local_delivery.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "tasks/system/text.h"

namespace millrace {
namespace {

class LocalBytes final : public Delivery::Bytes {
 public:
  LocalBytes(std::unique_ptr<File> file, const FileInfo& version)
      : file_(std::move(file)), version_(version) {}

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) override {
    try {
      return file_->read_at(offset, buffer);
    } catch (const DiskError&) {
      verify();  // a pipe or a folder may have taken the name
      throw;
    }
  }

  void verify() override {
    if (!file_->info().same_version(version_)) throw DeliveryChanged();
  }

 private:
  std::unique_ptr<File> file_;
  FileInfo version_;
};

}  // namespace

Source local_source(Disk& disk, const std::string& folder) {
  const auto info = disk.stat(folder);
  // Inode numbers are reused, so one identifies a folder only together with its time of birth.
  if (!info || info->born == Time()) return {folder, ""};
  return {folder, fmt::format("{}-{}", info->inode, info->born.time_since_epoch().count())};
}

LocalDelivery::LocalDelivery(Disk& disk, Facts facts) : disk_(disk), facts_(std::move(facts)) {
  if (!is_utf8(facts_.tag)) facts_.tag = as_utf8(facts_.tag);
}

std::unique_ptr<File> LocalDelivery::open_file() const {
  try {
    return disk_.open(path(), Open::read);
  } catch (const DiskError& error) {
    if (error.code == ENOENT || error.code == ELOOP) throw DeliveryChanged();
    if (error.code == EACCES) throw DeliveryUnreadable(error.what());
    throw;
  }
}

std::unique_ptr<Delivery::Bytes> LocalDelivery::open() const {
  return std::make_unique<LocalBytes>(open_file(), facts_.version);
}

bool LocalDelivery::settled() const {
  return !facts_.settle || (time_to_settle() == Duration() && !has_writer());
}

Duration LocalDelivery::time_to_settle() const {
  if (!facts_.settle) return {};
  const Time present = now();
  // A sender whose clock runs ahead must not make its file wait for ever.
  const Time written = version().modified <= present ? version().modified : version().changed;
  return std::max(*facts_.settle - (present - written), Duration());
}

}  // namespace millrace
