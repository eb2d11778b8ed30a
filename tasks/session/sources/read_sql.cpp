#include <fmt/core.h>

#include "tasks/expression/cells.h"
#include "tasks/expression/powercenter_values.h"
#include "tasks/readers/csv/csv_names.h"
#include "tasks/readers/csv/format_1_names.h"
#include "tasks/readers/input/spooled_delivery.h"
#include "tasks/session/read_step.h"
#include "tasks/session/sources/one_table_source.h"
#include "tasks/settings/column_settings.h"
#include "tasks/settings/sql_setting.h"
#include "tasks/system/spool.h"
#include "tasks/targets/sink_pool.h"

namespace millrace {
namespace {

// A query's columns are named by their words alone, so that `count(*)` is count.
std::vector<std::string> query_column_names(const std::vector<std::string>& spelled) {
  std::vector<std::string> names;
  for (Format1Name& name : format_1_names(spelled)) names.push_back(std::move(name.given));
  return names;
}

struct QueryColumn {
  static constexpr std::string_view kTitle = "query_column";
  static constexpr std::string_view kShortForm = "type";
  void declare(Settings& settings) {
    settings.optional("required", required, "With `true`, a row without a value is an error.");
    declare_value_parser(parser, settings);
    declare_former_name(was, settings);
  }

  ValueParser parser;
  bool required = false;
  std::string was;
};
using QueryColumns = std::vector<Named<QueryColumn>>;

struct AnswerSettings {
  QueryColumns columns;
  bool by_position = false;
  const PowerCenterRules* powercenter = nullptr;
};

// An answer's first record has the names of its columns, and each further one some rows.
std::vector<std::string> names_in(SpooledRecords& records) {
  std::vector<std::string> names;
  for (const std::string_view name : split(*records.next(), '\0')) names.emplace_back(name);
  return names;
}

class AnswerReader final : public Reader {
 public:
  AnswerReader(const AnswerSettings& settings, const std::vector<ColumnSpec>& columns)
      : settings_(settings), declared_(settings.columns), columns_(columns) {}

  void read(Content& content, RowBuffer& rows) override {
    if (settings_.powercenter != nullptr)
      powercenter_.emplace(*settings_.powercenter, rows.adjustments);
    SpooledRecords records(content);
    names_ = names_in(records);
    place_columns(rows);
    std::uint32_t number = 0;
    while (auto record = records.next()) {
      answer_.clear();
      while (!record->empty()) {
        const auto size = unpack<std::size_t>(*record);
        answer_.unpack_row(record->substr(0, size));
        record->remove_prefix(size);
      }
      for (std::size_t row = 0; row < answer_.size(); ++row)
        add_row(row, {.id = rows.next_id(), .line = ++number}, rows);
    }
  }

 private:
  void place_columns(RowBuffer& rows) {
    places_.clear();
    if (settings_.by_position && names_.size() < columns_.size()) {
      throw BadData(fmt::format("the query gives {}, and the step declares {}",
                                counted(std::ssize(names_), "column"), columns_.size()),
                    "They go by position, so select one for each of `columns`.");
    }
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const std::string& wanted = columns_[column].name;
      int place = declared_.empty() || settings_.by_position ? static_cast<int>(column)
                                                             : find_header(names_, wanted);
      if (place == -1) place = find_header(query_column_names(names_), wanted);
      if (place == -2)
        throw BadData(fmt::format("the query gives {} more than once", in_quotes(wanted)),
                      "Rename one with AS.");
      if (place < 0)
        throw BadData(fmt::format("the query gives no column {}; {}", in_quotes(wanted),
                                  suggestion(wanted, names_)),
                      "Correct `columns`, or name it with AS.");
      places_.push_back(static_cast<std::size_t>(place));
    }
    for (std::size_t place = 0; place < names_.size(); ++place) {
      if (std::ranges::count(places_, place) == 0) rows.left_out("column " + names_[place]);
    }
  }

  // 0.1 + 0.2 stands for 0.3: a long run of zeros or nines before the last digit is a double's
  // noise.
  static std::string text_of(const Cell& cell, Kind kind) {
    if (cell.holds != Holds::real || kind != Kind::decimal) return cell_text(cell);
    const std::string rounded = fmt::format("{:.{}g}", cell.real, kExactDigits);
    const bool is_noise =
        std::ranges::count_if(rounded, is_digit) <= 12 && std::abs(cell.real) < 1e12;
    return is_noise ? rounded : cell_text(cell);
  }

  // Adds one cell, or else tells why not.
  std::optional<Fault> add_value(std::size_t column, const Cell& cell, RowBatch& batch) {
    const ValueParser& parser = declared_[column].value.parser;
    // A column that says how its text is spelled is read that way in any session.
    if (!powercenter_ || parser.format || parser.decimal_mark != '.' ||
        !parser.thousands_mark.empty()) {
      const std::string text = text_of(cell, parser.type.kind);
      if (parser.add(text, batch)) return std::nullopt;
      return Fault{parser.cause(text), parser.remedy(text)};
    }
    try {
      const expression::Value value = powercenter_->value_in(cell, Kind::any);
      expression::store(powercenter_->at_source(value, parser.type), columns_[column].type, batch);
      return std::nullopt;
    } catch (const Error& error) {
      return Fault{error.what()};
    }
  }

  void add_row(std::size_t row, const RowLinks& links, RowBuffer& rows) {
    RowBatch& batch = rows.start_row(0, links);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const Cell cell = answer_.cell(row, places_[column]);
      if (declared_.empty() || cell.is_null()) {
        batch.add(cell);
        continue;
      }
      const std::optional<Fault> fault = add_value(column, cell, batch);
      if (!fault) continue;
      rows.drop_row(batch);
      // The columns that the workflow leaves out stay out of the rejects too.
      const RowValues all(names_, answer_, row);
      std::vector<RawValue> values;
      for (const std::size_t place : places_) {
        RawValue& value = values.emplace_back(all.all()[place]);
        if (settings_.by_position) value.name = columns_[place].name;
      }
      return rows.reject(links,
                         {fmt::format("column {}: {}", columns_[column].name, fault->cause),
                          fault->remedy,
                          {links.line}},
                         values);
    }
    rows.finish_row(batch);
  }

  const AnswerSettings& settings_;
  std::optional<expression::PowerCenterValues> powercenter_;
  const QueryColumns& declared_;
  const std::vector<ColumnSpec>& columns_;
  std::vector<std::string> names_;
  std::vector<std::size_t> places_;  // by column
  RowBatch answer_;
};

class ReadSql final : public ReadStep {
 public:
  std::vector<TableSpec> tables(const OtherColumnNames& others) const override {
    TableSpec table{.name = name};
    for (const Named<QueryColumn>& column : answer_.columns) {
      table.columns.push_back(column_read_by(column.value.parser, column.name, column.value.was,
                                             column.value.required));
      table.columns.back().type = stream_type(column.value.parser.type, answer_.powercenter);
    }
    for (const std::string& other : others) table.columns.push_back({other, {Kind::any}});
    return {table};
  }

  std::unique_ptr<RowSource> source(Catalogue& /*catalogue*/,
                                    const KeptColumns& others) const override {
    return std::make_unique<OneTableSource>(
        tables(others.names)[0], [this](const std::vector<ColumnSpec>& columns) {
          return std::make_unique<AnswerReader>(answer_, columns);
        });
  }

  bool keeps_other_columns() const override { return answer_.columns.empty(); }
  KeptColumns other_columns(Content& content) const override {
    SpooledRecords records(content);
    std::vector<std::string> names = names_in(records);
    // As SELECT * from one of our tables has them.
    for (std::string& each : names) each.insert(0, each.starts_with('_') ? "source" : "");
    return {query_column_names(names)};
  }

  std::vector<std::string> own_files() const override {
    return database_ ? database_->files() : std::vector<std::string>();
  }
  bool is_query() const override { return true; }
  std::vector<std::string> variables() const override { return sql_.variables; }
  bool names_table(const std::string& table) const override { return sql_.names(table); }

  bool queries(const DatabaseSetting& into) const override {
    return !database_ || database_->name == into.name;
  }

  Answer ask(const TaskContext& context, const DatabaseSetting& into,
             Queryable* own) const override {
    const DatabaseSetting& location = database_ ? *database_ : into;
    const auto other = own != nullptr && queries(into)
                           ? nullptr
                           : context.sinks.open_for_queries(location, context.stop);
    auto delivery = std::make_shared<SpooledDelivery>(context.disk, Source{location.name}, name);
    std::string record;
    std::string packed;
    const auto add_rows = [&](const RowBatch& rows) {
      record.clear();
      for (std::size_t row = 0; row < rows.size(); ++row) {
        packed.clear();
        rows.pack_row(row, packed);
        pack(record, packed.size());
        record += packed;
      }
      delivery->add(record);
    };
    Queryable& database = other ? *other : *own;
    std::set<std::string> read = database.query(database.spell_sql(sql_), context.stop,
                                                {[&](const std::vector<std::string>& names) {
                                                   delivery->add(join(names, {"\0", 1}));
                                                 },
                                                 add_rows});
    if (!queries(into)) read.clear();
    return {std::move(delivery), std::move(read)};
  }

 private:
  void declare_own(Settings& settings) override {
    settings.required("sql", sql_, "One SELECT.");
    settings.optional("database", database_,
                      "A SQLite file, a `postgresql://` URL, or `odbc:` and a connection string. "
                      "Default: the session's.");
    answer_.powercenter = settings.powercenter();
    answer_.by_position = answer_.powercenter != nullptr;
    settings.optional("columns", answer_.columns,
                      "Each column's type, or its settings. Steps can use only these. Default: "
                      "all, as they are.");
    settings.optional("by_position", answer_.by_position,
                      "Whether `columns` are the query's in order, whatever it calls them. In a "
                      "PowerCenter session, that is the default.");
    settings.optional("scope", scope,
                      "For a lookup in a table that the session writes: whether it is read for "
                      "each file, or once for the run.");
    if (!settings.read_cleanly()) return;
    settings.attempt("name", [&] { check_name(name); });
    QueryColumns earlier;
    for (Named<QueryColumn>& column : answer_.columns) {
      ColumnType& type = column.value.parser.type;
      if (type.kind == Kind::decimal) type = stream_type(type, answer_.powercenter);
      settings.attempt(column.at, [&] { check_name(column.name, earlier); });
      earlier.push_back(column);
    }
  }

  SqlSetting sql_;
  std::optional<DatabaseSetting> database_;
  AnswerSettings answer_;
};

}  // namespace

std::unique_ptr<Step> make_read_sql_step() {
  return std::make_unique<ReadSql>();
}

}  // namespace millrace
