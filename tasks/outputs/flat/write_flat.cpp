#include <fmt/core.h>

#include <utility>

#include "tasks/outputs/flat/flat_encoder.h"
#include "tasks/outputs/flat/flat_target_settings.h"
#include "tasks/outputs/value_format.h"
#include "tasks/outputs/write_file.h"
#include "tasks/readers/fixed/overpunch.h"
#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/row_actions.h"
#include "tasks/transforms/target_columns.h"

namespace millrace {
namespace {

using expression::Type;
using expression::Value;

class FlatWriting final : public FileWriting {
 public:
  FlatWriting(StepSite& site, const WriteFile& step, const FlatTargetSettings& settings)
      : FileWriting(site, step),
        settings_(settings),
        format_(settings.format),
        values_(*format_.rules, site.count.adjustments),
        encoder_(format_.page, site.count.adjustments) {
    const Stream& input = site.input(0);
    std::vector<std::size_t> sources;
    for (const auto& [name, column, at] : settings.columns) {
      TargetField& field = fields_.emplace_back(TargetField{name, column, column.type});
      // Such a text is cut to its bytes anyway, and must be counted once.
      if (format_.is_fixed && column.type.kind == Kind::text &&
          std::cmp_less_equal(column.width, column.type.precision))
        field.type.precision = 0;
      if (!column.is_connected) continue;
      field.source =
          sources.emplace_back(field_for_column(input, {name, at}, column.from, column.type));
      field.kind = input.fields[*field.source].read_type().kind;
      if (column.is_time())
        field.format.emplace(*column.spelling.date_format, DateFormat::Use::to_char);
    }
    traits.written = input.origins_of(sources);
  }

 private:
  struct TargetField {
    const std::string& name;
    const FlatTargetColumn& column;
    ColumnType type;  // that its values are converted to
    std::optional<std::size_t> source;
    Kind kind = Kind::any;  // of the source
    std::optional<DateFormat> format;
  };

  void begin_file() override {
    if (!settings_.has_header) return;
    line_.clear();
    for (const TargetField& field : fields_) {
      separate(field);
      text_ = (&field == fields_.data() ? "#" : "") + field.name;
      if (format_.is_fixed) {
        add_at_left(text_, field);
      } else {
        encoder_.append(text_, line_);
      }
    }
    write_line();
  }

  void add_rows(std::size_t /*input*/, const RowBatch& rows) override {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (attempt_row(site_, site_.input(0), rows, row, [&] { make_line(rows, row); }))
        write_line();
    }
  }

  EncodedLineEnd line_end() override {
    const std::string& characters = settings_.line_end;
    if (characters.empty()) return {};
    EncodedLineEnd end;
    encoder_.append(characters, end.bytes);
    encoder_.append(characters.substr(characters.size() - 1), end.last_character);
    return end;
  }

  void write_line() {
    encoder_.append(settings_.line_end, line_);
    write(line_);
  }

  void separate(const TargetField& field) {
    if (!format_.is_fixed && &field != fields_.data())
      encoder_.append(format_.delimiters[0], line_);
  }

  void make_line(const RowBatch& rows, std::size_t row) {
    if (rows.links(row).action == RowAction::reject) throw Error(std::string(kMarkedForRejection));
    line_.clear();
    for (const TargetField& field : fields_) {
      separate(field);
      try {
        const Value given =
            field.source ? values_.value_in(rows.cell(row, *field.source), field.kind) : Value();
        const Value value = values_.at_target(given, field.type);
        if (format_.is_fixed) {
          add_fixed(value, field);
        } else {
          add_delimited(value, field);
        }
      } catch (const Error& error) {
        throw Error(fmt::format("column {}: {}", field.name, error.what()));
      }
    }
  }

  // Leaves a number in `text_`, in plain notation and with all decimals of its column.
  void spell_plainly(const Value& number, const ColumnType& type) {
    text_.clear();
    values_.append_text(number, text_);
    if (type.kind != Kind::decimal || type.scale <= 0) return;
    if (text_.find('.') == std::string::npos) text_ += '.';
    text_.resize(text_.find('.') + 1 + static_cast<std::size_t>(type.scale), '0');
  }

  // For a date or a number.
  std::string_view spell(const Value& value, const TargetField& field) {
    if (field.format) {
      text_.clear();
      value.as_date().append(*field.format, text_);
    } else {
      const FlatSpelling& spelling = field.column.spelling;
      spell_plainly(value, field.column.type);
      put_marks(text_, spelling.decimal_mark.value_or('.'), spelling.thousands_mark.value_or(""));
    }
    return text_;
  }

  void add_delimited(const Value& value, const TargetField& field) {
    if (value.is_null()) return;
    if (value.type() != Type::text) {
      encoder_.append(spell(value, field), line_);
      return;
    }
    const std::string_view text = value.as_text();
    const std::string_view quote(format_.quote ? &*format_.quote : "", format_.quote ? 1 : 0);
    // Nothing is escaped, so such a value would not be read back as it is.
    if (has_line_break(text) || text.find(quote.empty() ? std::string_view(format_.delimiters[0])
                                                        : quote) != std::string_view::npos)
      ++site_.count.adjustments.lenient;
    for (const std::string_view piece : {quote, text, quote}) encoder_.append(piece, line_);
  }

  static bool has_line_break(std::string_view text) {
    return std::ranges::any_of(text, [](char c) { return c == '\n' || c == '\r'; });
  }

  void add_fixed(const Value& value, const TargetField& field) {
    const std::size_t width = field.column.width;
    if (field.column.usage == FlatUsage::zoned) return add_zoned(value, field);
    if (value.is_null()) {
      const std::size_t marks = format_.repeats_null ? width : 1;
      line_.append(marks, format_.null_byte).append(width - marks, format_.page.space());
    } else if (value.type() == Type::text) {
      if (has_line_break(value.as_text())) ++site_.count.adjustments.lenient;
      if (!is_blank(add_at_left(value.as_text(), field))) ++site_.count.adjustments.cut;
    } else {
      const std::size_t start = line_.size();
      encoder_.append(spell(value, field), line_);
      const std::size_t size = line_.size() - start;
      if (size > width) refuse_long(text_, width);
      line_.insert(field.format ? line_.size() : start, width - size, format_.page.space());
    }
  }

  // Returns what did not fit.
  std::string_view add_at_left(std::string_view text, const TargetField& field) {
    const std::size_t end = line_.size() + field.column.width;
    const std::string_view rest = encoder_.append(text, line_, field.column.width);
    line_.resize(end, format_.page.space());
    return rest;
  }

  void add_zoned(const Value& value, const TargetField& field) {
    const FlatTargetColumn& column = field.column;
    if (value.is_null() && field.source) ++site_.count.adjustments.lenient;
    spell_plainly(value.is_null() ? Value::integer(0) : value, column.type);
    const bool is_negative = text_.starts_with('-');
    if (is_negative && column.sign == SignForm::none)
      throw Error(in_quotes(text_) + " is negative, and the column has `sign: none`");
    std::string digits = text_;
    std::erase_if(digits, [](char c) { return !is_digit(c); });
    digits.erase(0, digits.find_first_not_of('0'));
    if (digits.size() > column.width) refuse_long(text_, column.width);
    digits.insert(0, column.width - digits.size(), '0');
    const auto last = static_cast<std::size_t>(digits.back() - '0');
    encoder_.append(digits, line_);
    if (column.sign == SignForm::overpunch)
      line_.back() = Overpunch::byte_for(last, is_negative, format_.page.is_ebcdic());
  }

  [[noreturn]] static void refuse_long(std::string_view text, std::size_t width) {
    throw Error(fmt::format("{} does not fit into {}; correct it, or raise the `width`",
                            in_quotes(text), counted(static_cast<std::int64_t>(width), "byte")));
  }

  const FlatTargetSettings& settings_;
  const FlatFormat& format_;
  expression::PowerCenterValues values_;
  FlatEncoder encoder_;
  std::vector<TargetField> fields_;
  std::string line_;  // in the file's bytes
  std::string text_;
};

class WriteFlat final : public WriteFile {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<FlatWriting>(site, *this, settings_);
  }

 private:
  void declare_format(Settings& settings) override { settings_.declare(settings); }
  bool can_append() const override { return true; }

  FlatTargetSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_write_flat_step() {
  return std::make_unique<WriteFlat>();
}

}  // namespace millrace
