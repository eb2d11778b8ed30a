#include "tasks/readers/flat/flat_reader.h"

#include <fmt/core.h>

#include <boost/algorithm/string/erase.hpp>

#include "tasks/expression/cells.h"
#include "tasks/expression/numbers.h"
#include "tasks/expression/powercenter_values.h"
#include "tasks/readers/fixed/field_decoder.h"
#include "tasks/readers/flat/flat_records.h"
#include "tasks/readers/input/decoding_stream.h"

namespace millrace {
namespace {

using expression::Value;

// A column that gives a field.
struct SourceField {
  const std::string& name;
  const FlatSourceColumn& column;
  ColumnType type;  // in the stream
  std::optional<DateFormat> format;
  std::optional<FixedField> cobol;
};

FixedField as_cobol_field(const FlatSourceColumn& column) {
  FixedField field{.start = column.place,
                   .width = column.width,
                   .parser = {{Kind::decimal}},
                   .sign = column.sign,
                   .implied_decimals = std::max(column.type.scale, 0)};
  if (column.usage == FlatUsage::packed) field.usage = FieldUsage::packed;
  if (column.usage == FlatUsage::binary) field.usage = FieldUsage::binary;
  if (column.sign == SignForm::trailing) field.trailing_symbols = 1;
  return field;
}

class FlatReader final : public Reader {
 public:
  FlatReader(const ParserSettings& parser, const FlatSourceSettings& settings)
      : settings_(settings),
        format_(settings.format),
        page_(format_.page),
        // In the others, a byte inside a character may look like a delimiter or a line end.
        decodes_first_(!format_.is_fixed && !page_.is_utf8() &&
                       !(page_.is_single_byte() && page_.extends_ascii())),
        parser_(parser),
        delimited_(settings),
        cobol_(page_, record_) {
    for (const auto& [name, column, at] : settings.columns) {
      if (!column.is_connected) continue;
      SourceField& field =
          fields_.emplace_back(SourceField{name, column, stream_type(column.type, format_.rules)});
      if (column.is_file_name) continue;
      if (column.is_time())
        field.format.emplace(*column.spelling.date_format, DateFormat::Use::to_date);
      if (column.usage != FlatUsage::text) field.cobol = as_cobol_field(column);
    }
    for (int code = 0; page_.is_single_byte() && code <= UINT8_MAX; ++code)
      characters_.push_back(character_of(static_cast<char>(code), page_));
  }

  void read(Content& content, RowBuffer& rows) override {
    values_.emplace(*format_.rules, rows.adjustments);
    path_ = as_utf8(content.delivery().path());
    parser_.visit(content, &rows, [&](const Document& document) {
      document.require_settled();
      MemoryStream bytes = document.stream();
      if (!decodes_first_) return read_rows(bytes, rows);
      DecodingStream text(bytes, page_.name());
      read_rows(text, rows);
    });
  }

 private:
  void read_rows(ByteStream& bytes, RowBuffer& rows) {
    FlatRecords records(bytes);
    const bool may_have_mark = decodes_first_ || (page_.is_utf8() && !has_record_length());
    for (std::int64_t line = 1; auto row = next_row(records); ++line) {
      if (line == 1 && may_have_mark && row->starts_with(kUtf8Mark))
        row->remove_prefix(kUtf8Mark.size());
      if (line <= settings_.skip_rows.value) continue;
      add_row(*row, {.id = rows.next_id(), .line = static_cast<std::uint32_t>(line)}, rows);
    }
  }

  bool has_record_length() const { return settings_.record_length.value > 0; }

  bool is_filling(std::string_view bytes) const {
    return std::ranges::all_of(bytes, [&](char byte) {
      return byte == page_.space() || byte == '\r' ||
             page_.line_feeds().find(byte) != std::string_view::npos;
    });
  }

  std::optional<std::string_view> next_row(FlatRecords& records) {
    if (!format_.is_fixed) return records.next_line(settings_.row_delimiter);
    if (!has_record_length()) return records.next_line(page_.line_feeds());
    const auto length = static_cast<std::size_t>(settings_.record_length.value);
    const std::optional<std::string_view> record =
        records.next_bytes(length + static_cast<std::size_t>(settings_.skip_bytes.value));
    if (!record) return record;
    if (record->size() < length) {
      // The last record may be short. A line end after it is no part of it, and no record.
      if (is_filling(*record)) return std::nullopt;
      return record->substr(0, record->find_last_not_of(page_.is_ebcdic() ? "" : "\r\n") + 1);
    }
    if (record->size() > length && !is_filling(record->substr(length)))
      ++values_->adjustments().cut;
    return record->substr(0, length);
  }

  void add_row(std::string_view row, const RowLinks& links, RowBuffer& rows) {
    RowBatch& batch = rows.start_row(0, links);
    const SourceField* in_hand = nullptr;
    try {
      take_apart(row);
      for (const SourceField& field : fields_) {
        in_hand = &field;
        expression::store(values_->at_source(value_of(field), field.column.type), field.type,
                          batch);
      }
    } catch (const Error& error) {
      rows.drop_row(batch);
      const std::string where = in_hand != nullptr ? "column " + in_hand->name + ": " : "";
      return reject(links, where + error.what(), rows);
    }
    rows.finish_row(batch);
  }

  void take_apart(std::string_view row) {
    Adjustments& adjustments = values_->adjustments();
    if (format_.is_fixed) {
      record_.set(row, page_, false);
      if (!has_record_length() && row.size() > settings_.extent &&
          !is_filling(row.substr(settings_.extent)))
        ++adjustments.cut;
      return;
    }
    parts_ = {};
    parts_ = delimited_.split(decoded(row, row_room_), adjustments);
    if (parts_.size() > settings_.extent &&
        !std::ranges::all_of(parts_.subspan(settings_.extent), is_blank))
      ++adjustments.cut;
  }

  std::string_view decoded(std::string_view bytes, std::string& room) const {
    if (decodes_first_ || (page_.extends_ascii() && std::ranges::all_of(bytes, is_ascii)))
      return bytes;
    if (page_.is_single_byte()) {
      room.clear();
      for (const char byte : bytes) room += characters_[static_cast<unsigned char>(byte)];
      return room;
    }
    if (const auto text = page_.decode(bytes, room)) return *text;
    throw Error(fmt::format("{} is not valid {}; set `encoding` to the one that the sender uses",
                            in_quotes(bytes), page_.name()));
  }

  // As the row has it: in a fixed-width file, not yet decoded.
  std::string_view part_for(const FlatSourceColumn& column) const {
    if (format_.is_fixed) return record_.slice(column.place, column.width);
    return column.place < parts_.size() ? parts_[column.place] : std::string_view();
  }

  Value value_of(const SourceField& field) {
    if (field.column.is_file_name) return Value::text(path_);
    const std::string_view part = part_for(field.column);
    if (part.empty()) return {};
    if (!format_.is_fixed) return parsed(field, part);
    if (field.column.usage <= FlatUsage::zoned && is_marked_null(part, field.column.width))
      return {};
    try {
      return field.cobol ? cobol_number(*field.cobol) : parsed(field, fixed_text(part));
    } catch (const Error&) {
      // These bytes may be meant for the other reading.
      if (!field.column.is_redefined) throw;
      ++values_->adjustments().lenient;
      return {};
    }
  }

  bool is_marked_null(std::string_view bytes, std::size_t width) {
    const std::size_t other = bytes.find_first_not_of(format_.null_byte);
    if (format_.repeats_null) return other == std::string_view::npos && bytes.size() == width;
    if (other == 0) return false;
    if (other != std::string_view::npos && !is_filling(bytes.substr(other)))
      ++values_->adjustments().cut;
    return true;
  }

  std::string_view fixed_text(std::string_view bytes) {
    const std::string_view text = decoded(bytes, field_room_);
    return settings_.strips_trailing_blanks ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
  }

  // A number stays text, in plain notation.
  Value parsed(const SourceField& field, std::string_view text) {
    if (!field.format && !field.column.is_number()) return Value::text(text);
    text = trim(text);
    if (text.empty()) return {};
    if (field.format) {
      const std::optional<CivilTime> time = field.format->parse(text);
      if (const auto date = time ? expression::Date::of(*time) : std::nullopt)
        return Value::date(*date);
      throw Error(fmt::format("{} is not a date in the form {}; correct it, or set `format`",
                              in_quotes(text), field.format->pattern()));
    }
    const FlatSpelling& spelling = field.column.spelling;
    number_ = text;
    if (!spelling.thousands_mark->empty()) boost::erase_all(number_, *spelling.thousands_mark);
    const bool has_other_mark =
        spelling.decimal_mark != '.' && number_.find('.') != std::string::npos;
    std::ranges::replace(number_, *spelling.decimal_mark, '.');
    if (!has_other_mark && expression::spells_number(number_)) return Value::text(number_);
    throw Error(in_quotes(text) + " is not a number; correct it, or declare the column as text");
  }

  Value cobol_number(const FixedField& field) {
    const std::string_view bytes = record_.slice(field.start, field.width);
    if (bytes.size() < field.width && !is_filling(bytes))
      throw Error("the record ends inside the number; have the file sent again");
    one_.clear();
    one_.start_row({});
    if (cobol_.add(field, 0, one_) == Decoded::failed)
      throw Error(cobol_.fault().cause + "; correct it, or the column's `start` and `width`");
    return values_->value_in(one_.cell(0, 0), Kind::decimal);
  }

  void reject(const RowLinks& links, std::string cause, RowBuffer& rows) {
    std::vector<std::string> texts;
    for (const SourceField& field : fields_) {
      const std::string_view part = field.column.is_file_name ? path_ : part_for(field.column);
      const bool is_bytes =
          format_.is_fixed && page_.is_single_byte() && !field.column.is_file_name;
      texts.push_back(as_utf8(is_bytes ? decoded(part, field_room_) : part));
    }
    std::vector<RawValue> values;
    for (const SourceField& field : fields_) values.push_back({field.name, texts[values.size()]});
    rows.reject(links, {.cause = std::move(cause), .at = {links.line}}, values);
  }

  const FlatSourceSettings& settings_;
  const FlatFormat& format_;
  const CodePage& page_;
  bool decodes_first_;
  DocumentParser parser_;
  std::vector<SourceField> fields_;
  std::vector<std::string> characters_;  // by byte, in a page of single bytes
  DelimitedValues delimited_;
  RecordText record_;
  FieldDecoder cobol_;

  // Of the delivery in hand:
  std::optional<expression::PowerCenterValues> values_;
  std::string path_;

  // Of the row in hand:
  std::span<const std::string_view> parts_;
  std::string row_room_;
  std::string field_room_;
  std::string number_;
  RowBatch one_;
};

}  // namespace

std::unique_ptr<Reader> make_flat_reader(const ParserSettings& parser,
                                         const FlatSourceSettings& settings) {
  return std::make_unique<FlatReader>(parser, settings);
}

}  // namespace millrace
