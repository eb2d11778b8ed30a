// A file that more bytes could mend must wait; one that they could not must not.
#include <archive.h>
#include <archive_entry.h>
#include <gtest/gtest.h>

#include <memory>

#include "tasks/system/text.h"
#include "tests/tasks/readers/random_documents.h"
#include "tests/tasks/readers/reading.h"

namespace millrace::testing {
namespace {

constexpr const char* kXml = R"(<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!-- a <b> c --><?style a="b>c"?>
<!DOCTYPE r SYSTEM "a>b.dtd" [
  <!ELEMENT r (#PCDATA|é|n:b)*> <!-- > -->
  <!ATTLIST r kind CDATA "a>b" size (s|m) #IMPLIED>
  <!ENTITY who "<é>Zoë</é> &#38;amp; co">
  <!ENTITY % more "<!ENTITY late 'x'>"> %more;
  <!NOTATION png PUBLIC "image/png">
]>
<r xmlns="urn:a" xmlns:n="urn:n" note='1 > 0 &amp; €'>
  <é>€😀 &who; &late; &#x20AC;&#65; a > b</é><!-- x > é -->
  <n:b n:c="1" n:cc="2"><![CDATA[ <i>é</i> ]] > ]]></n:b><?pi a > b?><e/>
</r>)";

constexpr const char* kJson = R"({"a": [1, -2.50e+10, true, false, null, {}, [], NaN, -Infinity],
 "é€😀": "x\"\\\n\u00e9\ud83d\ude00 é€😀", "o": {"p": [[0.1]]}})";

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

std::string packed(const std::string& name, const std::vector<std::string>& documents) {
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  if (name.ends_with(".xml.gz")) {
    archive_write_set_format_raw(writer.get());
    archive_write_add_filter_gzip(writer.get());
  } else {
    archive_write_set_format_filter_by_ext(writer.get(), name.c_str());
  }
  archive_write_set_options(writer.get(), "gzip:!timestamp");
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  std::string bytes(1U << 16U, '\0');
  std::size_t used = 0;
  archive_write_open_memory(writer.get(), bytes.data(), bytes.size(), &used);
  int number = 0;
  for (const std::string& document : documents) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), (std::to_string(++number) + ".xml").c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), std::ssize(document));
    archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), document.data(), document.size());
  }
  archive_write_close(writer.get());
  return bytes.substr(0, used);
}

// An upload leaves a prefix of the file, alone or followed by the zeros of reserved space.
void expect_every_prefix_to_wait(const std::string& name, const std::string& whole) {
  const Reading complete = read_delivery(name, whole);
  ASSERT_EQ(complete.verdict(), "whole") << complete.cause();
  std::string wrong;
  for (std::size_t size = 0; size < whole.size(); ++size) {
    std::string filled = whole.substr(0, size);
    filled.resize(whole.size());
    for (const std::string& bytes : {whole.substr(0, size), filled}) {
      const Reading reading = read_delivery(name, bytes);
      // The last bytes of an archive may say nothing that its reader needs.
      const bool lacks_nothing =
          bytes.size() == whole.size() && !reading.fault && reading.events == complete.events;
      if (reading.verdict() == "early" || lacks_nothing) continue;
      wrong += std::to_string(size) + " of " + std::to_string(bytes.size()) + " bytes, up to " +
               printable(whole.substr(size - std::min<std::size_t>(size, 12)).substr(0, 12)) +
               ": " + reading.verdict() + " " + reading.cause() + "\n";
    }
  }
  EXPECT_TRUE(wrong.empty()) << name << "\n" << wrong;
}

TEST(UnfinishedFiles, XmlWaits) {
  expect_every_prefix_to_wait("a.xml", kXml);
  expect_every_prefix_to_wait("a.xml", "\xEF\xBB\xBF<r><a b='c'>d</a></r>");
  expect_every_prefix_to_wait("a.xml", "\r\n <?xml version='1.0'?><r/>");
  expect_every_prefix_to_wait("a.xml", "<r>" + std::string(4100, ' ') + "<a>é</a></r>");
}

TEST(UnfinishedFiles, XmlInOtherEncodingsWaits) {
  for (const bool big_endian : {false, true}) {
    expect_every_prefix_to_wait(
        "a.xml", utf16(u"\uFEFF<?xml version='1.0' encoding='UTF-16'?><r a='€'><!-- > -->"
                       u"<b>é😀㸾</b><![CDATA[>]]></r>",
                       big_endian));
  }
  expect_every_prefix_to_wait(
      "a.xml", "<?xml version='1.0' encoding='Shift_JIS'?><r><a>\x93\xFA\x96\x7B</a></r>");
  expect_every_prefix_to_wait("a.xml", "<?xml version='1.0' encoding='windows-1252'?><r>\x80</r>");
}

TEST(UnfinishedFiles, LongXmlInUtf16Waits) {
  std::u16string text = u"\uFEFF<r>";
  while (text.size() < 40'000) text += u"<a b='€'>é😀<![CDATA[>]]></a>\r\n";
  const std::string whole = utf16(text + u"</r>", false);
  ASSERT_EQ(read_delivery("a.xml", whole).verdict(), "whole");
  for (std::size_t size = 0; size < whole.size(); size += 397) {
    ASSERT_EQ(read_delivery("a.xml", whole.substr(0, size)).verdict(), "early") << size;
  }
}

TEST(UnfinishedFiles, JsonWaits) {
  expect_every_prefix_to_wait("a.json", kJson);
  expect_every_prefix_to_wait("a.json", "\xEF\xBB\xBF[{\"a\": 1}, {\"a\": 2}]");
  expect_every_prefix_to_wait("a.json", utf16(u"\uFEFF{\"a\": \"é😀\"}", false));
  expect_every_prefix_to_wait("a.json", utf16(u"\uFEFF{\"a\": \"é😀\"}", true));
}

TEST(UnfinishedFiles, ArchivesWait) {
  expect_every_prefix_to_wait("a.xml.gz", packed("a.xml.gz", {kXml}));
  expect_every_prefix_to_wait("a.tar.gz", packed("a.tar.gz", {"<r>1</r>", "<r>2</r>"}));
  expect_every_prefix_to_wait("a.zip", packed("a.zip", {"<r>1</r>", "<r>2</r>"}));
}

TEST(UnfinishedFiles, AGapInTheMiddleWaits) {
  EXPECT_EQ(read_delivery("a.xml", std::string(kXml).replace(400, 20, 20, '\0')).verdict(),
            "early");
  EXPECT_EQ(read_delivery("a.json", std::string(kJson).replace(9, 20, 20, '\0')).verdict(),
            "early");
}

TEST(UnfinishedFiles, TheCauseNamesTheElementThatIsStillOpen) {
  EXPECT_EQ(read_delivery("a.xml", "<r>\n<n:a xmlns:n='u'>\n<b>1</b>\n").cause(),
            "the file ends before the document does: <n:a> from line 2 is not closed");
}

TEST(UnfinishedFiles, MalformedXmlDoesNotWait) {
  for (const char* text : {"<a></b>",
                           "<a><b></a>\n",
                           "<a>x & y</a>",
                           "<a>&nbsp;</a>",
                           "<a b='1' b='2'/>",
                           "<a b=1/>",
                           "<a b='<'/>",
                           "<a/><a/>",
                           "<a/>text",
                           "<a/><a",
                           "<a/></a>",
                           "id,name\n1,x\n",
                           "{\"a\": 1}",
                           "<a>\x01</a>",
                           "<a>\xFF</a>",
                           "<a>&#0;</a>",
                           "<n:a/>",
                           "<a>]]></a>",
                           "<a><!-- -- --></a>",
                           "<!-- --><?xml version='1.0'?><a/>",
                           "<?xml version='1.0' encoding='none'?><a/>",
                           "<a><1/></a>",
                           "<?xml version='1.0' encoding='US-ASCII'?><a>\xE9</a>",
                           "<a>1 < 2</a>",
                           "<?xml version='1.0' encoding='Shift_JIS'?><a>\xFF\xFF</a>"}) {
    const Reading reading = read_delivery("a.xml", text);
    EXPECT_EQ(reading.verdict(), "bad") << printable(text) << ": " << reading.cause();
  }
}

TEST(UnfinishedFiles, MalformedJsonDoesNotWait) {
  for (const char* text :
       {"{\"a\": 1,}", "{'a': 1}", "{\"a\": nan}", "[1 2]", "{\"a\": 01}", "{}{}",
        "{\"a\": \"\xFF\"}", "<a/>", "\"text\"", "{\"a\": 1}}", "{}\nx\n{}\n"}) {
    const Reading reading = read_delivery("a.json", text);
    EXPECT_EQ(reading.verdict(), "bad") << printable(text) << ": " << reading.cause();
  }
}

TEST(DamagedFiles, AnArchiveNeverGivesOtherValues) {
  for (const std::string name : {"a.xml.gz", "a.tar.gz", "a.zip"}) {
    const std::string whole = packed(name, {"<r><amount>1234.50</amount></r>"});
    const std::string events = read_delivery(name, whole).events;
    for (std::size_t bit = 0; bit < whole.size() * 8; ++bit) {
      std::string bytes = whole;
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
      const Reading reading = read_delivery(name, bytes);
      EXPECT_TRUE(reading.fault || reading.events == events) << name << ", bit " << bit;
    }
  }
}

TEST(DamagedFiles, EachRefusalHasACauseAndARemedy) {
  unsigned refused = 0;
  for (unsigned seed = 0; seed < scaled(4000); ++seed) {
    Dice dice(seed);
    std::string bytes = seed % 2 == 0 ? kXml : kJson;
    for (std::size_t left = 1 + dice.below(3); left > 0; --left) {
      const std::string piece = bytes.substr(dice.below(bytes.size()), 1 + dice.below(12));
      bytes.replace(dice.below(bytes.size()), dice.below(4), piece);
    }
    const Reading reading = read_delivery(seed % 2 == 0 ? "a.xml" : "a.json", bytes);
    if (!reading.fault) continue;
    ++refused;
    const Fault& fault = *reading.fault;
    ASSERT_TRUE(!fault.cause.empty() && is_utf8(fault.cause) && !fault.remedy.empty() &&
                fault.at.line > 0)
        << printable(fault.summary()) << " for " << printable(bytes);
  }
  EXPECT_GT(refused, scaled(2000));
}

TEST(UnfinishedFiles, ACutDocumentInAWholeArchiveDoesNotWait) {
  for (const char* name : {"a.xml.gz", "a.tar.gz", "a.zip"}) {
    EXPECT_EQ(read_delivery(name, packed(name, {"<r><a>"})).verdict(), "bad") << name;
  }
}

}  // namespace
}  // namespace millrace::testing
