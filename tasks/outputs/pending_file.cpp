#include "tasks/outputs/pending_file.h"

#include <fmt/core.h>

#include "tasks/stores/store.h"
#include "tasks/system/hash.h"
#include "tasks/system/paths.h"
#include "tasks/system/percent.h"
#include "tasks/targets/sink.h"

namespace millrace {
namespace {

// By hidden name. The value is the format's version and then the fields, each percent-encoded, with
// blanks between.
constexpr std::string_view kOutputMark = "pending output";
constexpr std::string_view kMarkVersion = "1";
// Those of release 0.1.0, by hidden path. The value is R or N, for whether it replaces, and then
// the path.
constexpr std::string_view kOldFileMark = "pending file";

PendingMark mark_from(const std::string& hidden_name, const std::string& value) {
  constexpr std::size_t kFields = 14;
  const std::vector<std::string_view> fields = split(value, ' ');
  if (fields.size() != kFields || fields[0] != kMarkVersion)
    throw Error("a newer Millrace has left a file to be published; run that version");
  auto field = fields.begin();
  const auto next = [&] { return percent_decoded(*++field); };
  return {.hidden_name = hidden_name,
          .place = next(),
          .place_hash = next(),
          .if_exists = SettingType<IfExists>::parse(next(), {}),
          .line_end = {next(), next()},
          .host = next(),
          .workflow = next(),
          .task = next(),
          .step = next(),
          .outbox = next(),
          .ticket = next(),
          .number = std::stoi(next()),
          .uploaded_at = std::stoll(next())};
}

}  // namespace

std::optional<std::string> PendingMark::real_place(const Secrets& secrets) const {
  for (const std::string& candidate : {place, secrets.reveal(place)}) {
    if (content_hash(candidate) == place_hash) return candidate;
  }
  return std::nullopt;
}

std::string PendingMark::kept_path(const std::string& real_place) const {
  return (outbox.empty() ? parent_of(real_place) : outbox) + "/" + hidden_name;
}

void PendingMark::store(Ledger& ledger) const {
  std::string value(kMarkVersion);
  for (const std::string& field :
       {place, place_hash, SettingType<IfExists>::show(if_exists), line_end.bytes,
        line_end.last_character, host, workflow, task, step, outbox, ticket, std::to_string(number),
        std::to_string(uploaded_at)})
    value += " " + percent_encoded(field);
  ledger.store_value(kOutputMark, hidden_name, value);
}

void PendingMark::remove(Ledger& ledger) const {
  if (host.empty()) return ledger.store_value(kOldFileMark, kept_path(place), std::nullopt);
  ledger.store_value(kOutputMark, hidden_name, std::nullopt);
}

std::vector<PendingMark> pending_marks(Ledger& ledger) {
  std::vector<PendingMark> marks;
  for (const auto& [hidden_path, value] : ledger.stored_values(kOldFileMark)) {
    marks.push_back({.hidden_name = std::string(file_name_of(hidden_path)),
                     .place = value.substr(1),
                     .place_hash = content_hash(value.substr(1)),
                     .if_exists = value[0] == 'R' ? IfExists::replace : IfExists::number});
  }
  for (const auto& [hidden_name, value] : ledger.stored_values(kOutputMark))
    marks.push_back(mark_from(hidden_name, value));
  return marks;
}

std::optional<PendingMark> pending_mark(Ledger& ledger, const std::string& hidden_name) {
  const std::optional<std::string> value = ledger.stored_value(kOutputMark, hidden_name);
  return value ? std::optional(mark_from(hidden_name, *value)) : std::nullopt;
}

std::string hidden_prefix(const std::string& database) {
  return fmt::format(".millrace-{}-", content_hash(database).substr(0, 8));
}

std::string outbox_prefix(const std::string& database, const Ledger& ledger) {
  return fmt::format("{}{}-", hidden_prefix(database),
                     content_hash(ledger.header().id).substr(0, 8));
}

std::string outbox_of(const TaskContext& context) {
  return context.home + "/outbox";
}

PendingFile::PendingFile(const SessionState& session, const std::string& step,
                         const std::string& place, IfExists if_exists,
                         const EncodedLineEnd& line_end)
    : disk_(session.context->disk), ledger_(session.sink->ledger()) {
  const TaskContext& context = *session.context;
  const bool is_remote = is_url(place);
  // The time makes them sort, and so take their numbers, in the order they were written.
  const std::string hidden_name = fmt::format(
      "{}{}-{}.part",
      is_remote ? outbox_prefix(session.database, ledger_) : hidden_prefix(session.database),
      now().time_since_epoch().count(), unique_word());
  mark_ = {.hidden_name = hidden_name,
           .place = context.log.secrets().hide_everywhere(place),
           .place_hash = content_hash(place),
           .if_exists = if_exists,
           .line_end = line_end,
           .host = host_name(),
           .workflow = context.workflow,
           .task = context.task,
           .step = step,
           .outbox = is_remote ? outbox_of(context) : ""};
  path_ = mark_.kept_path(place);
  disk_.make_folders(parent_of(path_));
  if (!is_remote && disk_.stat(place).value_or(FileInfo()).type == FileType::folder)
    throw Error(fmt::format("{} is a folder; name a file in it", place));
  file_ = disk_.open(path_, is_remote ? Open::confidential : Open::replace);
}

void PendingFile::complete() {
  file_->sync();
  disk_.sync_folder(parent_of(path_));
  mark_.store(ledger_);
}

}  // namespace millrace
