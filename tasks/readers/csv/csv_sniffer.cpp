#include "tasks/readers/csv/csv_sniffer.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "tasks/readers/csv/csv_records.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::string_view kUsualDelimiters = ",;\t|";
constexpr std::size_t kSampleRows = 100;
constexpr std::size_t kLongSampleRows = 1000;
constexpr std::size_t kMostBrokenRows = 4;

// A place in the sample.
struct Cursor {
  std::string_view rest_of_line(std::string_view text) const {
    text.remove_prefix(offset);
    return text.substr(0, text.find_first_of("\r\n"));
  }
  void skip_line(std::string_view text) {
    offset += rest_of_line(text).size();
    offset = std::min(offset + (text.substr(offset).starts_with("\r\n") ? 2 : 1), text.size());
    ++line;
  }

  std::size_t offset = 0;
  std::int64_t line = 1;
};

// The sample in one syntax.
struct Reading {
  auto rank() const { return std::tuple(table.known_headers, is_wide, score, -top_line()); }
  std::int64_t top_line() const { return rows.empty() ? 0 : rows[table.top].line; }
  std::span<const KeptRow> table_rows() const { return std::span(rows).subspan(table.top); }
  bool breaks_from(std::int64_t line) const { return last_broken_line >= line; }
  bool is_unbroken() const { return !rows.empty() && !breaks_from(top_line()); }
  bool is_flawless() const { return is_wide && score == rows.size() * 2; }

  CsvSyntax syntax;
  std::vector<KeptRow> rows;
  std::vector<std::size_t> offsets;
  std::int64_t last_broken_line = -1;  // whose quotes this syntax cannot read
  bool may_be_cut_off = false;         // a quote is never closed
  TableStart table;
  bool is_wide = false;  // it has several columns
  std::size_t score = 0;
  std::size_t misfits = 0;  // rows of another width below the top
};

// Another delimiter inside a value is suspect, unless it is a number's or a sentence's punctuation.
std::size_t count_stray_delimiters(const KeptRow& row) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < row.used; ++column) {
    if (row.kinds[column] == CellKind::number) continue;
    const std::string& cell = row.cells[column];
    for (std::size_t at = 0; at < cell.size(); ++at) {
      const char c = cell[at];
      if (c == '\t' || c == '|' || ((c == ',' || c == ';') && cell[at + 1] != ' ')) ++count;
    }
  }
  return count;
}

// Excel reads a first line such as sep=; as naming the delimiter, so some programs write one.
std::optional<char> named_delimiter(std::string_view line) {
  if (is_in_quotes(line)) line = trim(line).substr(1, trim(line).size() - 2);
  if (line.size() != 5 || lower(line.substr(0, 4)) != "sep=" || line[4] == 0 || line[4] == '"' ||
      !is_ascii(line[4]))
    return std::nullopt;
  return line[4];
}

class Sniffer {
 public:
  Sniffer(std::string_view sample, bool is_whole, const CsvDialect& dialect,
          const KnownHeaders& known)
      : text_(sample), is_whole_(is_whole), dialect_(dialect), known_(known) {
    // The sample may end inside a character.
    while (!is_whole && !text_.empty() && !is_ascii(text_.back())) text_.remove_suffix(1);
    start_.offset = text_.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0;
    delimiter_ = named_delimiter(start_.rest_of_line(text_));
    if (delimiter_) start_.skip_line(text_);
    if (dialect.delimiter) delimiter_ = dialect.delimiter;
    skip_to_header_line();
  }

  CsvOpening sniff() {
    Reading best = best_reading(kSampleRows);
    // Lines of one value may all be the start of a long preamble.
    if (!best.is_wide && best.rows.size() == kSampleRows) best = best_reading(kLongSampleRows);
    if (!best.is_wide && !delimiter_ && best.syntax.delimiter != kNoMark && !best.table.doubt)
      best = read_with_any_quotes(kNoMark, kSampleRows);
    if (best.table.doubt && !best.breaks_from(best.top_line())) throw Malformed(*best.table.doubt);
    if (best.table.doubt) throw_first_break(best);

    CsvOpening opening{best.syntax, best.table, {}, start_.offset, skipped_};
    opening.top.line = start_.line;
    if (best.rows.empty()) return opening;
    for (const KeptRow& row : std::span(best.rows).first(best.table.top))
      opening.above.push_back({row.line, row.line, row.shown(), role_above()});
    opening.top = std::move(best.rows[best.table.top]);
    opening.offset = best.offsets[best.table.top];
    return opening;
  }

 private:
  std::string_view role_above() const {
    return dialect_.table.has_header ? "above the header" : "above the table";
  }

  void skip_to_header_line() {
    for (; start_.line < dialect_.table.header_line && start_.offset < text_.size();
         start_.skip_line(text_)) {
      const std::string_view line = start_.rest_of_line(text_);
      if (is_blank(line)) continue;
      if (skipped_.empty()) skipped_.push_back({start_.line, 0, in_quotes(line), role_above()});
      skipped_.back().last_line = start_.line;
    }
  }

  // The most frequent comes first, since a flawless reading spares the others.
  std::string candidate_delimiters() const {
    if (delimiter_) return {*delimiter_};
    const std::string_view text = text_.substr(start_.offset);
    std::string candidates;
    for (const char mark : kUsualDelimiters) {
      if (mark != dialect_.quote && mark != dialect_.escape &&
          text.find(mark) != std::string_view::npos)
        candidates += mark;
    }
    if (candidates.size() > 1) {
      const std::string_view line = start_.rest_of_line(text_);
      std::ranges::stable_sort(candidates, std::greater(),
                               [&](char mark) { return std::ranges::count(line, mark); });
    }
    if (candidates.empty()) candidates += kNoMark;
    return candidates;
  }

  Reading best_reading(std::size_t most_rows) const {
    std::vector<Reading> readings;
    for (const char delimiter : candidate_delimiters()) {
      readings.push_back(read_with_any_quotes(delimiter, most_rows));
      if (readings.back().is_flawless()) return std::move(readings.back());
    }
    Reading& best = *std::ranges::max_element(readings, {}, [&](const Reading& reading) {
      return std::pair(reading.rank(),
                       dialect_.has_decimal_commas && reading.syntax.delimiter != ',');
    });
    for (const Reading& other : readings) {
      if (&other == &best || other.rank() != best.rank() || !best.is_wide ||
          best.table.known_headers > 0 || dialect_.has_decimal_commas)
        continue;
      throw Malformed(
          fmt::format("the values may be separated by {} or by {}",
                      mark_name(best.syntax.delimiter), mark_name(other.syntax.delimiter)),
          "Set `delimiter`.", {best.top_line()});
    }
    return std::move(best);
  }

  // RFC 4180 is the rule. Other quoting is taken only where that fails and the other does not.
  Reading read_with_any_quotes(char delimiter, std::size_t most_rows) const {
    CsvSyntax syntax{delimiter, dialect_.quote.value_or('"'), dialect_.escape.value_or(kNoMark)};
    if (syntax.escape == syntax.quote) syntax.escape = kNoMark;
    Reading usual = read(syntax, most_rows);
    if (usual.rows.empty()) return usual;
    if (auto escaped = with_backslashes(usual, most_rows)) return std::move(*escaped);
    if (dialect_.quote) return usual;
    if (auto single = with_single_quotes(usual, most_rows)) return std::move(*single);
    if (auto unquoted = without_quotes(usual, most_rows)) return std::move(*unquoted);
    return usual;
  }

  std::optional<Reading> with_backslashes(const Reading& usual, std::size_t most_rows) const {
    CsvSyntax syntax = usual.syntax;
    if (dialect_.escape || usual.is_flawless() || !has_text({'\\', syntax.quote}))
      return std::nullopt;
    syntax.escape = '\\';
    Reading other = read(syntax, most_rows);
    if (!other.is_unbroken()) return std::nullopt;
    const bool has_same_top =
        other.top_line() == usual.top_line() && other.is_wide == usual.is_wide;
    const bool is_better = has_same_top ? !usual.is_unbroken() || other.misfits < usual.misfits
                                        : other.rank() > usual.rank();
    return is_better ? std::optional(std::move(other)) : std::nullopt;
  }

  // An apostrophe is common in values, so the top row must start with one.
  std::optional<Reading> with_single_quotes(const Reading& usual, std::size_t most_rows) const {
    CsvSyntax syntax = usual.syntax;
    if (!usual.rows[usual.table.top].cells[0].starts_with('\'') &&
        (usual.is_flawless() || !has_text({'\'', syntax.delimiter, '\''})))
      return std::nullopt;
    syntax.quote = '\'';
    Reading other = read(syntax, most_rows);
    const bool is_better = other.is_unbroken() && other.is_wide && other.rank() >= usual.rank() &&
                           text_[other.offsets[other.table.top]] == '\'';
    return is_better ? std::optional(std::move(other)) : std::nullopt;
  }

  // A sender that quotes any value does so on purpose, and one open quote may be a cut-off file.
  std::optional<Reading> without_quotes(const Reading& usual, std::size_t most_rows) const {
    if (usual.last_broken_line < 0 || usual.may_be_cut_off) return std::nullopt;
    CsvSyntax syntax = usual.syntax;
    syntax.quote = kNoMark;
    Reading other = read(syntax, most_rows);
    const auto has_quoted_value = [](const KeptRow& row) {
      return std::ranges::any_of(row.cells, is_in_quotes);
    };
    const bool is_better = other.is_unbroken() && usual.breaks_from(other.top_line()) &&
                           other.rank() >= usual.rank() &&
                           std::ranges::none_of(other.table_rows(), has_quoted_value);
    return is_better ? std::optional(std::move(other)) : std::nullopt;
  }

  bool has_text(const std::string& part) const {
    return text_.find(part) != std::string_view::npos;
  }

  Reading read(CsvSyntax syntax, std::size_t most_rows) const {
    Reading reading{syntax};
    reading.rows.reserve(kSampleRows);
    Cursor at = start_;
    for (std::size_t broken = 0; broken < kMostBrokenRows && !read_rows(at, most_rows, reading);)
      ++broken;
    if (!reading.rows.empty()) judge(reading);
    return reading;
  }

  // Returns false after a line whose quotes cannot be read. That may be a title, so it is kept as
  // one cell, and `at` is the line after it.
  bool read_rows(Cursor& at, std::size_t most_rows, Reading& reading) const {
    MemoryStream bytes(text_.substr(at.offset));
    CsvRecords records(bytes, reading.syntax, at.line);
    try {
      while (reading.rows.size() < most_rows && records.next()) {
        reading.rows.emplace_back(records.row());
        reading.offsets.push_back(at.offset + records.offset());
      }
      // The end of the sample may have cut the last row short.
      if (!is_whole_ && reading.rows.size() < most_rows && reading.rows.size() > 1) {
        reading.rows.pop_back();
        reading.offsets.pop_back();
      }
      return true;
    } catch (const OverLimit&) {
      return true;  // the reading proper refuses the row, if this syntax is the one
    } catch (const BrokenQuotes& broken) {
      if (broken.fault.ends_early && !is_whole_) return true;
      reading.may_be_cut_off |= broken.fault.ends_early;
    }
    at = {at.offset + records.offset(), records.row().line};
    const std::string line = as_utf8(at.rest_of_line(text_));
    const std::string_view cell = line;
    reading.rows.emplace_back(CellRow{{&cell, 1}, at.line, records.row().follows_gap});
    reading.offsets.push_back(at.offset);
    reading.last_broken_line = at.line;
    at.skip_line(text_);
    return false;
  }

  // Each row of the table scores a point, and another if its values are free of other delimiters.
  void judge(Reading& reading) const {
    reading.table = find_table(reading.rows, dialect_.table, known_);
    const KeptRow& top = reading.rows[reading.table.top];
    reading.is_wide = top.size() > 1;
    if (!dialect_.table.has_header) {
      const auto wide =
          std::ranges::count_if(reading.rows, [](const KeptRow& row) { return row.size() > 1; });
      reading.is_wide |= wide * 2 > std::ssize(reading.rows) || (wide > 0 && known_.size() > 1);
    }
    for (const KeptRow& row : reading.table_rows()) {
      const bool is_padded =
          dialect_.table.short_rows == ShortRows::pad && row.size() > 1 && row.size() < top.size();
      if (row.lines_up_with(top) || is_padded) {
        reading.score += count_stray_delimiters(row) > 0 ? 1 : 2;
      } else {
        ++reading.misfits;
      }
    }
    // A decimal comma splits rows evenly too, but leaves the true delimiters in the first of them.
    if (count_stray_delimiters(top) > top.size()) reading.score = 0;
  }

  // Broken quotes spoil the rows that the finder goes by, so they are the truer cause of its doubt.
  [[noreturn]] void throw_first_break(const Reading& reading) const {
    MemoryStream bytes(text_.substr(reading.offsets[reading.table.top]));
    CsvRecords records(bytes, reading.syntax, reading.top_line());
    while (records.next()) {
    }
    throw Malformed(*reading.table.doubt);
  }

  std::string_view text_;
  bool is_whole_;
  const CsvDialect& dialect_;
  const KnownHeaders& known_;
  Cursor start_;
  std::optional<char> delimiter_;
  std::vector<PassedOver> skipped_;
};

}  // namespace

CsvOpening sniff_csv(std::string_view sample, bool is_whole, const CsvDialect& dialect,
                     const KnownHeaders& known) {
  return Sniffer(sample, is_whole, dialect, known).sniff();
}

bool is_in_quotes(std::string_view cell) {
  cell = trim(cell);
  return cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
}

}  // namespace millrace
