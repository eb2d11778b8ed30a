#include "tasks/readers/xml/xml_faults.h"

#include <fmt/core.h>
#include <libxml/xmlerror.h>

#include "tasks/readers/forbidden_characters.h"
#include "tasks/readers/xml/dtd.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::string_view kSetEncoding =
    "Have the sender declare the encoding that the file really has, or set `encoding:` "
    "(--encoding) to it, such as UTF-8 or windows-1252.";

Fault opening_fault(std::string cause, std::string_view remedy) {
  return {std::move(cause), std::string(remedy)};
}

// The encoding that an ASCII-compatible declaration names, or nothing.
std::string_view declared_encoding(std::string_view text) {
  if (!text.starts_with("<?xml") || text.find("?>") == std::string_view::npos) return {};
  text = text.substr(0, text.find("?>"));
  const std::size_t open = text.find_first_of("\"'", text.find("encoding"));
  if (open == std::string_view::npos) return {};
  text.remove_prefix(open + 1);
  return text.substr(0, text.find_first_of("\"'"));
}

// libxml2 stops at such a character, but often blames the CDATA section or tag that it is in.
std::optional<std::uint32_t> forbidden_character(const XmlError& error) {
  if (error.code == XML_ERR_INVALID_CHAR && error.message.find("CharRef") != std::string_view::npos)
    return error.number;
  const std::string_view rest = error.rest;
  if (!rest.empty() && static_cast<unsigned char>(rest[0]) < 0x20 && !is_space(rest[0]))
    return rest[0];
  if (rest.starts_with("\xEF\xBF\xBE")) return 0xFFFE;
  if (rest.starts_with("\xEF\xBF\xBF")) return 0xFFFF;
  return surrogate_at_start(rest);
}

Fault not_allowed_in_xml(std::uint32_t code) {
  if (is_surrogate(code)) return half_of_pair(code_point(code));
  if (code > 0x10FFFF) {
    return {"a character reference is past U+10FFFF, the last character",
            "Have the sender correct its number."};
  }
  return {fmt::format("the {}character {} is not allowed in XML", code < 0x20 ? "control " : "",
                      code_point(code)),
          "Have the sender leave it out: neither CDATA nor a reference may hold it."};
}

Fault several_documents() {
  return {"the file holds several documents: a second one starts here",
          "Split it into one file for each, which may go into one archive, or have the sender put "
          "them under one root element."};
}

Fault after_the_root(std::string_view rest) {
  if (rest.starts_with(kUtf8Mark)) rest = trim(rest.substr(kUtf8Mark.size()));
  if (rest.starts_with('<') && !rest.starts_with("</")) return several_documents();
  return {fmt::format("{} follows the root element", in_quotes(cut(rest, 20))),
          "Remove what follows the root's end tag."};
}

}  // namespace

std::optional<Fault> fault_in_opening(std::string_view opening, bool encoding_forced) {
  const bool marked = opening.starts_with(kUtf8Mark);
  if (marked) opening.remove_prefix(kUtf8Mark.size());
  if (marked && opening.starts_with(kUtf8Mark)) {
    return opening_fault("the file starts with two byte order marks",
                         "Remove one (the first three bytes), and have the sender stop adding it.");
  }
  if (opening.starts_with("\x1F\x8B") || opening.starts_with("PK\x03\x04")) {
    return opening_fault("the file is compressed, but its name does not say so",
                         "Give it the extension .gz, .tar.gz or .zip that fits.");
  }
  if (encoding_forced && opening.starts_with("\xC3\xAF\xC2\xBB\xC2\xBF")) {
    return opening_fault(
        "the byte order mark says UTF-8, but `encoding` (--encoding) says otherwise",
        "Leave that setting out for this file.");
  }
  const std::string declared = lower(encoding_forced ? "" : declared_encoding(opening));
  if (declared.starts_with("utf-16") || declared.starts_with("utf-32") || declared == "utf16") {
    return opening_fault(fmt::format("the declaration says encoding {}, but the bytes are {}",
                                     in_quotes(declared), marked ? "UTF-8" : "8-bit text"),
                         kSetEncoding);
  }
  if (marked && !declared.empty() && declared != "utf-8" && declared != "utf8") {
    return opening_fault(
        fmt::format("the declaration says encoding {}, but the byte order mark says UTF-8",
                    in_quotes(declared)),
        kSetEncoding);
  }
  return std::nullopt;
}

Fault explain_xml_error(const XmlError& error) {
  const std::string_view rest = error.rest;
  const std::string words(trim(error.message.substr(0, error.message.find('\n'))));
  if (rest.starts_with('\0')) return {"there is a NUL byte here", "Have the file sent again."};
  if (const auto code = forbidden_character(error); code && error.code != XML_ERR_DOCUMENT_EMPTY)
    return not_allowed_in_xml(*code);
  if (words.find("not proper UTF-8") != std::string::npos) {
    return {fmt::format("the bytes at {} are not UTF-8, and no other encoding is declared",
                        in_quotes(rest.substr(0, std::min<std::size_t>(rest.find('<'), 16)))),
            std::string(kSetEncoding)};
  }
  switch (error.code) {
    case XML_I18N_CONV_FAILED:
      // UTF-16 has no other bytes that are invalid.
      if (error.encoding.starts_with("UTF-16")) return half_of_pair("the UTF-16 here");
      return {"the bytes are not valid in the declared encoding", std::string(kSetEncoding)};
    case XML_ERR_UNSUPPORTED_ENCODING:
    case XML_ERR_INVALID_ENCODING:
      return {words, std::string(kSetEncoding)};
    case XML_ERR_DOCUMENT_EMPTY:
      return {fmt::format("this is not XML: it starts with {}", in_quotes(rest.substr(0, 20))),
              "Keep such files out with `match`, or give a JSON file the extension .json."};
    case XML_ERR_DOCUMENT_END:
      return after_the_root(rest);
    case XML_ERR_RESERVED_XML_NAME:
      if (error.has_root) return several_documents();
      return {"the XML declaration is not the first thing in the file",
              "Move it before the comment or other markup that precedes it."};
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
      return {"an & does not start a reference", "Write a literal & as &amp;."};
    case XML_ERR_INVALID_CHAR:
      return {"a character is not allowed in XML: " + words,
              "Have the sender leave control characters out."};
    case XML_NS_ERR_UNDEFINED_NAMESPACE:
      return {words, "Declare the prefix with an xmlns attribute."};
    default:
      break;
  }
  if (words.starts_with("xmlParseEntityRef: no name")) {
    return explain_xml_error({.code = XML_ERR_ENTITYREF_SEMICOL_MISSING});
  }
  return {"the XML is not well-formed: " + words,
          "Correct the file at that place, or have the sender deliver it again."};
}

Fault external_entity(std::string_view name, Position at) {
  return {fmt::format("&{}; is an external entity, and those are never opened", name),
          "Have the sender put its text into the file.", at};
}

Fault undeclared_entity(std::string_view name, const Dtd* dtd, Position at) {
  if (dtd == nullptr) {
    return {fmt::format("the entity &{}; is not declared in the file", name),
            "Name a local copy of the DTD that declares it with `dtd:` (--dtd), or have the sender "
            "write the character itself.",
            at};
  }
  return {fmt::format("the entity &{}; is not declared in the file or in {}", name,
                      shown_path(dtd->path())),
          dtd->unread_parts().empty() ? "Declare it there."
                                      : fmt::format("Declare it there: {}.", dtd->unread_parts()),
          at};
}

bool may_be_cut_off(int code, std::string_view rest) {
  if (rest.find('>') != std::string_view::npos) return false;
  switch (code) {
    case XML_ERR_TAG_NAME_MISMATCH:  // reported once the end tag is complete
    case XML_ERR_ENTITY_LOOP:
      return false;
    case XML_ERR_DOCUMENT_EMPTY:
      return rest.empty() || rest.starts_with('<');
    case XML_ERR_DOCUMENT_END:  // only a comment or an instruction may still follow
      return std::string_view("<!--").starts_with(rest);
    default:
      return true;
  }
}

}  // namespace millrace
