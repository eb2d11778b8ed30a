#include <fmt/core.h>

#include "tasks/settings/column_settings.h"
#include "tasks/system/file_formats.h"
#include "tasks/system/paths.h"
#include "tasks/transforms/engine/operator.h"
#include "tasks/transforms/engine/step.h"
#include "tasks/transforms/pending_files.h"

namespace millrace {
namespace {

enum class IfExists { number, replace };
std::vector<std::string> names_of(IfExists /*tag*/) {
  return {"number", "replace"};
}

struct WriteCsvSettings {
  PathSetting file;
  std::vector<PlacedText> fields;
  char delimiter = ',';
  char decimal_mark = '.';
  bool header = true;
  bool byte_order_mark = false;
  bool guards_formulas = true;
  std::optional<IfExists> if_exists;
};

// A spreadsheet reads a signed number as a number, and runs anything else that starts so.
bool would_run_as_formula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  text = trim(text);
  if (text.empty() || std::string_view("=+-@").find(text[0]) == std::string_view::npos)
    return false;
  return text[0] == '=' || text[0] == '@' ||
         text.find_first_not_of("0123456789.,", 1) != std::string_view::npos;
}

void check_csv_name(const std::string& path) {
  const std::optional<std::string_view> format = format_named_by(path);
  if (!format || *format == kDelimitedFormat) return;
  throw Error(
      fmt::format("{} would be taken for {}, but this step writes plain CSV; end the name in .csv",
                  in_quotes(file_name_of(path)), *format));
}

char delimiter_named_by(const std::string& path) {
  if (ends_with_ignoring_case(path, ".tsv")) return '\t';
  return ends_with_ignoring_case(path, ".psv") ? '|' : ',';
}

class CsvWriting final : public Operator {
 public:
  CsvWriting(StepSite& site, const WriteCsvSettings& settings)
      : Operator(site), settings_(settings), fields_(site.input(0).indexes_of(settings.fields)) {
    traits.written = site.input(0).origins_of(fields_);
  }

  void begin() override {
    file_.reset();
    text_ = settings_.byte_order_mark ? kUtf8Mark : "";
    if (!settings_.header) return;
    for (const std::size_t& field : fields_) {
      add_text(site_.input(0).fields[field].name);
      end_value(field);
    }
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    const std::vector<Field>& columns = site_.input(0).fields;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (const std::size_t& field : fields_) {
        add_value(rows.cell(row, field), columns[field].read_type());
        end_value(field);
      }
    }
    site_.count.out += static_cast<std::int64_t>(rows.size());
    if (text_.size() >= 1U << 18U) write_text();
  }

  void finish() override {
    write_text();
    file_->complete(site_.session().sink->ledger());
    file_.reset();
  }

 private:
  void add_value(const Cell& cell, const ColumnType& type) {
    if (cell.is_null()) return void(text_ += fields_.size() == 1 ? "\"\"" : "");
    const std::string_view spelled = spell(cell, room_);
    if (cell.is_stored_as_text() && type.kind != Kind::decimal) return add_text(spelled);
    std::string number(spelled);
    // A wide decimal is spelled with its column's zeros already.
    if (cell.holds == Holds::decimal && !cell.decimal.is_wide() && type.scale > cell.decimal.scale)
      number.append(cell.decimal.scale == 0 ? "." : "")
          .append(static_cast<std::size_t>(type.scale - cell.decimal.scale), '0');
    std::ranges::replace(number, '.', settings_.decimal_mark);
    add_quoted_if_needed("", number);
  }

  void add_text(std::string_view text) {
    add_quoted_if_needed(settings_.guards_formulas && would_run_as_formula(text) ? "'" : "", text);
  }

  // Any of the usual delimiters is quoted, since a spreadsheet may split at another than ours.
  void add_quoted_if_needed(std::string_view prefix, std::string_view text) {
    const bool is_figure = text.find_first_not_of("-0123456789,") == std::string_view::npos;
    const bool plain = !text.empty() && text.find(settings_.delimiter) == std::string_view::npos &&
                       (is_figure || text.find_first_of("\",;\t\r\n") == std::string_view::npos);
    if (plain) return void(text_.append(prefix).append(text));
    text_.append("\"").append(prefix);
    for (const char c : text) text_.append(c == '"' ? 2 : 1, c);
    text_ += '"';
  }

  void end_value(const std::size_t& field) {
    text_ += &field == &fields_.back() ? std::string_view("\r\n")
                                       : std::string_view(&settings_.delimiter, 1);
  }

  void write_text() {
    if (!file_) {
      const SessionState& session = site_.session();
      const bool replaces =
          settings_.if_exists.value_or(session.rereads ? IfExists::replace : IfExists::number) ==
          IfExists::replace;
      file_.emplace(session.context->disk, session.database, path(), replaces);
    }
    file_->append(text_);
    text_.clear();
  }

  std::string path() const {
    std::string path = settings_.file.path;
    const std::size_t star = path.find('*', parent_of(path).size());
    if (star == std::string::npos) return path;
    std::string input = site_.file_of(site_.new_links());
    std::ranges::replace(input, '/', '_');
    return path.replace(star, 1, stem_of(input));
  }

  const WriteCsvSettings& settings_;
  std::vector<std::size_t> fields_;
  std::optional<PendingFile> file_;
  std::string room_;
  std::string text_;
};

class WriteCsv final : public Transform {
 public:
  std::vector<std::string> own_files() const override { return {settings_.file.path}; }
  void outline(OperatorTraits& traits) const override {
    traits = {
        .state = "writes a file", .holds_rows = true, .is_serial = true, .writes_files = true};
  }
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<CsvWriting>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    std::optional<std::string> delimiter;
    std::string mark = ".";
    declare_from(settings);
    settings.required(
        "file", settings_.file,
        "The file to write. A `*` in its name stands for the input file's, without the extension.");
    settings.optional("fields", settings_.fields, "The fields to write. Default: all.");
    settings.optional("delimiter", delimiter,
                      "One character, or `tab`. Default: a comma; a tab in a `.tsv` file, and a "
                      "bar in a `.psv` file.");
    settings.optional("decimal_mark", mark, "The point or comma in numbers.");
    settings.optional("header", settings_.header, "Whether the first row names the fields.");
    settings.optional("byte_order_mark", settings_.byte_order_mark,
                      "Starts the file with the mark that tells Excel it is UTF-8.");
    settings.optional("guard_formulas", settings_.guards_formulas,
                      "Puts ' before text that a spreadsheet would run.");
    settings.optional("if_exists", settings_.if_exists,
                      "`number` writes a~2.csv beside a.csv. Default: that, unless every run reads "
                      "the same `file` or query.");
    declare_scope(settings);
    if (!settings.read_cleanly()) return;
    settings.attempt("file", [&] { check_csv_name(settings_.file.path); });
    settings.attempt("delimiter", [&] {
      settings_.delimiter =
          delimiter ? delimiter_from(*delimiter) : delimiter_named_by(settings_.file.path);
    });
    settings.attempt("decimal_mark", [&] { settings_.decimal_mark = decimal_mark_from(mark); });
    if (scope == StateScope::run &&
        file_name_of(settings_.file.path).find('*') != std::string_view::npos) {
      settings.reject("file",
                      "with `scope: run` there is no one input file for the * to stand for");
    }
    if (scope == StateScope::file && settings_.if_exists == IfExists::replace &&
        file_name_of(settings_.file.path).find('*') == std::string_view::npos) {
      settings.reject("if_exists",
                      "each input file would replace the rows of the one before; put * in the "
                      "name, or use `scope: run`");
    }
  }

  WriteCsvSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_write_csv_step() {
  return std::make_unique<WriteCsv>();
}

}  // namespace millrace
