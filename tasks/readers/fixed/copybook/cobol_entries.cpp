#include "tasks/readers/fixed/copybook/cobol_entries.h"

#include <algorithm>
#include <map>

#include "tasks/system/parsing.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

constexpr std::size_t kMostEntries = 10'000;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<CobolUsage> usage_named(std::string word) {
  static const std::map<std::string, CobolUsage> kUsages{
      {"DISPLAY", CobolUsage::display},       {"COMP-3", CobolUsage::packed},
      {"PACKED-DECIMAL", CobolUsage::packed}, {"COMP", CobolUsage::binary},
      {"COMP-4", CobolUsage::binary},         {"BINARY", CobolUsage::binary},
      {"COMP-5", CobolUsage::native_binary}};
  if (word.starts_with("COMPUTATIONAL")) word.erase(4, 9);
  const auto found = kUsages.find(word);
  return found != kUsages.end() ? std::optional(found->second) : std::nullopt;
}

// Includes the usages that are not supported, so that none passes for a name.
bool starts_clause(const std::string& word) {
  const std::string_view stem = std::string_view(word).substr(0, word.rfind('-'));
  return usage_named(word) ||
         (is_one_of(stem, {"COMP", "COMPUTATIONAL", "DISPLAY"}) &&
          word.size() == stem.size() + 2) ||
         is_one_of(word, {".",           "PIC",          "PICTURE",      "USAGE",
                          "REDEFINES",   "OCCURS",       "SIGN",         "LEADING",
                          "TRAILING",    "SYNC",         "SYNCHRONIZED", "SYNCHRONISED",
                          "JUST",        "JUSTIFIED",    "BLANK",        "VALUE",
                          "VALUES",      "INDEXED",      "ASCENDING",    "DESCENDING",
                          "DEPENDING",   "POINTER",      "INDEX",        "NATIONAL",
                          "BINARY-CHAR", "BINARY-SHORT", "BINARY-LONG",  "BINARY-DOUBLE",
                          "FLOAT-SHORT", "FLOAT-LONG"});
}

class EntryParser {
 public:
  explicit EntryParser(std::vector<CobolWord> words) : words_(std::move(words)) {}

  std::vector<CobolEntry> parse() {
    std::vector<CobolEntry> entries;
    while (at_ < words_.size()) {
      entry_ = {.line = words_[at_].line};
      const std::string first = take();
      const std::size_t level =
          first.size() <= 2 ? parse_number<std::size_t>(first).value_or(0) : 0;
      if (first == "FD" || level == 66 || level == 78 || level == 88) {
        pass_entry();
      } else if ((level >= 1 && level <= 49) || level == 77) {
        read_entry(static_cast<int>(level));
        if (level != 77) entries.push_back(entry_);
      } else if (is_one_of(first, {"COPY", "REPLACE"})) {
        throw CopybookError(entry_.line, first + " is not supported; put the text in its place");
      } else if (first != ".") {
        throw CopybookError(entry_.line, "expected a level number, and found " + in_quotes(first));
      }
      if (entries.size() > kMostEntries)
        throw CopybookError(entry_.line, "there are more entries than the limit of 10,000");
    }
    if (entries.empty()) throw CopybookError(1, "it describes no field");
    return entries;
  }

 private:
  const std::string& next_word() const {
    if (at_ == words_.size()) entry_.refuse("the entry does not end with a period");
    return words_[at_].text;
  }
  std::string take() {
    std::string word = next_word();
    ++at_;
    return word;
  }
  bool take_if(std::initializer_list<std::string_view> words) {
    const bool is_next = is_one_of(next_word(), words);
    at_ += is_next ? 1 : 0;
    return is_next;
  }
  std::string take_operand(const std::string& clause) {
    if (next_word() == ".") entry_.refuse(clause + " is incomplete");
    return take();
  }

  // For an entry that takes up no room.
  void pass_entry() {
    while (!take_if({"."})) {
      if (is_one_of(take(), {"PIC", "PICTURE", "OCCURS", "REDEFINES"}))
        entry_.refuse("the entry does not end with a period");
    }
  }

  void read_entry(int level) {
    entry_.level = level;
    if (!take_if({"FILLER"}) && !starts_clause(next_word())) entry_.name = take();
    while (!take_if({"."})) read_clause();
  }

  void read_clause() {
    if (take_if({"PIC", "PICTURE"})) {
      take_if({"IS"});
      if (!entry_.picture.empty()) entry_.refuse("it has two pictures");
      entry_.picture = take_operand("PICTURE");
    } else if (take_if({"REDEFINES"})) {
      entry_.redefines = take_operand("REDEFINES");
    } else if (take_if({"OCCURS"})) {
      read_occurs();
    } else if (is_one_of(next_word(), {"SIGN", "LEADING", "TRAILING"})) {
      read_sign();
    } else if (take_if({"SYNC", "SYNCHRONIZED", "SYNCHRONISED"})) {
      take_if({"LEFT", "RIGHT"});
      entry_.is_synchronized = true;
    } else if (take_if({"BLANK"})) {
      take_if({"WHEN"});
      take_operand("BLANK WHEN ZERO");
      entry_.is_blank_when_zero = true;
    } else if (!pass_clause()) {
      read_usage();
    }
  }

  // Passes a clause that says nothing about the record's bytes.
  bool pass_clause() {
    if (take_if({"VALUE", "VALUES"})) {
      take_if({"IS", "ARE"});
      take_if({"ALL"});
      take_operand("VALUE");
    } else if (take_if({"JUST", "JUSTIFIED"})) {
      take_if({"RIGHT"});
    } else if (take_if({"ASCENDING", "DESCENDING", "INDEXED"})) {
      while (!starts_clause(next_word()) && !parse_number<std::size_t>(next_word())) take();
    } else {
      return take_if({"IS", "GLOBAL", "EXTERNAL"});
    }
    return true;
  }

  void read_usage() {
    if (take_if({"USAGE"})) take_if({"IS"});
    const std::string word = take_operand("USAGE");
    if (parse_number<std::size_t>(word)) entry_.refuse("the entry does not end with a period");
    entry_.usage = usage_named(word);
    if (!entry_.usage) {
      entry_.refuse(
          printable(word) +
          " is not supported; to pass over the field, make it a FILLER PIC X(n) of its size");
    }
  }

  void read_sign() {
    if (take_if({"SIGN"})) take_if({"IS"});
    const bool is_leading = take_if({"LEADING"});
    if (!is_leading && !take_if({"TRAILING"})) entry_.refuse("SIGN is LEADING or TRAILING");
    entry_.sign = {is_leading, take_if({"SEPARATE"})};
    take_if({"CHARACTER"});
  }

  std::size_t take_count() {
    const std::string word = take_operand("OCCURS");
    const auto count = parse_number<std::size_t>(word);
    if (!count) entry_.refuse("OCCURS needs a number, and has " + in_quotes(word));
    return *count;
  }

  void read_occurs() {
    CobolOccurs occurs{.most = take_count()};
    const bool has_range = take_if({"TO"});
    if (has_range) occurs = {occurs.most, take_count()};
    take_if({"TIMES"});
    if (take_if({"DEPENDING"})) {
      take_if({"ON"});
      occurs.depending_on = take_operand("DEPENDING ON");
      while (take_if({"OF", "IN"})) occurs.depending_on += " OF " + take_operand("DEPENDING ON");
    } else if (has_range) {
      entry_.refuse("OCCURS with TO needs DEPENDING ON");
    }
    if (occurs.most == 0 || occurs.least > occurs.most)
      entry_.refuse("OCCURS allows no occurrence");
    entry_.occurs = std::move(occurs);
  }

  std::vector<CobolWord> words_;
  std::size_t at_ = 0;
  CobolEntry entry_;
};

}  // namespace

void CobolEntry::refuse(const std::string& why) const {
  throw CopybookError(line, name.empty() ? why : printable(name) + ": " + why);
}

// The free form goes first, because it passes over nothing: sequence numbers make it fail, whereas
// the fixed form could take code for them.
std::vector<CobolEntry> cobol_entries(std::string_view source) {
  try {
    return EntryParser(cobol_words(source, SourceForm::free)).parse();
  } catch (const CopybookError& as_free) {
    try {
      return EntryParser(cobol_words(source, SourceForm::fixed)).parse();
    } catch (const CopybookError& as_fixed) {
      // The form that the text really has gets further.
      const bool has_margin =
          std::string_view(as_free.what()).find("level number") != std::string_view::npos;
      if (as_fixed.line > as_free.line || (as_fixed.line == as_free.line && has_margin)) throw;
      throw as_free;
    }
  }
}

}  // namespace millrace
