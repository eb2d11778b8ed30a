#include "tasks/outputs/write_file.h"

#include <fmt/core.h>

#include "tasks/interface/recall.h"
#include "tasks/outputs/pending_file.h"
#include "tasks/system/file_formats.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

// A file reaches the archive only after what it gave has been committed, so the receiver has had
// whatever a rebuild would send.
bool was_sent_before(const OutputSettings& output, const Pass* pass) {
  if (!is_url(output.file.path) || pass == nullptr || pass->files.empty()) return false;
  const Recall* recall = pass->files[0]->recall();
  return recall != nullptr && recall->purpose != Recall::Purpose::replay;
}

}  // namespace

void WriteFile::outline(OperatorTraits& traits) const {
  traits = {.state = "writes a file", .holds_rows = true, .is_serial = true, .writes_files = true};
  traits.appends_to_file = output_.if_exists == IfExists::append;
}

void WriteFile::declare_own(Settings& settings) {
  declare_from(settings);
  output_.declare(settings);
  declare_scope(settings);
  declare_format(settings);
  if (!settings.read_cleanly()) return;
  output_.check(settings, scope);
  if (output_.if_exists == IfExists::append && !can_append())
    settings.reject("if_exists", "only write_flat can append; choose `number` or `replace`");
}

void WriteFile::declare_fields(Settings& settings) {
  settings.optional("fields", fields_, "The fields to write. Default: all.");
}

void WriteFile::check_name_fits(Settings& settings, std::string_view format,
                                std::string_view extension) const {
  const std::string file_name = output_.plain_name();
  const std::optional<std::string_view> named = format_named_by(file_name);
  if (!named || *named == format) return;
  if (named == format_named_by(".gpg"))
    return settings.reject(
        "file", in_quotes(file_name) +
                    " would be taken for an encrypted file; name the receiver's key in `encrypt`");
  settings.reject(
      "file",
      fmt::format("{} would be taken for {}, but this step writes plain {}; end the name in {}",
                  in_quotes(file_name), *named, format, extension));
}

FileWriting::FileWriting(StepSite& site, const WriteFile& step)
    : Operator(site), output_(step.output()) {}

FileWriting::~FileWriting() = default;

void FileWriting::begin() {
  encrypting_.reset();
  file_.reset();
  gathered_.clear();
  begin_file();
}

void FileWriting::push(std::size_t input, const RowBatch& rows) {
  const std::int64_t rejected_before = site_.count.rejected;
  add_rows(input, rows);
  site_.count.out +=
      static_cast<std::int64_t>(rows.size()) - (site_.count.rejected - rejected_before);
}

void FileWriting::finish() {
  end_file();
  write_gathered();
  if (encrypting_) encrypting_->finish();
  encrypting_.reset();
  if (file_) file_->complete();
  file_.reset();
}

void FileWriting::write(std::string_view bytes) {
  constexpr std::size_t kWorthWriting = std::size_t{256} * 1024;
  gathered_ += bytes;
  if (gathered_.size() >= kWorthWriting) write_gathered();
}

void FileWriting::open() {
  const SessionState& session = site_.session();
  const IfExists usual = session.rereads ? IfExists::replace : IfExists::number;
  const std::string input = site_.file_of(site_.new_links());
  const std::string place = output_.place_for(input);
  // "a.csv" and "a.tsv" may give one name, and the second must not replace the first.
  IfExists if_exists = output_.if_exists.value_or(usual);
  if (if_exists == IfExists::replace &&
      inputs_by_place_.try_emplace(place, input).first->second != input)
    if_exists = IfExists::number;
  file_ = std::make_unique<PendingFile>(session, site_.step().name, place, if_exists, line_end());
  if (const std::optional<pgp::Encryption> encryption = output_.encryption()) {
    encrypting_ = std::make_unique<pgp::EncryptingStream>(
        *encryption, [this](std::string_view bytes) { file_->append(bytes); });
  }
}

void FileWriting::write_gathered() {
  const TaskContext& context = *site_.session().context;
  const bool is_wanted =
      output_.file.path != kDiscardingFile && !was_sent_before(output_, context.pass);
  if (is_wanted && context.is_dry_run) {
    context.stand_ins->skip_output(output_.place_for(site_.file_of(site_.new_links())));
  } else if (is_wanted) {
    if (!file_) open();
    if (encrypting_) {
      encrypting_->append(gathered_);
    } else {
      file_->append(gathered_);
    }
  }
  gathered_.clear();
}

}  // namespace millrace
