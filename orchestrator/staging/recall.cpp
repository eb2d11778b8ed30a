// How FolderStaging offers a file again that has left it.
#include <fmt/core.h>

#include "orchestrator/staging/folder_staging.h"
#include "orchestrator/staging/local_copy.h"
#include "tasks/interface/local_delivery.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

// A file of the archive or the quarantine, as the delivery that it once was.
class RecalledDelivery final : public Delivery {
 public:
  struct Facts {
    Source source;
    std::string name;
    std::string place;
    Recall recall;
    std::shared_ptr<const DecryptionRules> decryption;
    std::optional<LocalCopy> copy;
  };

  RecalledDelivery(Disk& disk, Facts facts, const std::string& path, const FileInfo& version)
      : facts_(std::move(facts)),
        file_(disk, {std::make_shared<const Source>(Source{parent_of(path)}),
                     std::string(file_name_of(path)), facts_.name, version}) {}

  const Source& source() const override { return facts_.source; }
  const std::string& name() const override { return facts_.name; }
  const std::string& tag() const override { return file_.tag(); }
  std::string path() const override { return file_.path(); }
  std::string place() const override { return facts_.place; }
  std::uint64_t size() const override { return file_.size(); }
  std::string stamp() const override { return file_.stamp(); }
  std::unique_ptr<Bytes> open() const override { return file_.open(); }
  bool has_writer() const override { return false; }
  bool settled() const override { return true; }
  const Recall* recall() const override { return &facts_.recall; }
  const DecryptionRules* decryption() const override { return facts_.decryption.get(); }

 private:
  Facts facts_;
  LocalDelivery file_;
};

}  // namespace

// Keys expire and senders change them, whereas the archive must go on giving the same tables. Only
// a replay takes a file whose hash is not the one that was loaded, so only it needs a signature.
std::shared_ptr<const DecryptionRules> FolderStaging::rules_for_recall(
    const std::string& place, Recall::Purpose purpose) const {
  if (!decryption_ || decryption_->check == pgp::SignatureCheck::none) return decryption_;
  auto rules = std::make_shared<DecryptionRules>(*decryption_);
  if (purpose != Recall::Purpose::replay) {
    rules->check = pgp::SignatureCheck::none;
  } else if (!is_within(place, settings_.quarantine.path)) {
    rules->check = pgp::SignatureCheck::as_of_signing;
  }
  return rules;
}

std::shared_ptr<const Delivery> FolderStaging::recall(const std::string& name,
                                                      const std::string& place, Recall known,
                                                      bool as_copy) {
  if (!recalled_from_) recalled_from_ = source();
  RecalledDelivery::Facts facts{*recalled_from_, name, place, std::move(known)};
  facts.decryption = rules_for_recall(place, facts.recall.purpose);
  std::string path = place;
  std::optional<FileInfo> version;
  if (!as_copy && !is_url(place)) {
    version = disk_.stat(place);
  } else if ((facts.copy =
                  LocalCopy::fetch(stores_.at(place), place, disk_, scratch(), StopFlag(stop_)))) {
    path = *facts.copy->path;
    version = facts.copy->info;
  }
  if (!version || version->type != FileType::regular)
    throw Error(fmt::format("{} is no longer at {}; put it back there", name, place));
  return std::make_shared<RecalledDelivery>(disk_, std::move(facts), path, *version);
}

}  // namespace millrace
