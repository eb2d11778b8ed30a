#include "tasks/readers/csv/csv_names.h"

#include <fmt/core.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <set>

#include "tasks/expression/unicode.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using SignWords = std::map<char32_t, std::string_view>;

// These signs are the same as their words: "VAT %" is "VAT percent".
const SignWords kUnitWords{
    {U'%', "percent"}, {U'€', "eur"}, {U'$', "dollar"}, {U'£', "pound"}, {U'¥', "yen"}};

// These are spelled out in names only. A sign beyond ASCII needs no quotes in SQL, so it can stay.
const SignWords kSignWords{
    {U'+', "plus"}, {U'-', "minus"},     {U'#', "number"}, {U'<', "lt"},    {U'>', "gt"},
    {U'=', "eq"},   {U'&', "and"},       {U'@', "at"},     {U'*', "star"},  {U'?', "question"},
    {U'!', "bang"}, {U'/', "slash"},     {U'~', "tilde"},  {U'^', "caret"}, {U'°', "deg"},
    {U'№', "no"},   {U'±', "plus_minus"}};

std::string spelled(char32_t sign, const SignWords& words) {
  const auto found = words.find(sign);
  return found != words.end() ? std::string(found->second) : "";
}

enum class Character { word, blank, bracket, joiner, sign, unseen };

bool is_of(char32_t code, std::uint32_t categories) {
  return (U_GET_GC_MASK(static_cast<UChar32>(code)) & categories) != 0;
}

Character character_of(char32_t code) {
  if (expression::is_part_of_word(code)) return Character::word;
  if (is_of(code, U_GC_CF_MASK)) return Character::unseen;
  if (code == '/' || is_of(code, U_GC_PD_MASK)) return Character::joiner;
  if (is_of(code, U_GC_PS_MASK | U_GC_PE_MASK)) return Character::bracket;
  const bool separates =
      is_of(code, U_GC_Z_MASK | U_GC_CC_MASK | U_GC_PC_MASK | U_GC_PI_MASK | U_GC_PF_MASK) ||
      std::u32string_view(U".,:;'\"`|\\·、。，：；").find(code) != std::u32string_view::npos;
  return separates ? Character::blank : Character::sign;
}

// In lower case, and with accents composed.
std::u32string characters_of(std::string_view header) {
  std::string composed;
  icu::StringByteSink<std::string> sink(&composed);
  UErrorCode status = U_ZERO_ERROR;
  // ICU makes it at the first call, under a guard that ThreadSanitizer cannot see.
  static const icu::Normalizer2* const kComposer = icu::Normalizer2::getNFCInstance(status);
  kComposer->normalizeUTF8(0, {header.data(), static_cast<std::int32_t>(header.size())}, sink,
                           nullptr, status);
  std::u32string codes;
  for (std::string_view rest = composed; !rest.empty();) {
    const char32_t code = expression::decode(expression::take_first(rest));
    if (character_of(code) != Character::unseen)
      codes += code == U'−' ? U'-' : expression::to_lower(code);
  }
  return codes;
}

// True for the dash of "E-Mail" and "Price - net", but not of "Amount (-)", "Rh-" or "Temp -5".
bool joins_words(std::u32string_view text, std::size_t at) {
  const auto is_solid = [](char32_t code) { return character_of(code) != Character::blank; };
  const auto* const here = text.begin() + at;
  const auto before = std::find_if(std::reverse_iterator(here), text.rend(), is_solid);
  const auto* const after = std::find_if(here + 1, text.end(), is_solid);
  if (before == text.rend() || after == text.end()) return false;
  if (before.base() != here && after == here + 1 && is_of(*after, U_GC_ND_MASK)) return false;
  const auto is_wordy = [](char32_t code, std::uint32_t bracket) {
    return character_of(code) == Character::word || is_of(code, bracket) ||
           kUnitWords.contains(code);
  };
  return is_wordy(*before, U_GC_PE_MASK) && is_wordy(*after, U_GC_PS_MASK);
}

// Each word and each sign of a header.
std::vector<std::u32string> tokens_of(std::string_view header) {
  const std::u32string text = characters_of(header);
  std::vector<std::u32string> tokens;
  bool in_word = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const Character kind = character_of(text[at]);
    if (kind == Character::word && in_word) {
      tokens.back() += text[at];
    } else if (kind == Character::word || kind == Character::sign) {
      tokens.emplace_back(1, text[at]);
    } else if (kind == Character::joiner && !joins_words(text, at)) {
      tokens.emplace_back(1, text[at] == '/' ? U'/' : U'-');
    }
    in_word = kind == Character::word;
  }
  return tokens;
}

// Only the first character of a token can be a sign.
std::string spelled(const std::u32string& token) {
  if (std::string unit = spelled(token[0], kUnitWords); !unit.empty()) return unit;
  std::string text;
  for (const char32_t code : token) text += expression::encode(code);
  return text;
}

}  // namespace

std::string spelled_words(std::string_view header, bool keeps_signs) {
  std::string words;
  bool parted = false;
  while (!header.empty()) {
    const char32_t code = expression::decode(expression::take_first(header));
    const std::string unit = spelled(code, kUnitWords);
    const bool is_kept = keeps_signs
                             ? code > ' ' && code != '_' && code != U'\u00A0' && code != U'\uFEFF'
                             : is_of(code, U_GC_L_MASK | U_GC_ND_MASK | U_GC_MN_MASK);
    if (is_kept || !unit.empty()) {
      if ((parted || !unit.empty()) && !words.empty()) words += '_';
      words += unit.empty() ? expression::encode(expression::to_lower(code)) : unit;
    }
    parted = !is_kept || !unit.empty();
  }
  return words;
}

void number_repeated(std::vector<std::string>& names) {
  std::set<std::string> taken;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = names[i].empty() ? fmt::format("column_{}", i + 1) : names[i];
    names[i] = name;
    for (int number = 2; !taken.insert(names[i]).second; ++number)
      names[i] = fmt::format("{}_{}", name, number);
  }
}

std::string header_key(std::string_view header) {
  std::string key;
  for (std::u32string& token : tokens_of(header)) {
    // Greek has two small letters for one capital.
    std::ranges::replace(token, U'ς', U'σ');
    // "1.5" is not "15".
    if (!key.empty() && is_digit(key.back()) && token[0] >= '0' && token[0] <= '9') key += '_';
    key += spelled(token);
  }
  return key.empty() ? std::string(trim(header)) : key;
}

int find_header(std::span<const std::string> headers, std::string_view wanted) {
  const auto find = [&](const std::string& sought, const auto& spell) {
    int found = -1;
    for (std::size_t i = 0; i < headers.size(); ++i) {
      if (spell(headers[i]) == sought) found = found == -1 ? static_cast<int>(i) : -2;
    }
    return found;
  };
  const int by_key = find(header_key(wanted), header_key);
  if (by_key == -1) return find(lower(wanted), column_name);
  if (by_key >= 0) return by_key;
  // "Re sign" and "Resign" have one key, so the closer spelling decides.
  const auto closely = [](std::string_view header) { return spelled_words(header, true); };
  const int by_spelling = find(closely(wanted), closely);
  return by_spelling >= 0 ? by_spelling : -2;
}

std::string without_ornaments(std::string_view header) {
  std::string rest;
  for (const char32_t code : characters_of(header)) {
    const bool is_ornament = std::u32string_view(U"#№°*?!&@/™®").find(code) != std::u32string::npos;
    rest += is_ornament ? " " : expression::encode(code);
  }
  return rest;
}

std::string column_name(std::string_view header) {
  std::vector<std::string> words;
  for (const std::u32string& token : tokens_of(header)) {
    const std::string word = spelled(token[0], kSignWords);
    words.push_back(word.empty() ? spelled(token) : word);
  }
  return join(words, "_");
}

std::vector<std::string> column_names(std::span<const std::string> headers) {
  std::vector<std::string> names(headers.size());
  std::ranges::transform(headers, names.begin(), column_name);
  number_repeated(names);
  return names;
}

}  // namespace millrace
