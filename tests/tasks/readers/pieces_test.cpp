// A long file that is read in pieces must give what its parser alone gives. Each test spells the
// same records in a second way, in which there is no place to cut.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tasks/readers/pieces/piece_stream.h"
#include "tasks/system/text.h"
#include "tests/support/site.h"
#include "tests/tasks/readers/random_documents.h"

namespace millrace::testing {
namespace {

using FileLines = std::vector<std::string>;

struct PieceFeed {
  std::string file;
  std::string steps;
  std::vector<std::string> queries;
};

// All that a user sees of one load: the exit code, the rows, the rejects, and the file's record.
FileLines load_with(const PieceFeed& feed, const std::string& content, int threads) {
  const Site site;
  site.write("staging/" + feed.file, content);
  site.write("wf.yaml",
             fmt::format("staging: {{path: staging}}\ntasks: [{{name: s, type: session, into: "
                         "warehouse.db, on_error: reject, threads: {}, steps: [{}]}}]",
                         threads, feed.steps));
  const CommandResult result = site.run({"run", site.path("wf.yaml")});
  FileLines seen{std::to_string(result.exit_code)};
  const std::string output = result.out + result.err;
  for (const std::string_view line : split(output, '\n')) {
    if (const std::size_t at = line.find("line "); at != std::string_view::npos)
      seen.emplace_back(line.substr(at));
  }
  if (site.query("SELECT 1 FROM sqlite_schema WHERE name = 'rejects'").empty()) return seen;
  std::ranges::move(site.query("SELECT line, reason FROM rejects"), std::back_inserter(seen));
  for (const std::string& query : feed.queries)
    std::ranges::move(site.query(query), std::back_inserter(seen));
  return seen;
}

// Returns what the parser alone gives.
FileLines expect_same_in_pieces(const PieceFeed& feed, const std::string& cuttable,
                                const std::string& whole) {
  FileLines wanted = load_with(feed, whole, 1);
  for (const int threads : {1, 3}) {
    const FileLines seen = load_with(feed, cuttable, threads);
    const auto [ours, theirs] = std::ranges::mismatch(seen, wanted);
    EXPECT_EQ(ours == seen.end() ? "the end" : *ours, theirs == wanted.end() ? "the end" : *theirs)
        << threads << " threads";
  }
  return wanted;
}

FileLines expect_same_by_line_end(const PieceFeed& feed, const FileLines& lines) {
  return expect_same_in_pieces(feed, join(lines, "\n") + "\n", join(lines, "\r") + "\r");
}

constexpr std::size_t kPieceTestRows = 24'000;

std::string as_amount(std::size_t cents) {
  return fmt::format("{}.{:02}", cents / 100, cents % 100);
}

// `oddity` may replace a line, given the sum of the amounts above it.
FileLines payment_lines(
    Dice& dice,
    const std::function<std::optional<std::string>(std::size_t row, std::size_t sum)>& oddity) {
  FileLines lines{"ref,amount,memo"};
  std::size_t sum = 0;
  for (std::size_t row = 1; row <= kPieceTestRows; ++row) {
    if (const auto odd = oddity(row, sum)) {
      lines.push_back(*odd);
      continue;
    }
    const std::size_t cents = 1 + dice.below(90'000);
    sum += cents;
    lines.push_back(fmt::format("R{},{},{}", row, as_amount(cents),
                                dice.pick({"rent for the hall", R"("a, ""b""")", "Käse", " x "})));
  }
  return lines;
}

const PieceFeed& typed_payments() {
  static const PieceFeed kFeed{
      "a.csv",
      "{name: t, type: read_csv, columns: {ref: text, amount: 'decimal(12,2)', memo: text}}",
      {"SELECT * FROM t"}};
  return kFeed;
}

TEST(Pieces, OfCsvGiveTheParsersRowsAndRejects) {
  for (unsigned seed = 0; seed < scaled(3); ++seed) {
    Dice dice(seed);
    const FileLines lines = payment_lines(
        dice, [&](std::size_t row, std::size_t /*sum*/) -> std::optional<std::string> {
          if (!dice.one_in(seed % 3 == 0 ? 200 : 6000)) return std::nullopt;
          return dice.pick(
              {"", fmt::format("R{},1.234,x", row), "R1,2", "R2,3.50,\"two\nlines\"", "R3,,"});
        });
    EXPECT_GT(expect_same_by_line_end(typed_payments(), lines).size(), kPieceTestRows * 9 / 10)
        << seed;
  }
}

TEST(Pieces, OfCsvAreNotFooledByACutInsideQuotes) {
  Dice dice(1);
  const FileLines lines = payment_lines(dice, [](std::size_t row, std::size_t /*sum*/) {
    return fmt::format("R{},{},\"see\nthe letter of\nMay\"", row, row % 97 + 1000);
  });
  EXPECT_EQ(expect_same_by_line_end(typed_payments(), lines).size(), kPieceTestRows + 1);
}

TEST(Pieces, OfCsvAreNotFooledByACutAfterAnEscapedLineEnd) {
  const PieceFeed feed{
      "a.csv", R"({name: t, type: read_csv, escape: '\', short_rows: pad})", {"SELECT * FROM t"}};
  for (const std::string line_end : {"\n", "\r\n"}) {
    FileLines lines{"id,note"};
    for (std::size_t row = 1; row <= kPieceTestRows; ++row)
      lines.push_back(fmt::format("{},Call\\{}12 Main Street\\, second floor", row, line_end));
    EXPECT_EQ(expect_same_by_line_end(feed, lines).size(), kPieceTestRows + 1);
    EXPECT_EQ(load_with(feed, join(lines, line_end), 2).size(), kPieceTestRows + 1);
  }
}

TEST(Pieces, OfCsvKeepTheSumsThatShowATotal) {
  const PieceFeed automatic{"a.csv", "{name: t, type: read_csv}", {"SELECT * FROM t"}};
  for (const std::size_t place : {kPieceTestRows / 2, kPieceTestRows}) {
    Dice dice(2);
    const FileLines lines = payment_lines(dice, [&](std::size_t row, std::size_t sum) {
      return row == place ? std::optional("Total," + as_amount(sum) + ",") : std::nullopt;
    });
    for (const PieceFeed& feed : {typed_payments(), automatic}) {
      const FileLines seen = expect_same_by_line_end(feed, lines);
      EXPECT_EQ(seen[0], "0");
      EXPECT_EQ(std::ranges::count_if(seen,
                                      [](const std::string& row) {
                                        return row.find("|a.csv|") != std::string::npos;
                                      }),
                kPieceTestRows - 1);
    }
  }
}

TEST(Pieces, OfCsvLeaveAFaultInItsLine) {
  for (const char* fault : {"R1,1,\"a\"b", "R1,1,\xFF"}) {
    Dice dice(3);
    const FileLines lines = payment_lines(dice, [&](std::size_t row, std::size_t /*sum*/) {
      return row == 20'000 ? std::optional<std::string>(fault) : std::nullopt;
    });
    EXPECT_THAT(expect_same_by_line_end(typed_payments(), lines),
                ::testing::Contains(::testing::StartsWith("line 20001")));
  }
}

TEST(Pieces, GiveTheSameIdsToRowsThatAStepMakes) {
  Dice dice(4);
  const std::string content = join(
      payment_lines(dice, [](std::size_t /*row*/, std::size_t /*sum*/) { return std::nullopt; }),
      "\n");
  PieceFeed feed = typed_payments();
  feed.steps += ", {name: u, type: union, from: [t, t]}";
  feed.queries = {"SELECT * FROM u"};
  const FileLines alone = load_with(feed, content, 1);
  EXPECT_EQ(alone.size(), 2 * kPieceTestRows + 1);
  EXPECT_TRUE(alone == load_with(feed, content, 4));
}

TEST(Pieces, OfJsonLinesGiveTheRowsOfOneList) {
  Dice dice(5);
  FileLines records;
  for (std::size_t row = 0; row < kPieceTestRows / 2; ++row) {
    const std::string quantity = dice.one_in(5000) ? "\"many\"" : std::to_string(dice.below(9));
    records.push_back(
        fmt::format(R"({{"id": {},{}"note": "é", "lines": [{{"n": {}}}, {{"n": 2}}]}})", row,
                    dice.one_in(3000) ? "\n" : " ", quantity));
  }
  const std::vector<std::string> queries{"SELECT * FROM t", "SELECT * FROM lines"};
  for (const char* settings : {"root: t",
                               "tables: {t: {rows: /, columns: {id: id}}, lines: {rows: /lines, "
                               "parent: t, columns: {n: {path: n, type: integer}}}}"}) {
    const PieceFeed feed{"a.json", fmt::format("{{name: r, type: read_json, {}}}", settings),
                         queries};
    EXPECT_GT(expect_same_in_pieces(feed, join(records, "\n") + std::string(70'000, '\n'),
                                    "[" + join(records, ",\n") + "]")
                  .size(),
              records.size() * 3 - 9);
  }
}

TEST(Pieces, OfFixedWidthGiveTheParsersRowsAndDoubts) {
  const PieceFeed feed{
      "a.txt",
      "{name: t, type: read_fixed, columns: {id: {start: 1, width: 6, type: integer}, "
      "amount: {start: 7, width: 24, type: 'decimal(9,2)'}}}",
      {"SELECT * FROM t"}};
  // Only a decimal mark, somewhere in the file, shows that the decimals are not implied.
  for (const bool has_mark : {true, false}) {
    FileLines lines;
    for (std::size_t row = 1; row <= kPieceTestRows; ++row) {
      const char* amount = row < 6000                ? ""
                           : row == 9000 && has_mark ? "1.5"
                           : row == 15'000           ? "x"
                                                     : "15";
      lines.push_back(fmt::format("{:06}{:>24}", row, amount));
    }
    const FileLines seen = expect_same_by_line_end(feed, lines);
    EXPECT_THAT(seen,
                ::testing::Contains(::testing::StartsWith(has_mark ? "15000|" : "line 6000")));
  }
}

// Gives lines of "x", and then fails.
class BreakingLines final : public ByteStream {
 public:
  std::size_t read(std::span<char> buffer) override {
    if (left_ == 0) throw Error("broken");
    buffer[0] = --left_ % 2 == 0 ? '\n' : 'x';
    return 1;
  }

 private:
  std::size_t left_ = 200'000;
};

class UnusedRows final : public RowBuffer {
  void begin_member(const std::string& /*name*/) override {}
  void rewind() override {}
  void left_out(std::string /*what*/) override {}
  void flush() override {}
};

TEST(Pieces, GiveBackEveryByteBeforeAFaultOfTheStream) {
  class Refusing final : public PieceReader {
    std::optional<std::int64_t> read(std::string_view /*piece*/, RowBuffer& /*rows*/) override {
      return std::nullopt;
    }
  };
  BreakingLines bytes;
  PieceStream pieces(bytes);
  UnusedRows rows;
  rows.threads = 2;
  EXPECT_EQ(pieces.hand_over("first\n", 7, {[] { return std::make_unique<Refusing>(); }}, rows), 7);
  std::string text(200'006, ' ');
  ASSERT_EQ(pieces.fill(text), text.size());
  EXPECT_TRUE(text.starts_with("first\nx\nx\n"));
  EXPECT_EQ(std::ranges::count(text, 'x'), 100'000);
  EXPECT_THROW(pieces.read(text), Error);
}

}  // namespace
}  // namespace millrace::testing
