#include "orchestrator/staging/manifest_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tasks/system/error.h"
#include "tasks/system/hash.h"
#include "tasks/system/parsing.h"
#include "tasks/system/percent.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::array<std::string_view, 9> kFateWords{"loaded",   "incomplete", "replaced",
                                                     "unloaded", "duplicate",  "quarantined",
                                                     "given_up", "processed",  "pruned"};
constexpr std::array<std::string_view, 4> kKindWords{"pass", "begun", "ended", "pruning"};
constexpr std::string_view kBlockStart = "#\t";
constexpr std::string_view kSuccession = "continues";

void add_line(std::string& text, std::initializer_list<std::string_view> fields) {
  for (const std::string_view field : fields) {
    // Without an early end, the compiler can test many bytes at once.
    unsigned char has_special = 0;
    for (const char c : field)
      has_special |= static_cast<unsigned char>(c == '\t' || c == '\n' || c == '%');
    (has_special != 0 ? text += percent_encoded(field) : text += field) += '\t';
  }
  text.back() = '\n';
}

std::string closing_line(std::string_view body) {
  return "end\t" + content_hash(body) + "\n";
}

// Where the last block of the text begins.
std::size_t last_block_start(std::string_view text) {
  return text.rfind(fmt::format("\n{}", kBlockStart)) + 1;
}

// A block without its closing line. Empty if that does not vouch for it.
std::string_view checked_body(std::string_view block) {
  const std::string_view body = block.substr(0, block.rfind("\nend\t") + 1);
  return block.substr(body.size()) == closing_line(body) ? body : std::string_view();
}

void read_line(std::string_view line, ManifestBlock& block) {
  const std::vector<std::string_view> fields = split(line, '\t');
  const auto text = [&](std::size_t index) {
    const std::string_view field = fields.at(index);
    return field.find('%') == std::string_view::npos ? std::string(field) : percent_decoded(field);
  };
  if (line.starts_with(kBlockStart)) {
    block = {.kind = parse_word<ManifestBlock::Kind>(kKindWords, fields.at(1)).value(),
             .workflow = text(2),
             .staging = text(3),
             .staging_identity = text(4),
             .run = std::stoll(text(5)),
             .run_started_at = text(6),
             .series = text(7),
             .day = text(8)};
  } else if (fields[0] == kSuccession) {
    block.successions.emplace_back(text(1), text(2));
  } else {
    block.lines.push_back({.fate = parse_word<ManifestLine::Fate>(kFateWords, fields[0]).value(),
                           .name = text(2),
                           .place = text(3),
                           .hash = text(4),
                           .size = std::stoull(text(5)),
                           .session = text(6),
                           .database = text(7),
                           .database_name = text(8),
                           .file_id = std::stoll(text(9)),
                           .provenance = {text(1), text(11), text(12), std::stoll(text(10))}});
  }
}

}  // namespace

std::string encode_block(const ManifestBlock& block) {
  std::string text(kBlockStart);
  add_line(text, {kKindWords.at(static_cast<std::size_t>(block.kind)), block.workflow,
                  block.staging, block.staging_identity, std::to_string(block.run),
                  block.run_started_at, block.series, block.day});
  for (const auto& [later, earlier] : block.successions)
    add_line(text, {kSuccession, later, earlier});
  for (const ManifestLine& line : block.lines) {
    const Provenance& provenance = line.provenance;
    add_line(text,
             {kFateWords.at(static_cast<std::size_t>(line.fate)), provenance.delivery, line.name,
              line.place, line.hash, std::to_string(line.size), line.session, line.database,
              line.database_name, std::to_string(line.file_id), std::to_string(provenance.revision),
              provenance.replaces, provenance.parameters});
  }
  text += closing_line(text);
  return text;
}

BlockReader::BlockReader(std::string_view text, std::string path) : path_(std::move(path)) {
  if (!text.starts_with(kManifestHeading)) {
    // A file whose very first write was cut short has no whole line.
    if (text.find('\n') == std::string_view::npos) return;
    throw Error(fmt::format(
        "{} is no manifest of a format that this Millrace knows; upgrade Millrace", path_));
  }
  rest_ = text.substr(kManifestHeading.size());
  const std::size_t last = last_block_start(rest_);
  ends_whole_ = !checked_body(rest_.substr(last)).empty();
  if (ends_whole_) return;
  const std::size_t closing = rest_.rfind("\nend\t");
  const bool has_closing = closing != std::string_view::npos && closing > last;
  // What a crash has left of a further block may not even show where that begins.
  const std::size_t end = has_closing ? rest_.find('\n', closing + 1) + 1 : 0;
  rest_ = rest_.substr(0, end > last && end < rest_.size() ? end : last);
}

ManifestBlock BlockReader::previous() {
  const std::size_t start = last_block_start(rest_);
  std::string_view body = checked_body(rest_.substr(start));
  if (body.empty()) {
    throw Error(fmt::format(
        "{} is damaged; restore it from a backup, or remove it if the database lacks nothing",
        path_));
  }
  rest_ = rest_.substr(0, start);
  body.remove_suffix(1);
  ManifestBlock block;
  for (const std::string_view line : split(body, '\n')) read_line(line, block);
  return block;
}

}  // namespace millrace
