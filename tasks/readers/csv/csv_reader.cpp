#include "tasks/readers/csv/csv_reader.h"

#include <fmt/core.h>

#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/csv/format_1_names.h"
#include "tasks/readers/csv/kept_columns.h"
#include "tasks/readers/csv/plain_columns.h"
#include "tasks/readers/csv/table_document.h"
#include "tasks/readers/csv/trailer_check.h"

namespace millrace {
namespace {

KnownHeaders declared_headers(const CsvSettings& settings) {
  std::vector<std::string> wanted;
  for (const Named<CsvColumn>& column : settings.columns) {
    if (column.value.required || !settings.parser.csv.table.has_header)
      wanted.push_back(column.value.header.value_or(column.name));
  }
  return {KnownHeaders::Source::declared, std::move(wanted)};
}

// Which of a document's columns are the declared ones.
struct Placement {
  Placement(const CsvSettings& settings, const TableDocument& csv)
      : other_names(kept_column_choices(csv.headers())) {
    const bool has_header = settings.parser.csv.table.has_header;
    for (const Named<CsvColumn>& column : settings.columns) {
      const std::string wanted = column.value.header.value_or(column.name);
      const int place = has_header ? find_column(csv, wanted) : static_cast<int>(places.size());
      if (place == -2) {
        throw BadData(
            fmt::format("the header has {} more than once", in_quotes(wanted)),
            "Have the sender rename one, or set `header: false` and list the columns in order.",
            {csv.header_line()});
      }
      places.push_back(place);
      if (place >= 0) other_names[static_cast<std::size_t>(place)].clear();
    }
    if (has_header) place_by_words(settings, csv);
    std::vector<std::string> declared;
    for (const Named<CsvColumn>& column : settings.columns) {
      const std::string wanted = column.value.header.value_or(column.name);
      if (places[declared.size()] < 0 && column.value.required) {
        throw BadData(fmt::format("the header has no column {}; {}", in_quotes(wanted),
                                  suggestion(wanted, csv.headers())),
                      "Give the column the `header` that the file uses, or `required: false`. If "
                      "this line is not the header, set `header_line`.",
                      {csv.header_line()});
      }
      declared.push_back(column.name);
    }
    for (std::string& name : other_names) name = beside_declared(name, declared);
  }

  // As find_header(). A blank or repeated header is found by the name that it would be kept under,
  // such as column_4 or amount_2.
  int find_column(const TableDocument& csv, const std::string& wanted) const {
    const int place = find_header(csv.headers(), wanted);
    const auto kept = std::ranges::find(other_names, wanted, present_name);
    if (place != -1 || kept == other_names.end()) return place;
    return static_cast<int>(kept - other_names.begin());
  }

  // A column without a `header` has only a name, which cannot spell signs. So `invoice` stands for
  // "Invoice #", unless another header could be meant. Whether `amount` is "Amount (-)", only the
  // user knows.
  void place_by_words(const CsvSettings& settings, const TableDocument& csv) {
    if (settings.columns.empty() || std::ranges::all_of(other_names, &std::string::empty)) return;
    const std::vector<Format1Name> names = format_1_names(csv.headers());
    for (std::size_t place = 0; place < names.size(); ++place) {
      const std::string& header = csv.headers()[place];
      const std::string words = header_key(names[place].words);
      if (other_names[place].empty() || words == header_key(header)) continue;
      const auto column = std::ranges::find_if(settings.columns, [&](const Named<CsvColumn>& each) {
        return !each.value.header && header_key(each.name) == words;
      });
      if (column == settings.columns.end()) continue;
      int& taken = places[static_cast<std::size_t>(column - settings.columns.begin())];
      const bool could_be_meant = header_key(without_ornaments(header)) == words;
      if (taken >= 0 && !could_be_meant) continue;
      if (taken >= 0 || !could_be_meant) {
        throw BadData(fmt::format("the header {} differs from column {} only by a sign",
                                  in_quotes(header), column->name),
                      "Give the column the `header` that it stands for.", {csv.header_line()});
      }
      taken = static_cast<int>(place);
      other_names[place].clear();
    }
  }

  std::vector<int> places;               // by declared column; -1 if it is absent
  std::vector<std::string> other_names;  // by header; empty for a declared one
};

class CsvReader final : public Reader {
 public:
  CsvReader(const CsvSettings& settings, const std::vector<ColumnSpec>& columns,
            const std::vector<HeaderLine>& remembered)
      : settings_(settings),
        columns_(columns),
        remembered_(remembered),
        declared_(declared_headers(settings)),
        parser_(settings.parser),
        parsers_(columns.size()) {
    for (std::size_t i = 0; i < settings.columns.size(); ++i)
      parsers_[i] = settings.columns[i].value.parser;
    for (const ValueParser& parser : parsers_)
      plain_parsers_.push_back({.type = parser.type, .leading_zeros = parser.leading_zeros});
  }

  void read(Content& content, RowBuffer& rows) override {
    parser_.visit(content, &rows, [&](const Document& document) {
      parser_.read_tables(document, *settings_.parser.format, declared_, &rows,
                          [&](TableDocument& csv) { read_table(csv, rows); });
    });
  }

 private:
  void read_table(TableDocument& csv, RowBuffer& rows) {
    csv.placing_faults([&] { place_columns(csv, rows); });
    std::optional<TrailerCheck> trailer;
    if (settings_.expect) trailer.emplace(settings_, places_);
    const auto is_trailer = [&] { return trailer->take(cells_for_trailer(csv), csv.line()); };
    for (std::size_t width = csv.headers().size(); csv.next(); width = csv.headers().size()) {
      if (csv.headers().size() > width) place_late_columns(csv, rows);
      if (!trailer || !csv.placing_faults(is_trailer)) add_row(csv, rows);
      // The check of a trailer must see every row.
      if (!trailer) csv.add_plain_rows(plain_, rows);
    }
    if (trailer) csv.placing_faults([&] { trailer->finish(); });
    csv.report(rows);
  }

  // The check reads every number as text, so a sheet's own numbers need the feed's decimal mark.
  std::span<const std::string_view> cells_for_trailer(const TableDocument& csv) {
    if (!csv.has_types() || !settings_.parser.csv.has_decimal_commas) return csv.cells();
    respelled_.assign(csv.cells().begin(), csv.cells().end());
    for (std::size_t place = 0; place < respelled_.size(); ++place) {
      if (csv.type(place) == CellType::number) std::ranges::replace(respelled_[place], '.', ',');
    }
    respelled_cells_.assign(respelled_.begin(), respelled_.end());
    return respelled_cells_;
  }

  void place_late_columns(TableDocument& csv, RowBuffer& rows) {
    const std::string name = Placement(settings_, csv).other_names.back();
    if (settings_.others == OtherColumns::keep && !name.empty() &&
        find_kept_column(columns_, name) == columns_.size()) {
      throw BadData("this row is the first to have a value in the last column, which has no header",
                    "Have the sender name the column, or list the others under `columns`.",
                    {csv.line()});
    }
    place_columns(csv, rows);
  }

  void place_columns(TableDocument& csv, RowBuffer& rows) {
    Placement placement(settings_, csv);
    number_twins_as_before(remembered_, csv.headers(), {csv.header_line()}, placement.other_names);
    places_ = placement.places;
    places_.resize(columns_.size(), -1);
    plain_.columns.clear();
    for (const ValueParser& parser : parsers_)
      plain_.columns.push_back({.parser = parser, .nulls = settings_.nulls});
    for (const std::size_t column : settings_.key) plain_.columns[column].is_in_key = true;
    for (std::size_t column = 0; column < settings_.columns.size(); ++column) {
      const ColumnType& type = columns_[column].type;
      if (type.kind != Kind::text && places_[column] >= 0)
        csv.rely_on_type(static_cast<std::size_t>(places_[column]));
      const bool has_fraction = type.kind == Kind::decimal || type.kind == Kind::real;
      const bool is_unusual = type.precision > 0 ? type.scale < 3 : csv.suggests_decimal_commas();
      plain_.columns[column].doubts_point =
          has_fraction && is_unusual && !settings_.columns[column].value.has_said_mark;
    }
    for (std::size_t place = 0; place < placement.other_names.size(); ++place) {
      const std::string& name = placement.other_names[place];
      if (name.empty()) continue;
      if (settings_.others == OtherColumns::error) {
        throw BadData(fmt::format("the column {} is not declared", in_quotes(csv.headers()[place])),
                      "Add it to `columns`, or change `other_columns`.", {csv.header_line()});
      }
      if (settings_.others == OtherColumns::ignore) {
        rows.left_out("column " + (csv.headers()[place].empty() ? name : csv.headers()[place]));
        continue;
      }
      const std::size_t kept = find_kept_column(columns_, name);
      if (kept == columns_.size()) throw DeliveryChanged();  // since its header was looked at
      places_[kept] = static_cast<int>(place);
    }
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (places_[column] >= 0)
        plain_.columns[column].place = static_cast<std::size_t>(places_[column]);
    }
  }

  void add_row(const TableDocument& csv, RowBuffer& rows) const {
    if (!csv.fits() || csv.has_types() || !plain_.add_row(csv.cells(), csv.line(), rows))
      add_any_row(csv, rows);
  }

  [[gnu::noinline]] void add_any_row(const TableDocument& csv, RowBuffer& rows) const {
    const RowLinks links{.id = rows.next_id(), .line = static_cast<std::uint32_t>(csv.line())};
    if (!csv.fits()) return reject(csv, links, csv.misfit(), rows);
    RowBatch& batch = rows.start_row(0, links);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (!add_sheet_value(csv, column, batch) && !add_value(csv, column, links, batch, rows))
        return;
    }
    rows.finish_row(batch);
  }

  // The shortest way, for a sheet's own number or date. False leaves it to add_value().
  bool add_sheet_value(const TableDocument& csv, std::size_t column, RowBatch& batch) const {
    const PlainColumns::Column& plain = plain_.columns[column];
    return plain.place != PlainColumns::kNoCell && plain.nulls.empty() && !plain.is_in_key &&
           has_plain_value(csv.type(plain.place)) &&
           parser_for(column, csv.type(plain.place)).add(csv.cells()[plain.place], batch);
  }

  // Marks and formats are for text. But a number may be a date in a format such as YYYYMMDD.
  const ValueParser& parser_for(std::size_t column, CellType type) const {
    const bool is_spelled =
        type == CellType::text || (type == CellType::number && parsers_[column].format);
    return is_spelled ? parsers_[column] : plain_parsers_[column];
  }

  Fault refusal(std::size_t column, CellType type, std::string_view text) const {
    const ValueParser& parser = parser_for(column, type);
    const bool wants_time = parser.type.kind == Kind::date || parser.type.kind == Kind::timestamp;
    if (type == CellType::number && wants_time && !parser.format)
      return {in_quotes(text) + " is a number, and no date", "Format the cell as a date."};
    if (type == CellType::time && !wants_time && parser.type.kind != Kind::text) {
      return {in_quotes(text) + " is a date or a time, and no " + parser.type.name(),
              "Format the cell as a number, or give the column another type."};
    }
    return {parser.cause(text), parser.remedy(text)};
  }

  // Returns false if it has rejected the row. Inlined, it would slow the loop over plain values.
  [[gnu::noinline]] bool add_value(const TableDocument& csv, std::size_t column,
                                   const RowLinks& links, RowBatch& batch, RowBuffer& rows) const {
    const auto cells = csv.cells();
    const int place = places_[column];
    const std::string_view text =
        place >= 0 && place < std::ssize(cells) ? cells[static_cast<std::size_t>(place)] : "";
    const auto index = place >= 0 ? std::optional<std::size_t>(place) : std::nullopt;
    const CellType type = index ? csv.type(*index) : CellType::blank;
    const bool is_null =
        type == CellType::blank || std::ranges::count(settings_.nulls, trim(text)) > 0;
    const bool lacks_key = plain_.columns[column].is_in_key && (is_null || is_blank(text));
    const bool is_doubtful = type == CellType::text && plain_.columns[column].doubts_point &&
                             may_have_thousands_point(text);
    if (is_null) batch.add_null();
    if (!lacks_key && (is_null || (!is_doubtful && !is_flawed(type) &&
                                   parser_for(column, type).add(text, batch))))
      return true;
    rows.drop_row(batch);
    Fault fault{"it has no value, and is in the key",
                "Supply the value, or take the column out of `key`."};
    if (!lacks_key) fault = csv.flaw(*index).value_or(refusal(column, type, text));
    if (is_doubtful)
      fault = {in_quotes(text) + " may have a decimal point, or a point between thousands",
               "Set `decimal_mark`, and `thousands_mark` if there is one."};
    reject(csv, links,
           csv.placed({fmt::format("column {}: {}", columns_[column].name, fault.cause),
                       fault.remedy,
                       {csv.line()}},
                      index),
           rows);
    return false;
  }

  // The columns that the workflow leaves out may be private, so they stay out of the rejects too.
  void reject(const TableDocument& csv, const RowLinks& links, Fault fault, RowBuffer& rows) const {
    std::vector<std::string> headers = csv.headers();
    headers.resize(csv.cells().size());
    const std::vector<std::string> names = column_names(headers);
    std::vector<RawValue> values;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (std::ranges::count(places_, static_cast<int>(i)) > 0 ||
          (i >= csv.headers().size() && settings_.others == OtherColumns::keep))
        values.push_back({names[i], csv.cells()[i], !csv.fits()});
    }
    rows.reject(links, std::move(fault), values);
  }

  const CsvSettings& settings_;
  const std::vector<ColumnSpec>& columns_;
  const std::vector<HeaderLine>& remembered_;
  KnownHeaders declared_;
  DocumentParser parser_;
  // By column:
  std::vector<ValueParser> parsers_;
  std::vector<ValueParser> plain_parsers_;  // for a sheet's own numbers and dates
  std::vector<int> places_;                 // among the present document's cells
  PlainColumns plain_;
  std::vector<std::string> respelled_;
  std::vector<std::string_view> respelled_cells_;
};

}  // namespace

KeptColumns other_csv_columns(const CsvSettings& settings, Content& content) {
  KeptColumns kept;
  const auto add_names = [&](TableDocument& csv) {
    // Any row may be the first with a value below a blank header. But one such header is nearly
    // always a delimiter at the end of each line, and not worth reading the file twice.
    while (csv.unnamed_columns() > 1 && csv.next()) {
    }
    KeptColumns own{csv.placing_faults([&] { return Placement(settings, csv); }).other_names};
    std::erase(own.names, "");
    if (has_twins_or_lookalikes(csv.headers())) own.lines_with_twins = {csv.headers()};
    kept.add(own);
  };
  DocumentParser parser(settings.parser);
  parser.visit(content, nullptr, [&](const Document& document) {
    parser.read_tables(document, *settings.parser.format, declared_headers(settings), nullptr,
                       add_names);
  });
  return kept;
}

std::unique_ptr<Reader> make_csv_reader(const CsvSettings& settings,
                                        const std::vector<ColumnSpec>& columns,
                                        const std::vector<HeaderLine>& remembered) {
  return std::make_unique<CsvReader>(settings, columns, remembered);
}

}  // namespace millrace
