#include "tests/tasks/readers/random_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "tasks/system/text.h"

namespace millrace::testing {
namespace {

enum class Holds { id, date, amount, quantity, name, sentence, code };

struct RandomColumn {
  Holds holds;
  bool has_blanks = false;
  std::int64_t sum = 0;
};

class TableWriter {
 public:
  explicit TableWriter(Dice& dice) : dice_(dice) {}

  WrittenTable write() {
    choose_dialect();
    choose_columns();
    FinderSettings& settings = table_.settings.table;
    // One column cannot be told from the lines around it.
    const bool is_plain = columns_.size() == 1;
    if (dice_.one_in(8)) table_.text = kUtf8Mark;
    if (!is_plain && dice_.one_in(2)) write_preamble();
    settings.header_line = line_;
    settings.skip_rows = 0;
    // By rule, a table of only text has a header. One column needs one, or 1,5 could be two.
    settings.has_header =
        is_plain || !dice_.one_in(10) || std::ranges::none_of(columns_, [](const auto& each) {
          return each.holds <= Holds::quantity && !each.has_blanks;
        });
    if (settings.has_header) write_header();
    const std::size_t count = 2 + dice_.below(dice_.one_in(10) ? 150 : 12);
    for (std::size_t row = 0; row < count; ++row) write_data_row();
    // No one setting keeps a row that is named Total and leaves out a total.
    const bool has_total = !is_plain && !names_total_ && dice_.one_in(3) && write_total();
    settings.total_row = has_total ? TotalRow::skip : TotalRow::data;
    settings.second_table = SecondTable::data;
    settings.footer_rows = !is_plain && dice_.one_in(3) ? write_footer() : 0;
    if (dice_.one_in(6)) table_.text.resize(table_.text.size() - line_end_.size());
    return table_;
  }

 private:
  void choose_dialect() {
    delimiter_ = dice_.pick({",", ",", ";", "\t", "|"})[0];
    line_end_ = dice_.pick({"\n", "\n", "\r\n", "\r"});
    quotes_all_ = dice_.one_in(5);
    pads_ = dice_.one_in(4);
    has_decimal_commas_ = dice_.one_in(delimiter_ == ';' ? 2 : 8);
    has_thousands_ = dice_.one_in(3);
    date_style_ = dice_.below(3);
    names_total_ = dice_.one_in(50);
    CsvDialect& settings = table_.settings;
    settings.delimiter = delimiter_;
    settings.quote = delimiter_ == '\t' && dice_.one_in(2) ? kNoMark : '"';
    settings.escape = settings.quote == '"' && dice_.one_in(8) ? '\\' : kNoMark;
  }

  void choose_columns() {
    const std::size_t width = dice_.one_in(25) ? 1 : 2 + dice_.below(7);
    while (columns_.size() < width) {
      const bool is_first = columns_.empty();
      const auto holds = static_cast<Holds>(dice_.below(7));
      columns_.push_back({holds, !is_first && holds != Holds::id && dice_.one_in(6)});
    }
  }

  std::string amount(std::int64_t cents) const {
    std::string text =
        has_thousands_ ? grouped(std::abs(cents) / 100) : std::to_string(std::abs(cents) / 100);
    if (has_decimal_commas_) std::ranges::replace(text, ',', '.');
    return fmt::format("{}{}{}{:02}", cents < 0 ? "-" : "", text, has_decimal_commas_ ? ',' : '.',
                       std::abs(cents) % 100);
  }

  std::string date() {
    const std::size_t month = 1 + dice_.below(12);
    const std::size_t day = 1 + dice_.below(28);
    if (date_style_ == 0) return fmt::format("2026-{:02}-{:02}", month, day);
    return date_style_ == 1 ? fmt::format("{:02}.{:02}.2026", day, month)
                            : fmt::format("{}/{}/2026", month, day);
  }

  std::string sentence() {
    std::string text = dice_.pick({"Paid", "Rent for", "Müller", "see note", "返金"});
    for (std::size_t more = dice_.below(3); more > 0; --more) {
      text += dice_.pick({" and", " May", ", late", "; twice", " 24\"", " \"so\" on", " no. 7"});
      if (table_.settings.quote != kNoMark && dice_.one_in(40)) text += "\nnext line";
    }
    return text;
  }

  std::string value(RandomColumn& column) {
    if (column.has_blanks && dice_.one_in(3)) return "";
    std::int64_t number = 0;
    switch (column.holds) {
      case Holds::id:
        return std::to_string(table_.rows.size() + 1);
      case Holds::date:
        return date();
      case Holds::amount:
        number = static_cast<std::int64_t>(dice_.below(500'000)) - 100'000;
        column.sum += number;
        return amount(number);
      case Holds::quantity:
        number = static_cast<std::int64_t>(dice_.below(40));
        column.sum += number;
        return std::to_string(number);
      case Holds::name:
        return dice_.pick({"Ann", "Bob", "Lyon", "Zoë", "New York",
                           names_total_ ? "Total" : "Total Wine", "東京"});
      case Holds::sentence:
        return sentence();
      case Holds::code:
        break;
    }
    return fmt::format("INV-{}", dice_.below(9000));
  }

  void write_line(const std::string& text) {
    table_.text += text + line_end_;
    line_ += 1 + std::ranges::count(text, '\n');
  }

  std::string quoted(const std::string& cell) const {
    const bool needs_quotes = cell.find_first_of({delimiter_, '"', '\n'}) != std::string::npos;
    if (table_.settings.quote == kNoMark || !(quotes_all_ || needs_quotes)) return cell;
    std::string text = "\"";
    for (const char c : cell) {
      if (c == '"') text += table_.settings.escape == kNoMark ? '"' : '\\';
      text += c;
    }
    return text + "\"";
  }

  void write_cells(std::vector<std::string> cells) {
    if (pads_) cells.resize(std::max(cells.size(), columns_.size()));
    for (std::string& cell : cells) cell = quoted(cell);
    write_line(join(cells, std::string(1, delimiter_)));
  }

  void write_preamble() {
    const std::size_t style = dice_.below(3);
    if (style == 0) write_cells({dice_.pick({"Statement", "Sales by region", "Umsätze 2026"})});
    for (std::size_t count = style == 1 ? 1 + dice_.below(5) : 0; count > 0; --count)
      write_line(dice_.pick({"# -----", "# Traffic, by channel", "# exported 2026-01-08"}));
    for (std::size_t count = style == 2 ? 1 + dice_.below(6) : 0; count > 0; --count) {
      const std::string colon = columns_.size() == 2 || dice_.one_in(2) ? ":" : "";
      write_cells({dice_.pick({"Account", "Zeitraum", "Solde", "Owner"}) + colon,
                   dice_.pick({"DE89 3704 0044", date() + " - " + date(), "Giro", "A. Smith"})});
    }
    if (style == 2 || dice_.one_in(2)) write_cells({""});
  }

  void write_header() {
    const std::vector<std::string> names{"No",   "Datum",        "Amount", "Qty",
                                         "Name", "Booking text", "Réf"};
    for (const RandomColumn& column : columns_) {
      std::string name = names[static_cast<std::size_t>(column.holds)];
      if (std::ranges::count(table_.headers, name) > 0)
        name += static_cast<char>('A' + table_.headers.size());
      table_.headers.push_back(name);
    }
    write_cells(table_.headers);
  }

  void write_data_row() {
    std::vector<std::string> cells;
    for (RandomColumn& column : columns_) cells.push_back(value(column));
    if (!table_.rows.empty() && dice_.one_in(60)) write_cells({""});
    write_cells(cells);
    table_.rows.push_back(cells);
  }

  // A total has a label in its first cell, and the sums of the amounts.
  bool write_total() {
    std::vector<std::string> cells(columns_.size());
    for (std::size_t index = 1; index < cells.size(); ++index) {
      const RandomColumn& column = columns_[index];
      const auto addends = std::ranges::count_if(
          table_.rows, [&](const std::vector<std::string>& row) { return !row[index].empty(); });
      if (column.holds == Holds::amount && addends > 1) cells[index] = amount(column.sum);
    }
    if (std::ranges::all_of(cells, is_blank)) return false;
    for (std::size_t index = 1; index < cells.size(); ++index) {
      if (columns_[index].holds == Holds::quantity && dice_.one_in(2))
        cells[index] = std::to_string(columns_[index].sum);
    }
    cells[0] = dice_.pick({"Total", "Summe", "Итого", "合計", "Grand total 2026", "Yhteensä"});
    if (dice_.one_in(4)) write_cells({""});
    write_cells(cells);
    return true;
  }

  std::int64_t write_footer() {
    write_cells({""});
    const std::size_t count = 1 + dice_.below(3);
    for (std::size_t row = 0; row < count; ++row) {
      write_cells(
          {dice_.pick({"This is for information only, and is no advice to buy or to sell.",
                       "Downloaded: 01/08/2026", "(3 rows affected)", "*** Ende der Liste ***"})});
    }
    return static_cast<std::int64_t>(count);
  }

  Dice& dice_;
  WrittenTable table_;
  std::vector<RandomColumn> columns_;
  char delimiter_ = ',';
  std::string line_end_;
  bool quotes_all_ = false;
  bool pads_ = false;  // as a spreadsheet fills up every line
  bool has_decimal_commas_ = false;
  bool has_thousands_ = false;
  bool names_total_ = false;  // a name among the data is "Total"
  std::size_t date_style_ = 0;
  std::int64_t line_ = 1;
};

}  // namespace

WrittenTable random_table(Dice& dice) {
  return TableWriter(dice).write();
}

}  // namespace millrace::testing
