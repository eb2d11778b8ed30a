// CSV files as people save them give the same rows, or a message that names the cause.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tasks/readers/csv/csv_records.h"
#include "tasks/system/text.h"
#include "tests/support/site.h"

namespace millrace::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kDeclaredColumns = "columns: {id: text, name: text, amount: text}";

// The rows, or the error.
std::string csv_result(const std::string& content, const std::string& settings,
                       const std::string& columns = "id, name, amount") {
  const Site site;
  site.write("in.csv", content);
  site.write("wf.yaml", fmt::format("tasks: [{{name: s, type: session, into: warehouse.db, steps: "
                                    "[{{name: t, type: read_csv, file: in.csv, {}}}]}}]",
                                    settings));
  const CommandResult result = site.run({"run", site.path("wf.yaml")});
  return result.exit_code == 0 ? join(site.query("SELECT " + columns + " FROM t"), " / ")
                               : result.err;
}

TEST(Csv, ReadsOrdinaryVariantsAlike) {
  using namespace std::string_literals;
  for (
      const std::string& content : {
          "id,name,amount\n01,Zoë,5\n02,B,6\n"s,
          "id,name,amount\r\n01,Zoë,5\r\n02,B,6"s,
          "id,name,amount\r01,Zoë,5\r02,B,6\r"s,
          "\xEF\xBB\xBFid;name;amount\n01;Zoë;5\n02;B;6\n"s,
          "id\tname\tamount\n01\tZoë\t5\n02\tB\t6\n"s,
          "sep=|\nid|name|amount\n01|Zoë|5\n02|B|6\n"s,
          "\"id\",\"name\",\"amount\"\n\"01\", \"Zoë\" ,\"5\"\n\"02\",\"B\",\"6\"\n"s,
          " ID , Name,AMOUNT \n01,Zoë,5\n02,B,6\n"s,
          "id, name, amount\n01, Zoë, 5\n02, B, 6\n"s,
          "amount,id,name\n5,01,Zoë\n6,02,B\n"s,
          "\n\nid,name,amount\n\n01,Zoë,5\n,,\n  \n02,B,6\n,,\n\n"s,
          "Payments\nid,name,amount\n01,Zoë,5\n02,B,6\n"s,
          "Payments; March 2026,,\n,,\nid,name,amount\n01,Zoë,5\n02,B,6\n"s,
          "Payments, March\n\nid;name;amount\n01;Zoë;5\n02;B;6\n"s,
          "id,name,amount,,\n01,Zoë,5,,\n02,B,6\n"s,
          "id,name,amount\n01,Zoë,5,\n02,B,6,\n"s,
          "id,name,amount\n01,Zoë,5\nid,name,amount\n02,B,6\n"s,
          "\xFF\xFEi\0d\0,\0n\0a\0m\0e\0,\0a\0m\0o\0u\0n\0t\0\n\0000\0001\0,\0Z\0o\0\xEB\0,\0005\0\n\0000\0002\0,\0B\0,\0006\0"s,
      }) {
    for (const char* settings : {"", kDeclaredColumns}) {
      EXPECT_EQ(csv_result(content, settings), "01|Zoë|5 / 02|B|6") << content << settings;
    }
  }
}

TEST(Csv, ReadsWhatItsSettingsDescribe) {
  const std::string declared = std::string(kDeclaredColumns) + ", ";
  EXPECT_EQ(csv_result("id,name,amount\n1,Zo\xEB,\x80\n", "encoding: windows-1252"), "1|Zoë|€");
  EXPECT_EQ(csv_result("1;A;5\n2;B;6\n", declared + "header: false"), "1|A|5 / 2|B|6");
  EXPECT_EQ(csv_result("Account;1\nid;name;amount\n1;A;1,5\n", declared), "1|A|1,5");
  EXPECT_EQ(csv_result("a,b,c\nid,name,amount\n1,A\n", "header_line: 2, short_rows: pad"), "1|A|");
  EXPECT_EQ(csv_result("id,name,amount\n1,N/A,\n", "nulls: [N/A, '']"), "1|NULL|NULL");
  EXPECT_EQ(csv_result("Nr.,name\n1,A\n",
                       "columns: {id: {header: nr}, name: text, amount: {required: false}}"),
            "1|A|NULL");
  EXPECT_EQ(csv_result("id\n1,5\n2\n", "decimal_mark: ',', columns: {id: decimal}", "id"),
            "1.5 / 2.0");
  EXPECT_EQ(csv_result("id,name,amount\nTotal,,5\n", "total_row: data"), "Total||5");
  EXPECT_EQ(csv_result("id,id,\n1,2,\n", "", "id_1, id_2"), "1|2");
}

TEST(Csv, NamesTheCauseWhereItWouldHaveToGuess) {
  const auto refusal = [](const std::string& content, const std::string& settings = "") {
    return csv_result(content, settings, "*");
  };
  EXPECT_THAT(refusal("a,b;c\nx,y;z\n"), HasSubstr("separated by ',' or by ';'. Set `delimiter`"));
  EXPECT_THAT(refusal("1,A,5\n2,B,6\n"), HasSubstr("line 1: this line should be the header"));
  EXPECT_THAT(refusal("name\nSmith, J\nDoe, K\n"), HasSubstr("may be a title, or the header"));
  EXPECT_THAT(refusal("a,b\n1,2\n1,2,5\n3,4\n"),
              HasSubstr("line 3: the row that starts with '1' has 3"));
  EXPECT_THAT(refusal("a,b,c\n1,2,\n1,2,5,\n3,4,\n"),
              HasSubstr("line 3: the row that starts with '1' has 4"));
  EXPECT_THAT(refusal("a,b,c\n1,2,3\n4,5"), HasSubstr("may be cut off"));
  EXPECT_THAT(refusal("a,b\n1,\"x\ny\"\n2,\"open\n"),
              HasSubstr("line 4: a quoted value is never closed"));
  EXPECT_THAT(refusal("a,b\n1,\"x\"y\n2,\"z\"\n"),
              HasSubstr("line 2: text follows the closing quote"));
  EXPECT_THAT(refusal("a,b\n1,Zo\xEB\n"),
              HasSubstr("line 2: 'Zo\\xEB' is not valid UTF-8. Set `encoding`"));
  EXPECT_THAT(refusal("7,70\nid,a\n1,10\n", "columns: {id: text, a: text}"),
              HasSubstr("line 1: this row looks like data"));
  EXPECT_THAT(refusal("a;b\n12.500;2\n", "columns: {a: 'decimal(9,2)'}"),
              HasSubstr("or a point between thousands"));
  EXPECT_THAT(refusal("Net (€)\n1\n", "columns: {a: {header: Net ($)}}"),
              HasSubstr("no column 'Net ($)'"));
  EXPECT_THAT(refusal("a,b,c\nx,y,5\nTotal,,5\n"), HasSubstr("line 3: 'Total | 5' may be a total"));
  EXPECT_THAT(refusal(""), HasSubstr("the file is empty"));
  EXPECT_THAT(refusal("id,nme,amount\n", kDeclaredColumns),
              HasSubstr("no column 'name'; did you mean 'nme'"));
  EXPECT_THAT(refusal("a,A\n1,2\n", "columns: {a: text}"), HasSubstr("'a' more than once"));
  EXPECT_THAT(refusal("a;b\n1,5;2\n", "columns: {a: decimal}"), HasSubstr("`decimal_mark: \",\"`"));
  EXPECT_THAT(
      refusal("a;b\n1.23,5;2\n", "decimal_mark: ',', thousands_mark: ., columns: {a: decimal}"),
      HasSubstr("'1.23,5' is not a decimal"));
  EXPECT_THAT(refusal("a\n01/02/2026\n", "columns: {a: date}"), HasSubstr("`format`"));
}

// Long enough for records to straddle the ends of the reader's buffer.
TEST(Csv, GivesBackAnyValuesThatWereWritten) {
  std::mt19937 random(1);
  const std::vector<std::string> pieces{"a", "é", "\"", ",", "\n", "\r\n", " ", "\r", "0123456789"};
  std::vector<std::vector<std::string>> written(40'000, {"x"});
  std::string text;
  for (std::vector<std::string>& record : written) {
    text += "x";
    while (random() % 4 != 0) {
      std::string& value = record.emplace_back();
      while (random() % 3 != 0) value += pieces[random() % pieces.size()];
      const bool quoted = value.find_first_of("\",\r\n") != std::string::npos || random() % 2 == 0;
      text += quoted ? ",\"" : ",";
      for (const char c : value) text.append(c == '"' ? 2 : 1, c);
      text += quoted ? "\"" : "";
    }
    text += random() % 2 == 0 ? "\r\n" : "\n";
  }
  MemoryStream bytes(text);
  CsvRecords records(bytes, {}, 1);
  for (const std::vector<std::string>& record : written) {
    ASSERT_TRUE(records.next());
    ASSERT_TRUE(std::ranges::equal(records.row().cells, record)) << records.row().line;
  }
  EXPECT_FALSE(records.next());
}

}  // namespace
}  // namespace millrace::testing
