#include "orchestrator/monitor/log_report.h"

#include <re2/re2.h>

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::uint64_t kMostLogBytes = std::uint64_t{128} * 1024;

// Some lines of the log, which come from its bytes between `start` and `end`.
struct LogPart {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::string text;
};

// Keeps the lines that a query asks for.
class LineFilter {
 public:
  explicit LineFilter(const LogQuery& query)
      : takes_all_(query.task.empty() && query.search.empty()),
        task_(printable(query.task)),
        search_("(?i)" + RE2::QuoteMeta(as_utf8(query.search)), RE2::Quiet) {}

  std::string apply(std::string text) const {
    if (takes_all_) return text;
    std::string kept;
    if (!RE2::PartialMatch(text, search_)) return kept;
    for (const std::string_view line : split(text, '\n')) {
      if (!line.empty() && is_of_task(line) &&
          RE2::PartialMatch(re2::StringPiece(line.data(), line.size()), search_))
        kept.append(line) += '\n';
    }
    return kept;
  }

 private:
  // A task's own messages start with its name, and the runner's about it with "task" and its name.
  bool is_of_task(std::string_view line) const {
    constexpr std::string_view kTimeAndLevel = "0000-00-00 00:00:00.000 warning ";
    constexpr std::string_view kTask = "task ";
    if (task_.empty()) return true;
    line.remove_prefix(std::min(line.size(), kTimeAndLevel.size()));
    const auto names_it = [&](std::string_view text, std::string_view followers) {
      return text.starts_with(task_) && text.substr(task_.size(), 1).find_first_of(followers) == 0;
    };
    return names_it(line, ":") ||
           (line.starts_with(kTask) && names_it(line.substr(kTask.size()), ": "));
  }

  bool takes_all_;
  std::string task_;
  RE2 search_;
};

// A line that is still being written is left for later, unless it alone fills the part.
LogPart read_part(File& log, std::uint64_t start, std::uint64_t end) {
  std::string text(end - start, '\0');
  text.resize(log.read_at(start, text));
  if (text.find('\n') != std::string::npos || text.size() < kMostLogBytes)
    text.resize(text.rfind('\n') + 1);
  return {start, start + text.size(), std::move(text)};
}

LogPart lines_from(File& log, std::uint64_t start, std::uint64_t size, const LineFilter& filter) {
  LogPart lines{start, start};
  while (lines.text.empty()) {
    LogPart part = read_part(log, lines.end, std::min(size, lines.end + kMostLogBytes));
    if (part.text.empty()) break;
    lines.end = part.end;
    lines.text = filter.apply(std::move(part.text));
  }
  return lines;
}

LogPart last_lines(File& log, std::uint64_t size, const LineFilter& filter) {
  LogPart lines{size, 0};
  while (lines.start > 0 && lines.text.size() < kMostLogBytes / 2) {
    LogPart part = read_part(log, lines.start - std::min(lines.start, kMostLogBytes), lines.start);
    // The first line may have begun before this part, and then comes whole with the next.
    if (const std::size_t partial = part.text.find('\n') + 1;
        part.start > 0 && partial < part.text.size()) {
      part.text.erase(0, partial);
      part.start += partial;
    }
    lines.start = part.start;
    lines.end = std::max(lines.end, part.end);
    lines.text.insert(0, filter.apply(std::move(part.text)));
  }
  return lines;
}

// A log has the local time of whichever process wrote it. Its first line was written as the run
// started, and zones differ by quarters of an hour.
boost::json::value utc_offset_of_log(File& log, const RunRecord& run, std::uint64_t size) {
  constexpr std::string_view kShape = "0000-00-00 00:00:00.000";
  std::string first(kShape.size(), '\0');
  if (size < first.size()) return nullptr;
  log.read_at(0, first);
  if (!std::ranges::equal(first, kShape, {}, [](char c) { return is_digit(c) ? '0' : c; }))
    return nullptr;
  first[kShape.find(' ')] = 'T';
  using Quarters = std::chrono::duration<std::int64_t, std::ratio<900>>;
  const auto ahead = parse_utc_timestamp(first + "Z") - parse_utc_timestamp(run.started_at);
  return std::chrono::seconds(std::chrono::round<Quarters>(ahead)).count();
}

}  // namespace

boost::json::object log_report(Disk& disk, const RunRecord& run, const LogQuery& query) {
  const std::uint64_t size = disk.stat(run.log_path).value_or(FileInfo()).size;
  LogPart lines;
  boost::json::value utc_offset;
  if (size > 0) {
    const std::unique_ptr<File> log = disk.open(run.log_path, Open::read);
    const LineFilter filter(query);
    lines = query.from ? lines_from(*log, std::min(*query.from, size), size, filter)
                       : last_lines(*log, size, filter);
    utc_offset = utc_offset_of_log(*log, run, size);
  }
  return {{"from", lines.start},
          {"next", lines.end},
          {"size", size},
          {"text", as_utf8(lines.text)},
          {"utc_offset", std::move(utc_offset)}};
}

}  // namespace millrace
