// What the parsers do at their edges: block boundaries, limits and references to other files.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "tests/support/site.h"
#include "tests/tasks/readers/reading.h"

namespace millrace::testing {
namespace {

std::string times(std::size_t count, const std::string& text) {
  std::string out;
  while (count-- > 0) out += text;
  return out;
}

void expect_refusal(const std::string& name, const std::string& bytes, const std::string& cause) {
  const Reading reading = read_delivery(name, bytes);
  EXPECT_EQ(reading.verdict(), "bad") << bytes.substr(0, 200);
  EXPECT_NE(reading.cause().find(cause), std::string::npos)
      << reading.cause() << " for " << bytes.substr(0, 200);
}

// Declares e0 to e12, each ten times the one before.
std::string entity_tower(const std::string& base) {
  std::string declarations = "<!DOCTYPE r [<!ENTITY e0 '" + base + "'>";
  for (int level = 1; level <= 12; ++level) {
    declarations +=
        fmt::format("<!ENTITY e{} '{}'>", level, times(10, fmt::format("&e{};", level - 1)));
  }
  return declarations;
}

// The same of parameter entities. They expand only in a declaration that comes from another one.
std::string parameter_tower() {
  std::string declarations = "<!DOCTYPE r [<!ENTITY % e0 'lol'>";
  for (int level = 1; level <= 12; ++level) {
    declarations += fmt::format("<!ENTITY % d{0} \"<!ENTITY &#37; e{0} '{1}'>\"> %d{0};", level,
                                times(10, fmt::format("&#37;e{};", level - 1)));
  }
  return declarations;
}

TEST(JsonValues, KeepTheirTextWhereverABlockEnds) {
  const std::vector<std::pair<std::string, std::string>> escaped{
      {R"("a\"\\\/\n\u00e9\ud83d\ude00z")", "a\"\\/\né😀z"},
      {"\"é€😀\"", "é€😀"},
      {"\"\"", ""},
      {"\"NaN\"", "NaN"},
      {R"("\": NaN, -Infinity")", "\": NaN, -Infinity"},
      {"\"[NaN\"", "[NaN"}};
  std::string json = "{";
  std::string events = "<records>";
  for (const auto& [written, text] : escaped) {
    json.append(written).append(": ").append(written).append(", ");
    events.append("<").append(text).append(">").append(text).append("</>");
  }
  for (const std::string value :
       {"0", "-0", "-0.0", "1.50", "-12.340e-05", "1E+400", "0.000000000000000000000000001",
        "9223372036854775808", "-123456789012345678901234567890.123456789012345678900", "true",
        "false", "NaN", "Infinity", "-Infinity"}) {
    json += "\"n\":" + value + ",";
    events += "<n>" + value + "</>";
  }
  json += "\"z\":null}\n{\"next\":7}";
  events += "<z nil></></><records><next>7</></>";

  constexpr std::size_t kBlock = 65536;
  for (std::size_t inside = 0; inside <= json.size(); ++inside) {
    const Reading reading = read_delivery("a.json", std::string(kBlock - inside, ' ') + json);
    ASSERT_EQ(reading.cause(), "") << json.substr(0, inside);
    ASSERT_EQ(reading.events, events) << json.substr(0, inside);
  }
}

TEST(JsonValues, NaNAndInfinityStandOnlyWhereAValueCan) {
  for (const char* text : {"{NaN: 1}", "{\"a\": 1, NaN: 2}", "[1 NaN]", "[-NaN]", "[1Infinity]",
                           "[1e-Infinity]", "[--Infinity]", "[NaNs]", "[NaN NaN]", "[nul NaN]"})
    expect_refusal("a.json", text, "JSON");
  expect_refusal("a.json", "{}\nNaN\n", "must be an object or a list");
}

TEST(ForbiddenCharacters, AreNamedAnywhereInXml) {
  const auto expect_named = [](const char* form, const char* written, const char* cause) {
    expect_refusal("a.xml", fmt::format(fmt::runtime(form), written), cause);
  };
  for (const char* form :
       {"<r>a{}</r>", "<r>é{}</r>", "<r a='{}'/>", "<r><![CDATA[{}]]></r>",
        "<r><![CDATA[one{}]]></r>", "<r><!--{}--></r>", "<r><?p {}?></r>", "<r{}/>", "<r/>{}"}) {
    expect_named(form, "\x10", "the control character U+0010 is not allowed");
    expect_named(form, "\xEF\xBF\xBF", "the character U+FFFF is not allowed");
    expect_named(form, "\xED\xA0\xBD", "U+D83D is half of a surrogate pair");
  }
  for (const char* form : {"<r>{}</r>", "<r a='{}'/>"}) {
    expect_named(form, "&#16;", "the control character U+0010 is not allowed");
    expect_named(form, "&#55357;&#56832;", "U+D83D is half of a surrogate pair");
    expect_named(form, "&#x110000;", "past U+10FFFF");
  }
}

TEST(ForbiddenCharacters, AreNamedInJsonWhereverABlockEnds) {
  const std::string half = "half of a surrogate pair";
  const std::vector<std::pair<std::string, std::string>> causes{{R"(\ud83d)", half},
                                                                {R"(\uD83D and more)", half},
                                                                {R"(\ud83d\n)", half},
                                                                {R"(\ud83d\u0041)", half},
                                                                {R"(\ud83d\ud83d)", half},
                                                                {R"(\ude00)", half},
                                                                {"\xED\xA0\xBD", half},
                                                                {"a\x10", "U+0010"},
                                                                {"a\n", "U+000A, a line break"},
                                                                {R"(\\ud83d\q)", "not valid"},
                                                                {R"(\ud83d\ude00\q)", "not valid"}};
  for (const auto& [written, cause] : causes) {
    for (std::size_t inside = 0; inside < 24; ++inside)
      expect_refusal("a.json", std::string(65536 - inside, ' ') + "[\"" + written + "\"]", cause);
  }
}

TEST(JsonBlocks, MoveOnWhereNoCharacterStarts) {
  expect_refusal("a.json", "[\"" + std::string(200'000, '\x80') + "\"]", "not UTF-8");
  expect_refusal("a.json", std::string(200'000, '\x80'), "not UTF-8");
}

TEST(XmlOpening, BlanksBeforeTheDeclarationCountAsLines) {
  for (const std::string mark : {"", "\xEF\xBB\xBF"}) {
    for (const std::int64_t lines : {1, 32'767, 32'768, 100'000}) {
      const std::string opening = mark + times(static_cast<std::size_t>(lines), "\r\n") +
                                  " <?xml version='1.0' encoding='utf-8'?>";
      EXPECT_EQ(read_delivery("a.xml", opening + "<r><?p?>é</r>").events, "<r><?p ?>é</>");
      const Reading bad = read_delivery("a.xml", opening + "\n<r></a>");
      ASSERT_TRUE(bad.fault);
      EXPECT_EQ(bad.fault->at.line, lines + 2);
    }
  }
}

TEST(Entities, ExpandOnceAtEachReference) {
  EXPECT_EQ(read_delivery("a.xml",
                          "<!DOCTYPE r [<!ENTITY t 'x&#38;amp;y'><!ENTITY e '<n:b>&t;</n:b>'>"
                          "<!ATTLIST r d CDATA '&t;'>]><r xmlns:n='u' a='&t;'>&t;&e;&e;&t;</r>")
                .events,
            "<r xmlns:n=u a='x&y' d='x&y'>x&y<{u}n:b>x&y</><{u}n:b>x&y</>x&y</>");
}

TEST(Entities, BombsAreRefusedByName) {
  const std::string limit = "entities expand past the limit";
  for (const char* base : {"lol", "", "<a/>"}) {
    expect_refusal("a.xml", entity_tower(base) + "]><r>&e12;</r>", limit);
  }
  const std::string tower = entity_tower("lol");
  expect_refusal("a.xml", tower + "]><r a='&e12;'/>", limit);
  expect_refusal("a.xml", tower + "<!ATTLIST r a CDATA '&e12;'>]><r/>", limit);
  expect_refusal("a.xml", parameter_tower() + "]><r/>", limit);

  const std::string large = "'" + std::string(50'000, 'x') + "'>]>";
  expect_refusal("a.xml", "<!DOCTYPE r [<!ENTITY e " + large + "<r>" + times(9000, "&e;") + "</r>",
                 limit);
  expect_refusal("a.xml",
                 "<!DOCTYPE r [<!ATTLIST a b CDATA " + large + "<r>" + times(900, "<a/>") + "</r>",
                 limit);
}

TEST(Entities, ThatContainThemselvesAreRefused) {
  for (const std::string root : {"<r>&a;</r>", "<r b='&a;'/>"}) {
    expect_refusal("a.xml", "<!DOCTYPE r [<!ENTITY a '&b;'><!ENTITY b '&a;'>]>" + root, "entit");
  }
}

TEST(Entities, NeverOpenAnotherFile) {
  const Site site;
  site.write("other", "<!ENTITY e 'outside'>");
  const int watcher = inotify_init1(IN_NONBLOCK);
  ASSERT_GE(inotify_add_watch(watcher, site.path("other").c_str(), IN_OPEN), 0);
  const std::string other = "SYSTEM '" + site.path("other") + "'";

  expect_refusal("a.xml", "<!DOCTYPE r [<!ENTITY e " + other + ">]><r>&e;</r>", "never opened");
  expect_refusal("a.xml", "<!DOCTYPE r [<!ENTITY e " + other + ">]><r a='&e;'/>", "never opened");
  expect_refusal("a.xml", "<!DOCTYPE r " + other + "><r>&e;</r>", "not declared");
  expect_refusal("a.xml", "<!DOCTYPE r [<!ENTITY % p " + other + ">%p;]><r>&e;</r>",
                 "not declared");
  EXPECT_EQ(read_delivery("a.xml", "<!DOCTYPE r " + other + "><r>1</r>").events, "<r>1</>");
  EXPECT_EQ(read_delivery("a.xml", "<include xmlns='http://www.w3.org/2001/XInclude' href='" +
                                       site.path("other") + "'/>")
                .verdict(),
            "whole");

  std::array<char, 256> event{};
  EXPECT_LT(read(watcher, event.data(), event.size()), 0);
  site.read("other");
  EXPECT_GT(read(watcher, event.data(), event.size()), 0) << "the watch would miss an opening";
  close(watcher);
}

TEST(Nesting, IsAllowedUpToTheLimit) {
  const std::string limit = "deeper than the limit of 256";
  const auto xml = [](std::size_t depth) { return times(depth, "<a>") + times(depth, "</a>"); };
  const auto objects = [](std::size_t depth) {
    return times(depth, "{\"a\":") + "1" + times(depth, "}");
  };
  EXPECT_EQ(read_delivery("a.xml", xml(256)).verdict(), "whole");
  EXPECT_EQ(read_delivery("a.json", objects(256)).verdict(), "whole");
  for (const std::size_t depth : {257, 300'000}) {
    expect_refusal("a.xml", xml(depth), limit);
    expect_refusal("a.xml", times(depth, "<a>"), limit);
    expect_refusal("a.xml", "<!DOCTYPE r [<!ENTITY e '" + xml(depth) + "'>]><r>&e;</r>", limit);
    expect_refusal("a.json", objects(depth), limit);
    expect_refusal("a.json", times(depth, "["), limit);
  }
}

}  // namespace
}  // namespace millrace::testing
