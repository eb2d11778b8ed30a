#include "tasks/readers/fixed/fixed_reader.h"

#include <deque>

#include "tasks/readers/fixed/record_pieces.h"
#include "tasks/readers/input/decoding_stream.h"

namespace millrace {
namespace {

class FixedReader final : public Reader {
 public:
  FixedReader(const ParserSettings& settings, const RecordLayout& layout)
      : settings_(settings), layout_(layout), parser_(settings) {}

  void read(Content& content, RowBuffer& rows) override {
    parser_.visit(content, &rows, [&](const Document& document) { read_document(document, rows); });
  }

 private:
  // Where positions are bytes, records are cut first, and then each field is decoded. Characters of
  // several bytes can only be counted once the whole text is decoded.
  void read_document(const Document& document, RowBuffer& rows) {
    document.require_settled();
    MemoryStream whole = document.stream();
    std::array<char, 3> room{};
    const std::string_view opening(room.data(), whole.fill(room));
    const bool may_have_mark = !layout_.format.has_raw_bytes && !layout_.page.is_ebcdic() &&
                               layout_.format.framing.value_or(Framing::lines) <= Framing::fixed;
    const bool is_utf8 = may_have_mark && opening == kUtf8Mark;
    const bool is_utf16 = may_have_mark && !settings_.encoding &&
                          (opening.starts_with("\xFF\xFE") || opening.starts_with("\xFE\xFF"));
    MemoryStream bytes(is_utf8 ? std::string_view() : opening, &whole);
    const bool wants_characters = layout_.unit == PositionUnit::characters;
    const CodePage& page = is_utf8 ? utf8_ : layout_.page;
    if (!is_utf16 && (!wants_characters || page.is_single_byte() || page.is_utf8()))
      return read_records(bytes, page, wants_characters && page.is_utf8(), layout_.has_said_unit,
                          rows);
    TextStream text(bytes, settings_.encoding);
    const std::string_view start(room.data(), text.fill(room));
    MemoryStream unmarked(start == kUtf8Mark ? std::string_view() : start, &text);
    read_records(unmarked, utf8_, true, true, rows);
  }

  // Without line ends nothing shows that characters are counted, so that must be `certain`.
  void read_records(ByteStream& bytes, const CodePage& page, bool counts_characters, bool certain,
                    RowBuffer& rows) {
    PieceStream pieces(bytes);
    RecordStream records(pieces, layout_.format, page, counts_characters && certain, buffer_);
    counts_characters &= certain || records.framing() != Framing::fixed;
    RecordShredder shredder(layout_, page, records.framing(), counts_characters, rows);
    const bool can_be_cut = records.piece_unit() && shredder.takes_records_apart();
    std::deque<std::pair<std::string, RawRecord>> held;  // those that may be the footer
    for (RawRecord record; records.next(record);) {
      if (record.number <= layout_.skip_rows) continue;
      if (layout_.footer_rows == 0) {
        shredder.take(record);
        if (can_be_cut && pieces.is_due(record.number))
          read_record_pieces(pieces, records, shredder, record.number, rows);
      } else if (record.bytes.find_first_not_of(page.space()) != std::string_view::npos) {
        held.emplace_back(record.bytes, record);
        if (held.size() <= layout_.footer_rows) continue;
        held.front().second.bytes = held.front().first;
        shredder.take(held.front().second);
        held.pop_front();
      }
    }
    shredder.finish();
    if (layout_.skip_rows > 0) rows.left_out(counted(layout_.skip_rows, "record") + " at the top");
    if (!held.empty()) rows.left_out(counted(std::ssize(held), "record") + " at the end");
    if (!layout_.format.framing)
      rows.decided("records: " + SettingType<Framing>::show(records.framing()));
  }

  const ParserSettings& settings_;
  const RecordLayout& layout_;
  DocumentParser parser_;
  CodePage utf8_;
  std::vector<char> buffer_;
};

class FixedSource final : public RowSource {
 public:
  FixedSource(const ParserSettings& parser, const RecordLayout& layout)
      : parser_(parser), layout_(layout) {}

  std::vector<TableSpec> tables() const override { return layout_.tables; }
  std::unique_ptr<Reader> make_reader(Disk& /*disk*/) const override {
    return std::make_unique<FixedReader>(parser_, layout_);
  }

 private:
  const ParserSettings& parser_;
  const RecordLayout& layout_;
};

}  // namespace

std::unique_ptr<RowSource> fixed_source(const ParserSettings& parser, const RecordLayout& layout) {
  return std::make_unique<FixedSource>(parser, layout);
}

}  // namespace millrace
