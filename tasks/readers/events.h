// What every parser reports and every shredder consumes. JSON is told in XML's terms: a key is an
// element, and a list is that element repeated.
#pragma once

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/readers/table/known_headers.h"
#include "tasks/system/error.h"

namespace millrace {

inline constexpr std::string_view kXmlNamespace = "http://www.w3.org/XML/1998/namespace";
inline constexpr std::string_view kXsiNamespace = "http://www.w3.org/2001/XMLSchema-instance";

struct Name {
  std::string_view local;
  std::string_view space;  // the namespace's URI, or empty
  std::string_view prefix;
};

struct Attribute {
  Name name;
  std::string_view value;

  bool is_nil_flag() const { return name.local == "nil" && name.space == kXsiNamespace; }
  bool says_nil() const { return is_nil_flag() && (value == "true" || value == "1"); }
};

struct NamespaceDeclaration {
  std::string_view prefix;
  std::string_view uri;
};

// The names stay valid until the element ends; the rest only during the call.
struct StartTag {
  enum class Form {
    single,
    list_item,   // known to repeat, even if it is the only one
    empty_list,  // stands for no element at all; end() follows at once
  };

  enum class Type : std::uint8_t { text, number, boolean, null, object };  // XML has only text

  Name name;
  std::span<const Attribute> attributes;
  std::span<const NamespaceDeclaration> declarations;
  bool nil = false;
  Form form = Form::single;
  Type type = Type::text;
  std::int32_t line_breaks =
      0;  // inside the tag, if lines are needed and the locator is at its end
};

class Locator {
 public:
  virtual ~Locator() = default;
  virtual Position position() const = 0;
};

struct DocumentFacts {
  const Locator* locator = nullptr;      // null if the parser cannot tell where it is
  bool all_whitespace = true;            // false: blanks beside child elements are left out
  bool json = false;                     // the root's name is made up, and there may be many roots
  const Locator* line_finder = nullptr;  // without `locator`: gives the line of a start tag

  Position position() const { return locator != nullptr ? locator->position() : Position(); }
  Position start_of(const StartTag& tag) const {
    if (line_finder != nullptr) return line_finder->position();
    return tag.line_breaks == 0 ? position() : Position{position().line - tag.line_breaks};
  }
};

struct SheetFacts {
  std::string_view name;
  bool has_twin = false;  // another of its workbook differs only in case, spacing or separators
};

// The head of a document that is one table. Its rows are told as a list of records.
struct TableHead {
  std::string_view file;
  std::span<const std::string> headers;
  Position at;
  std::string_view root;       // the name of the records
  bool root_is_fixed = false;  // if not, an unlike table may get another
  std::optional<SheetFacts> sheet;
};

// The element names for a table's rows, and for each of its columns.
struct TableNames {
  std::string root;
  std::vector<std::string> columns;
};

struct PlainColumns;

// Any call may throw BadData. After an exception, the next call is begin_document.
class DocumentEvents {
 public:
  virtual ~DocumentEvents() = default;
  virtual bool needs_all_whitespace() const = 0;
  virtual bool needs_lines() const { return false; }
  // False if only the shape counts. A large table then tells just one row, since all have the same.
  virtual bool needs_all_rows() const { return true; }
  virtual void begin_document(const DocumentFacts& facts) = 0;
  // The headers that earlier tables have had, which help to find the next one's.
  virtual const KnownHeaders& known_headers() {
    static const KnownHeaders kNone;
    return kNone;
  }
  // Comes before a table's first row. Returns nothing if it leaves the names to the parser.
  virtual std::optional<TableNames> name_table(const TableHead& /*head*/) { return std::nullopt; }
  // Comes after a table's first row. Unless it is null, the parser may itself add the further rows
  // that the result takes, and leave out their events. It is valid until the next call.
  virtual const PlainColumns* plain_columns(const TableNames& /*names*/) { return nullptr; }
  // For the time between two roots: true if what the next ones give no longer depends on any other.
  virtual bool takes_roots_apart() const { return false; }
  virtual void start(const StartTag& tag) = 0;
  // One run of text may come in several pieces.
  virtual void text(std::string_view piece) = 0;
  // A comment or processing instruction, as the three pieces of its source.
  virtual void markup(std::string_view /*open*/, std::string_view /*body*/,
                      std::string_view /*close*/) {}
  virtual void end() = 0;
  // Stands for start(), text() and end() of an XML element that holds nothing but text. Most
  // elements do, so a consumer may have a shorter way for them.
  virtual void leaf(const StartTag& tag, std::string_view value) {
    start(tag);
    if (!value.empty()) text(value);
    end();
  }
  virtual void end_document() = 0;
};

// The quick way of reading gave up part-way. Discard its rows and read the delivery again the
// careful way, which has the last word.
class ReadCarefully : public std::exception {};

// The bytes are not a document of the expected format.
class Malformed : public BadData {
 public:
  using BadData::BadData;
};

}  // namespace millrace
