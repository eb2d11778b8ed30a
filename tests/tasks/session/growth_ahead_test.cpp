// Files that arrive together give just the tables that they would give one by one.
#include <gtest/gtest.h>

#include <algorithm>

#include "tasks/system/text.h"
#include "tests/support/site.h"
#include "tests/tasks/readers/random_documents.h"

namespace millrace::testing {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;  // in the order of their names

// The layout, its changes, and the rows with their files and in their order.
std::vector<std::string> stored_after(const Files& files, bool one_by_one) {
  const Site site;
  for (const auto& [name, text] : files) {
    site.write("staging/" + name, text);
    if (!one_by_one && name != files.back().first) continue;
    const CommandResult result = site.run(
        {"load", site.path("staging"), "--into", site.path("warehouse.db"), "--settle", "0s"});
    EXPECT_NE(result.exit_code, 1) << result.err;
  }
  std::vector<std::string> stored = site.query("SELECT * FROM _millrace_paths ORDER BY 1");
  const auto add = [&](const std::string& sql) {
    std::ranges::copy(site.query(sql), std::back_inserter(stored));
  };
  add("SELECT file, path, change FROM _millrace_changes ORDER BY rowid");
  for (const std::string& table :
       site.query("SELECT rows_table FROM _millrace_paths WHERE rows_table NOTNULL ORDER BY 1")) {
    add("SELECT name FROM pragma_table_info('" + table + "')");
    const auto columns = site.query("SELECT column_name FROM _millrace_paths WHERE table_name = '" +
                                    table + "' ORDER BY 1");
    add("SELECT _file, " + join(columns, ", ") + " FROM " + table + " ORDER BY _id");
  }
  return stored;
}

// Few words, so that titles, headers and values often meet each other again.
std::string random_line(Dice& dice, std::size_t width) {
  static const std::vector<std::string> kWords{"id",   "ID",  "name", "day", "amount", "net",
                                               "note", "tax", "city", "zip", "unit",   "kind"};
  std::vector<std::string> cells;
  while (cells.size() < width) cells.push_back(dice.pick(kWords));
  return join(cells, ",") + "\n";
}

std::string random_csv(Dice& dice) {
  const std::size_t width = 1 + dice.below(3);
  const bool is_usual = !dice.one_in(3);
  std::string text = dice.one_in(5) ? random_line(dice, 2) + "\n" : "";
  text += (is_usual ? "id,name,day," : "") + random_line(dice, width);
  for (int row = 0; row < 2; ++row) {
    text += is_usual ? "7,Ada,2026-01-02," : "";
    text += dice.one_in(6) ? random_line(dice, width)
                           : join(std::vector<std::string>(width, "5"), ",") + "\n";
  }
  return text;
}

TEST(GrowthAhead, GivesRandomCsvFilesTheTablesOfTheirOwnTurn) {
  for (unsigned seed = 0; seed < scaled(15) && !HasFailure(); ++seed) {
    Dice dice(seed);
    Files files;
    std::string shown = "seed " + std::to_string(seed);
    for (int number = 0; number < 6; ++number) {
      const auto& file =
          files.emplace_back("feed_" + std::to_string(number) + ".csv", random_csv(dice));
      shown += "\n" + file.first + ":\n" + file.second;
    }
    EXPECT_EQ(stored_after(files, false), stored_after(files, true)) << shown;
  }
}

// With the last file's headers known, the third file's title would pass for its header.
TEST(GrowthAhead, DoesNotLetLaterHeadersMoveAnEarlierFilesTable) {
  const Files files{{"1.csv", "id,name\n1,Ada\n"},
                    {"2.csv", "id,name,day\n2,Bo,2026-01-02\n"},
                    {"3.csv", "Sales,North\n\nid,name\n3,Cy\n"},
                    {"4.csv", "sales,north\n1,2\n"}};
  EXPECT_EQ(stored_after(files, false), stored_after(files, true));
}

}  // namespace
}  // namespace millrace::testing
