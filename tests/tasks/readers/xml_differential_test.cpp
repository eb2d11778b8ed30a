// Whatever pugixml is allowed to read must mean the same to libxml2.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tasks/readers/layout/growth.h"
#include "tasks/readers/layout/layout_shredder.h"
#include "tasks/readers/layout/survey.h"
#include "tasks/readers/xml/quick_xml_parser.h"
#include "tasks/readers/xml/streaming_xml_parser.h"
#include "tasks/readers/xml/suspect_bytes.h"
#include "tasks/system/limits.h"
#include "tasks/system/text.h"
#include "tests/support/site.h"
#include "tests/tasks/readers/random_documents.h"
#include "tests/tasks/readers/reading.h"

namespace millrace::testing {
namespace {

const std::vector<std::string>& splinters() {
  // clang-format off
  static const std::vector<std::string> kSplinters{
      "<", ">", "/", "&", ";", "\"", "'", "=", ":", "-", ".", "1", " ", "\t", "\r", "\r\n", "?", "!",
      std::string(1, '\0'), "\x01", "\x0C", "\x7F", "\x80", "\xC3", "\xC0\x80", "\xED\xA0\x80",
      "\xEF\xBF\xBE", "\xEF\xBB\xBF", "\xF4\x90\x80\x80", "\xC2\x85", "\xE2\x80\xA8", "é", "×",
      "&nbsp;", "&amp", "&#0;", "&#9;", "&#13;", "&#32;", "&#x20;", "&#X41;", "&#xD800;", "&#;",
      "&#xFFFE;", "&#x110000;", "&#4294967361;", "&#00000065;", "&#-1;", "&lt;", "&apos;",
      "]]>", "]]", "<![CDATA[", "<![CDATA[]]>", "<![CDATA[ ]]>", "<![CDATA[\r\n]]]>", "<![cdata[x]]>",
      "<!--", "-->", "--", "<!---->", "<!--->", "<!-- - -->", "<!--\r\n-->", "<!-- --->",
      "<?pi x?>", "<?xml version='1.0'?>", "<!DOCTYPE p>", "<!DOCTYPE p [<!ENTITY nbsp 'x'>]>",
      "<?pi?>", "<?pi  x ?>", "<?pi\r\nx\r?>", "<?pi <a/>&?>", "<?a:b x?>", "<?XML x?>", "<?xml-x y?>",
      "<?1?>", "<? x?>", "<?pi", "?>", "<?>", "<!DOCTYPE p SYSTEM 'a'>", "<!DOCTYPE p SYSTEM>",
      "<!DOCTYPE p PUBLIC 'a' \"<b]]&\" >", "<!DOCTYPE p PUBLIC '{' 'b'>", "<!DOCTYPE>", "<!DOCTYPE p",
      "<é/>", "<×/>", "<a×/>", "<m:é xmlns:m='u'/>", "<é:a xmlns:é='u'/>", "<é:/>", "<é:1 xmlns:é='u'/>",
      "<\xCC\x81/>", " é='1'", " z='&lt;'", " z='&#60;<'", " z=\"'&lt;\r\n'<\"",
      "<a>", "</a>", "<a/>", "<a/ >", "< a/>", "<:a/>", "<a:/>", "<u:a/>", "<xml:a/>", "<xmlns:a/>",
      "<xmlns/>", "<a:b:c xmlns:a='u'/>", " id='1'", "id='1'", " id", " id=1", " z='<'", " z='a\r\n\tb'",
      " xmlns=''", " xmlns:m=''", " xmlns:m='urn:x'", " xmlns:n='urn:x'", " m:id='1' n:id='2'",
      " xmlns='a b'", " xmlns:q='%&amp;'", " xmlns:xml='urn:x'", " xmlns:xmlns='urn:x'", " xmlns:='u'",
      " xmlns='http://www.w3.org/XML/1998/namespace'", " xml:space='x'", " xml:lang='?'",
      " xml:id='1 2'", " xsi:nil='1'", " encoding='latin1'", " standalone='yes'"};
  // clang-format on
  return kSplinters;
}

void damage(std::string& text, Dice& dice) {
  std::size_t at = dice.below(text.size() + 1);
  // Most rules concern the edges of tags and of the document.
  if (dice.one_in(2)) at = std::min(text.find('>', at), text.size() - 1) + dice.below(2);
  if (dice.one_in(12)) at = dice.one_in(2) ? 0 : text.size();
  const std::size_t kind = dice.below(8);
  if (kind == 0) {
    text.erase(at, 1 + dice.below(3));
  } else if (kind == 1) {
    text.insert(at, text.substr(dice.below(text.size()), dice.below(20)));
  } else {
    text.replace(at, kind == 2 ? 1 : 0, dice.pick(splinters()));
  }
}

// How a document reaches the quick parser.
struct Cutting {
  std::size_t piece_bytes = kXmlPieceBytes;
  std::size_t head_bytes = std::string::npos;  // the rest is streamed
  std::size_t threads = 1;
};

bool read_in_pieces(std::string_view text, DocumentEvents& events, Cutting cutting) {
  const std::string_view head = text.substr(0, cutting.head_bytes);
  MemoryStream rest(text.substr(head.size()));
  try {
    return parse_xml_quickly(head, head.size() < text.size() ? &rest : nullptr, events,
                             {.threads = cutting.threads, .piece_bytes = cutting.piece_bytes});
  } catch (const ReadCarefully&) {
    return false;
  }
}

void read_carefully(const std::string& text, DocumentEvents& events) {
  MemoryStream bytes(text);
  parse_xml_stream(bytes, events, {});
}

class RowLog final : public RowBuffer {
 public:
  explicit RowLog(const std::vector<TableSpec>& tables) : tables_(tables) {
    batches_.resize(tables.size());
  }

  std::string str() {
    flush();
    return log_;
  }

 private:
  void begin_member(const std::string& /*name*/) override {}
  void rewind() override {}
  void left_out(std::string /*what*/) override {}
  void flush() override {
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      RowBatch& batch = batches_[table];
      for (std::size_t row = 0; row < batch.size(); ++row) {
        const RowLinks& links = batch.links(row);
        log_ += "\n" + tables_[table].name;
        for (const std::int64_t link : {links.id, links.parent_id, links.position}) {
          log_ += " " + std::to_string(link);
        }
        for (std::size_t column = 0; column < tables_[table].columns.size(); ++column) {
          log_.append("|").append(cell_text(batch.cell(row, column)));
        }
      }
      batch.clear();
    }
    bytes_ = 0;
  }

  const std::vector<TableSpec>& tables_;
  std::string log_;
};

template <typename Parse>
std::string automatic_rows(const std::string& text, Parse parse) {
  Layout layout({}, nullptr);
  Survey survey(layout);
  parse(text, survey);
  add_order_nodes(layout);
  name_layout(layout);
  const LayoutTables tables(layout);
  RowLog rows(tables.specs);
  parse(text, make_layout_shredder(layout, tables)->into(rows));
  return rows.str();
}

// Returns whether the quick parser took the document.
bool compare_parsers(const std::string& text, Cutting cutting) {
  SCOPED_TRACE(fmt::format("pieces of {}, head of {}", cutting.piece_bytes, cutting.head_bytes));
  for (const bool all_whitespace : {false, true}) {
    EventLog quick(all_whitespace);
    EventLog careful(all_whitespace);
    if (!read_in_pieces(text, quick, cutting)) return false;
    try {
      read_carefully(text, careful);
    } catch (const BadData& bad) {
      ADD_FAILURE() << "only libxml2 refuses it: " << bad.fault.summary();
      return true;
    }
    EXPECT_EQ(quick.str(), careful.str());
  }
  const auto read_cut = [&](const std::string& bytes, DocumentEvents& events) {
    read_in_pieces(bytes, events, cutting);
  };
  EXPECT_EQ(automatic_rows(text, read_cut), automatic_rows(text, read_carefully));
  return true;
}

// Whole, cut before every start tag, and streamed.
bool compare_parsers(const std::string& text) {
  SCOPED_TRACE(printable(text));
  const bool taken = compare_parsers(text, {});
  const bool taken_in_pieces = compare_parsers(text, {.piece_bytes = 1});
  EXPECT_TRUE(taken_in_pieces || !taken);
  const bool taken_streamed =
      compare_parsers(text, {1 + text.size() % 23, text.size() % 2 == 0 ? 0 : text.size() / 2});
  EXPECT_TRUE(taken_streamed || !taken || text.find("<?xml") != std::string::npos ||
              !text.starts_with('<') || text.find("&#") != std::string::npos);
  return taken;
}

TEST(XmlParsers, AgreeOnValidDocuments) {
  const unsigned cases = scaled(500);
  unsigned quick = 0;
  for (unsigned seed = 0; seed < cases && !HasFailure(); ++seed) {
    Dice dice(seed);
    quick += compare_parsers(as_xml(random_tree(dice, Format::xml), dice)) ? 1 : 0;
  }
  EXPECT_GT(quick, cases / 2);
}

TEST(XmlParsers, AgreeOnDamagedDocuments) {
  const unsigned documents = scaled(300);
  constexpr unsigned kDamagesEach = 30;
  unsigned quick = 0;
  for (unsigned seed = 0; seed < documents && !HasFailure(); ++seed) {
    Dice dice(seed);
    const std::string whole = as_xml(random_tree(dice, Format::xml), dice);
    for (unsigned i = 0; i < kDamagesEach; ++i) {
      std::string text = whole;
      for (std::size_t left = 1 + dice.below(2); left > 0; --left) damage(text, dice);
      quick += compare_parsers(text) ? 1 : 0;
    }
  }
  EXPECT_GT(quick, documents * kDamagesEach / 20);
  EXPECT_LT(quick, documents * kDamagesEach / 2);
}

// libxml2 refills its buffer every 4,000 bytes, and each kind of text has its own code for that.
TEST(XmlParsers, AgreeWhereverABufferEnds) {
  for (unsigned seed = 0; seed < scaled(20) && !HasFailure(); ++seed) {
    Dice dice(seed);
    std::string text = "<r>";
    while (text.size() < 100'000) {
      const bool plain = dice.one_in(2);
      std::string value;
      for (std::size_t left = dice.below(dice.one_in(4) ? 5000 : 50); left > 0; --left) {
        value += dice.one_in(2) || plain ? dice.pick({"a", " ", "\r\n", "\r", "\n", "]] ", "&amp;"})
                                         : dice.pick({"é", "€", "😀"});
      }
      text += dice.pick(
          {"<a>" + value + "</a>", "<a b='" + value + "'/>", "<a><![CDATA[" + value + "]]></a>"});
    }
    EXPECT_TRUE(compare_parsers(text + "</r>")) << seed;
  }
}

TEST(XmlParsers, AgreeWhereverTheStreamedPartBegins) {
  const std::string text =
      "<!-- <a> --><m:r xmlns:m='urn:m' xmlns='urn:d'>t<a><b m:i='&amp;'> <c/> </b><b> </b></a>\r\n"
      "<![CDATA[<a>]]]]><a xmlns=''>é<!--<b>--><m:b>&#65;</m:b>u</a></m:r><!-- <z> -->\n";
  for (std::size_t head = 0; head <= text.size(); ++head) {
    for (const std::size_t piece : {1U, 2U, 5U, 40U})
      EXPECT_TRUE(compare_parsers(text, {piece, head})) << piece << " " << head;
  }
}

TEST(XmlParsers, AgreeOnBlanksBeforeTheDeclaration) {
  for (const std::string opening : {"\n", " \t\r\n\r\n", "\xEF\xBB\xBF\n"})
    EXPECT_TRUE(compare_parsers(opening + "<?xml version='1.0'?>\n<r><a>1</a></r>"));
}

TEST(QuickXml, TakesOrdinaryDocuments) {
  for (const char* text : {
           "<?xml version='1.0' encoding='ISO-8859-1'?>\n<r a='\xE9'><\xE4>\xFF</\xE4><b/></r>",
           "<?xml version='1.0'?><!-- by hand -->\n<!DOCTYPE r SYSTEM 'r.dtd'>\n<r><a>1</a></r>",
           "<!DOCTYPE r PUBLIC \"-//Us//DTD R 1.0//EN\"\r\n 'http://example.org/r.dtd' ><r/>",
           "<?xml-stylesheet href='a.xsl'?><r>a<?page  1 ?>b<a><?end?></a> <?p <b/>?> </r><?z?>",
           R"(<r><a b='&lt;p&gt;"&#60;' c="'&lt;"/><a b='&lt;'><c/></a></r>)",
           "<Счета xmlns:ф='urn:f'><ф:Сумма валюта='RUB'>1</ф:Сумма><größe/><請求/></Счета>",
       })
    EXPECT_TRUE(compare_parsers(text)) << text;
}

TEST(XmlParsers, AgreeOnEveryByteOfSingleByteEncodings) {
  for (const char* encoding :
       {"US-ASCII",     "latin1",       "ISO-8859-1",   "ISO-8859-2",   "ISO-8859-3",
        "ISO-8859-4",   "ISO-8859-5",   "ISO-8859-7",   "ISO-8859-9",   "ISO-8859-13",
        "ISO-8859-15",  "ISO-8859-16",  "windows-1250", "windows-1251", "windows-1252",
        "windows-1253", "windows-1254", "windows-1256", "windows-1257", "KOI8-R"}) {
    const std::string opening = fmt::format("<?xml version='1.0' encoding='{}'?><r>", encoding);
    EXPECT_TRUE(compare_parsers(opening + "a</r>")) << encoding;
    EXPECT_FALSE(compare_parsers(std::string(kUtf8Mark) + opening + "a</r>")) << encoding;
    for (int code = 0x7F; code <= 0xFF; ++code)
      compare_parsers(opening + static_cast<char>(code) + "</r>", {});
  }
}

TEST(XmlParsers, AgreeOnDamagedOpenings) {
  const std::string whole =
      "<?xml version='1.0' encoding='windows-1252'?>\n<?a b?><!DOCTYPE r PUBLIC 'p' \"s\" >\n"
      "<r a='&lt;'><?c d?>\xE9</r><?e?>";
  unsigned quick = 0;
  for (unsigned seed = 0; seed < scaled(3000) && !HasFailure(); ++seed) {
    Dice dice(seed);
    std::string text = whole;
    damage(text, dice);
    quick += compare_parsers(text) ? 1 : 0;
  }
  EXPECT_GT(quick, scaled(3000) / 20);
}

TEST(QuickXml, CannotBeFooledByItsOwnMarker) {
  for (const char* text :
       {"<r><a/>", "<r><_/>", "<r/><_/>", "<r><a b='<c/>'/></r>", "<r><a/><", "<r><a/></r></r>",
        "<r><a/></r><b/>", "<r><a/><!-- <b/></r>", "<r><a><b/></r></a>", "<r><a <b/></r>"}) {
    for (const std::size_t piece : {1U, 100U}) {
      EventLog log;
      EXPECT_FALSE(read_in_pieces(text, log, {piece})) << text;
    }
  }
  EXPECT_TRUE(compare_parsers("<_><_/><_><_/></_></_>"));
}

TEST(QuickXml, KeepsTheNestingLimitAcrossPieces) {
  for (const std::size_t depth : {kMaxNesting, kMaxNesting + 1}) {
    std::string text;
    for (std::size_t level = 0; level < depth; ++level) text.insert(0, "<a>").append("</a>");
    for (const std::size_t piece : {1U, 100U, 10'000U}) {
      EventLog log;
      EXPECT_EQ(read_in_pieces(text, log, {piece}), depth == kMaxNesting);
    }
  }
}

TEST(QuickXml, LeavesALongStretchWithoutTagsToLibxml) {
  for (const std::size_t size : {kMiB, 20 * kMiB}) {
    EventLog log;
    EXPECT_EQ(
        read_in_pieces("<r><a>" + std::string(size, 'x') + "</a><b/></r>", log, {.head_bytes = 0}),
        size == kMiB);
  }
}

TEST(QuickXml, LetsLibxmlTakeOverAtALateOddity) {
  std::string many_attributes;
  for (int i = 0; i < 300; ++i) many_attributes += fmt::format(" a{}='1'", i);
  std::string orders;
  while (orders.size() < 20'000) orders += "<o n='é'>\n<m:v>1</m:v> <w/>t</o>\n";
  for (const std::string& oddity :
       {std::string("<?é x?>"), std::string("a&#00000000065;"), "<z" + many_attributes + "/>",
        "<z xmlns:xml='" + std::string(kXmlNamespace) + "'>1</z>",
        "<z>" + std::string(9 * kMiB, 'x') + "</z>"}) {
    const std::string text = fmt::format(
        "<r xmlns='urn:d'><g xmlns:m='urn:&amp;\"'>{0}<o><p>1</p>u{1}<m:v>2</m:v></o>{0}</g></r>\n",
        orders, oddity);
    for (const std::size_t piece : {1U, 50U, 1000U})
      EXPECT_TRUE(compare_parsers(text, {piece, 0})) << oddity.substr(0, 20) << " " << piece;
  }
}

TEST(QuickXml, GivesTheSameEventsWithSeveralThreads) {
  for (unsigned seed = 0; seed < scaled(12) && !HasFailure(); ++seed) {
    Dice dice(seed);
    // Names come at several depths and below several parents, so some guesses must be wrong.
    std::string text = "<r><list>";
    while (text.size() < 60'000) {
      text += dice.pick({"<o><id>1</id><l><id>2</id></l></o>", "<o a='1'/>", "<o><o>x</o></o>",
                         "<o><!-- <o> --><![CDATA[<o>]]></o>", "<order>3</order>"});
      if (dice.one_in(200)) text += "</list><o/><list>";
      if (dice.one_in(9000)) text += "<?é x?>";
    }
    EXPECT_TRUE(compare_parsers(text + "</list></r>", {20 + dice.below(100), 0, 3})) << seed;
  }
}

TEST(QuickXml, CarriesNoHugeTagFromPieceToPiece) {
  for (const std::size_t size : {100U, 100'000U}) {
    for (const char* form : {"<{0}><a/></{0}>", "<r v='{0}'><a/></r>"}) {
      EventLog log;
      const std::string text = fmt::format(fmt::runtime(form), std::string(size, 'x'));
      EXPECT_EQ(read_in_pieces(text, log, {1}), size == 100) << form;
    }
  }
}

// The line on which each <a> starts.
struct LineLog final : DocumentEvents {
  bool needs_all_whitespace() const override { return false; }
  bool needs_lines() const override { return true; }
  void begin_document(const DocumentFacts& given) override { facts = given; }
  void start(const StartTag& tag) override {
    if (tag.name.local == "a") lines.push_back(facts.start_of(tag).line);
  }
  void text(std::string_view /*piece*/) override {}
  void end() override {}
  void end_document() override {}

  DocumentFacts facts;
  std::vector<std::int64_t> lines;
};

TEST(XmlParsers, AgreeOnTheLineWhereATagStarts) {
  Dice dice(1);
  std::string text = "<r>";
  while (text.size() < 200'000) {
    text += dice.pick({"<a\n b='>'\r\n c='\n'/>", "<a\n>x</a>", "<a/>", "\n", "<a b='1'\n/>",
                       "<b\n><a\n\nxmlns:m='u'></a\n></b>"});
    if (dice.one_in(300)) text += "<a\nb='" + std::string(9000, '\n') + "'/>";
  }
  text += "</r>";
  LineLog quick;
  ASSERT_TRUE(read_in_pieces(text, quick, {}));
  LineLog careful;
  read_carefully(text, careful);
  EXPECT_EQ(careful.lines, quick.lines);
  LineLog taken_over;
  ASSERT_TRUE(
      read_in_pieces(text.insert(text.find("<a/>", 100'000), "<?é x?>"), taken_over, {500, 0}));
  EXPECT_EQ(careful.lines, taken_over.lines);
  LineLog from_entity;
  read_carefully("<!DOCTYPE r [<!ENTITY e '<a/>'>]><r>\n\n&e;</r>", from_entity);
  EXPECT_EQ(from_entity.lines, std::vector<std::int64_t>{3});
}

TEST(QuickXml, KnowsLinesAcrossPieces) {
  const std::string text =
      "\n <?xml version='1.0'?>\n<a>\r\n<b>\n</b><a><!--\n-->\n<b/><a/>\n</a>\n<a>&#10;</a></a>";
  for (const Cutting cutting : {Cutting(), Cutting{1}, Cutting{9}, Cutting{4, 0}, Cutting{3, 30}}) {
    LineLog log;
    EXPECT_TRUE(read_in_pieces(text, log, cutting));
    EXPECT_EQ(log.lines, (std::vector<std::int64_t>{3, 5, 7, 9}));
  }
}

TEST(QuickXml, FindsEverySuspectByteWhereverItIs) {
  const std::string_view marks = "&!?]\xEF";
  for (int code = 0; code < 256; ++code) {
    const auto c = static_cast<char>(code);
    const bool suspect = (code < 0x20 && !is_space(c)) || marks.find(c) != std::string_view::npos;
    for (std::size_t at = 0; at < 70; ++at) {
      std::string text(70, 'a');
      text[at] = c;
      ASSERT_EQ(find_suspect(text, 0), suspect ? at : text.size()) << code;
      ASSERT_EQ(find_suspect(text, at + 1), text.size()) << code;
    }
  }
}

TEST(XmlParsers, GiveAMappingTheSameRows) {
  const Site site;
  for (unsigned seed = 0; seed < scaled(60); ++seed) {
    Dice dice(seed);
    site.write("staging/" + std::to_string(seed), as_xml(random_tree(dice, Format::xml), dice));
  }
  const std::string tables = R"(tables: {t: {rows: //a, columns: {id: "@id", up: ../@a, own: .,
      b: "b[1]", kept: {path: "c[1]", type: xml}}}})";
  // Naming the encoding sends every file to libxml2.
  site.write("both.yaml",
             "staging: {path: staging}\ntasks:\n"
             "- {name: quick, type: session, into: quick.db, steps: [{name: s, type: read_xml, " +
                 tables +
                 "}]}\n"
                 "- {name: careful, type: session, into: careful.db, steps: [{name: s, "
                 "type: read_xml, encoding: UTF-8, " +
                 tables + "}]}\n");
  const CommandResult result = site.run({"run", site.path("both.yaml")});
  ASSERT_TRUE(result.exit_code == 0 || result.exit_code == 3) << result.err;
  // Not _file_id: a file that the first session refuses has taken one there, and none in the
  // second.
  const std::string all =
      "SELECT _id, _parent_id, _position, _file, id, up, own, b, kept FROM t ORDER BY _id";
  const std::vector<std::string> rows = site.query(all, "quick.db");
  EXPECT_GT(rows.size(), 50U);
  EXPECT_EQ(rows, site.query(all, "careful.db"));
}

}  // namespace
}  // namespace millrace::testing
