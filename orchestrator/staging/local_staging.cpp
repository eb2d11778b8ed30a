#include "orchestrator/staging/local_staging.h"

#include <algorithm>
#include <utility>

#include "orchestrator/staging/file_clock.h"
#include "orchestrator/staging/folder_staging.h"
#include "orchestrator/staging/mover.h"
#include "tasks/interface/local_delivery.h"

namespace millrace {
namespace {

class LocalStaging final : public FolderStaging {
 public:
  using FolderStaging::FolderStaging;

  bool has_unfinished_moves() override {
    return !settings_.keep &&
           std::ranges::any_of(own_names("moves"), [&](const std::string& suffix) {
             return !decode_moves(store().read(own_folder() + "/moves" + suffix).value_or(""))
                         .empty();
           });
  }

  // The lock shows that no run of the other kind, sole or worker, is under way.
  void finish_abandoned_moves() override {
    for (const std::string& suffix : own_names("moves")) {
      if (worker_group_ == nullptr || suffix.empty() || worker_group_->is_gone(suffix.substr(1)))
        Mover(disk_, folder(), suffix, worker_group_).recover();
    }
  }

  std::shared_ptr<const Delivery> peek(const std::string& name) override {
    return find(name, std::make_shared<const Source>(Source{folder()}));
  }

  std::vector<std::shared_ptr<const Delivery>> take(std::span<const std::string> names) override {
    const auto from = std::make_shared<const Source>(source());
    std::vector<std::shared_ptr<const Delivery>> deliveries;
    Time newest;
    for (const std::string& name : names) {
      auto delivery = find(name, from);
      if (delivery) newest = std::max(newest, delivery->version().changed);
      deliveries.push_back(std::move(delivery));
    }
    await_file_clock(folder(), newest);
    return deliveries;
  }

  Duration time_to_settle(const Delivery& delivery) const override {
    return static_cast<const LocalDelivery&>(delivery).time_to_settle();
  }

 private:
  void get_ready() override {
    mover_.emplace(disk_, folder(), worker_group_ != nullptr ? "-" + worker_group_->worker : "",
                   worker_group_);
  }

  Move move_of(const Delivery& delivery) const override {
    return {.name = delivery.name(),
            .version = static_cast<const LocalDelivery&>(delivery).version()};
  }

  void perform(std::vector<Move>& moves) override {
    std::string_view known_folder;
    for (const Move& move : moves) {
      const std::string_view target =
          std::string_view(move.destination).substr(0, move.destination.rfind('/'));
      if (std::exchange(known_folder, target) != target) disk_.make_folders(std::string(target));
    }
    mover_->move(moves);
  }

  std::shared_ptr<const LocalDelivery> find(const std::string& name,
                                            std::shared_ptr<const Source> from) const {
    const auto info = disk_.stat(folder() + "/" + name);
    if (!info || info->type != FileType::regular) return nullptr;
    return std::make_shared<LocalDelivery>(
        disk_, LocalDelivery::Facts{std::move(from), name, name, *info, settle_for(name, *info),
                                    decryption_});
  }

  std::optional<Mover> mover_;
};

}  // namespace

std::unique_ptr<Staging> open_local_staging(Disk& disk, const StagingSettings& settings,
                                            std::set<std::string> own_paths) {
  return std::make_unique<LocalStaging>(disk, settings, std::move(own_paths),
                                        settings.path.path + "/.millrace/lock");
}

}  // namespace millrace
