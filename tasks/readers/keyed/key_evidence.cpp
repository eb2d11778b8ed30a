#include "tasks/readers/keyed/key_evidence.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// From this many keys on, a form that real fields sometimes have counts as evidence.
constexpr std::ptrdiff_t kManyCodes = 3;
constexpr std::ptrdiff_t kManyNumbered = 16;
constexpr std::ptrdiff_t kManyIds = 50;
constexpr std::ptrdiff_t kManyWords = 100;

constexpr std::string_view kKeyDigits = "0123456789";

struct KeySpelling {
  explicit KeySpelling(std::string_view text) : key(text) {
    for (std::size_t at = 0; at < key.size(); ++at) {
      const char c = key[at];
      digits += is_digit(c) ? 1 : 0;
      numbers += is_digit(c) && (at == 0 || !is_digit(key[at - 1])) ? 1 : 0;
      capitals += c >= 'A' && c <= 'Z' ? 1 : 0;
      small += (c >= 'a' && c <= 'z') || !is_ascii(c) ? 1 : 0;
    }
  }

  // 17, 2026-01-05T09:30Z, ORD-1001, A123
  bool is_mostly_digits() const {
    return (digits > 0 && capitals + small == 0) || (digits >= 4 && digits > capitals + small) ||
           (digits >= 3 && small == 0 && key.find('_') == std::string_view::npos);
  }
  // 2026-01, 2026-01-05T09:30Z, 5.1.2026
  bool is_date() const { return digits >= 6 && numbers > 1 && capitals + small <= 2; }
  // A UUID or a hash.
  bool is_hex() const {
    return key.size() >= 7 && digits > 0 &&
           key.find_first_not_of("0123456789abcdefABCDEF-") == std::string_view::npos;
  }
  // Letters of both cases at random. No word has so many capitals inside it.
  bool is_token() const {
    return key.size() >= 14 && capitals * 4 >= key.size() && small * 5 >= key.size() &&
           key.find(' ') == std::string_view::npos;
  }
  bool is_address() const {
    const std::size_t at = key.find('@', 1);
    return at != std::string_view::npos && key.find('.', at) != std::string_view::npos;
  }
  bool is_id() const { return is_mostly_digits() || is_hex() || is_token() || is_address(); }
  // AAPL, DE
  bool is_code() const { return capitals > 0 && small == 0 && key.size() <= 5; }
  // The letters that a key such as user_17 starts with.
  std::string stem() const {
    return lower(key.substr(0, std::ranges::find_if_not(key, is_letter) - key.begin()));
  }

  std::string_view key;
  std::size_t digits = 0;
  std::size_t numbers = 0;  // runs of digits
  std::size_t capitals = 0;
  std::size_t small = 0;
};

bool has_digit(std::string_view key) {
  return key.find_first_of(kKeyDigits) != std::string_view::npos;
}

bool is_container(const Member& member) {
  return member.holds_object || member.holds_list;
}

// What a value is made of. Keys that may be data themselves count as one.
std::set<std::string> shape_of(const Member& member) {
  std::set<std::string> shape;
  if (member.holds_list && !member.holds_object) shape.insert("[]");
  for (const std::string& field : member.fields)
    shape.insert(has_digit(field) || KeySpelling(field).is_id() ? "#" : field);
  return shape;
}

class KeyJudge {
 public:
  KeyJudge(const std::string& name, const std::vector<Member>& members)
      : name_(lower(name)), members_(members), containers_(count(is_container)) {
    std::map<std::string, std::ptrdiff_t> uses;
    for (const Member& member : members) {
      for (const std::string& field : shape_of(member)) ++uses[field];
    }
    for (const auto& [field, times] : uses) {
      if (times * 3 >= containers_ * 2) common_fields_.insert(field);
    }
  }

  std::optional<KeyVerdict> run() const {
    const std::ptrdiff_t texts =
        count([](const Member& member) { return !is_container(member) && member.holds_text; });
    const bool of_containers = containers_ > 0 && containers_ >= texts;
    const std::optional<KeyRule> rule = of_containers ? rule_for_containers() : rule_for_values();
    if (!rule) return std::nullopt;
    KeyVerdict verdict{*rule};
    for (const Member& member : members_) {
      if (!(of_containers ? is_record(member, *rule) : is_keyed_value(member, *rule)))
        verdict.fields.insert(member.key);
    }
    return verdict;
  }

 private:
  template <typename Test>
  std::ptrdiff_t count(const Test& test) const {
    return std::ranges::count_if(members_, test);
  }
  std::ptrdiff_t count_keys(bool (KeySpelling::*test)() const) const {
    return count([&](const Member& member) { return (KeySpelling(member.key).*test)(); });
  }
  std::ptrdiff_t count_numbered() const {
    return count([](const Member& member) { return has_digit(member.key); });
  }
  bool are_most(std::ptrdiff_t some) const { return some * 4 >= std::ssize(members_) * 3; }

  std::optional<KeyRule> rule_for_containers() const {
    const std::ptrdiff_t ids = count_keys(&KeySpelling::is_id);
    if (ids * 2 >= std::ssize(members_) || ids >= kManyIds) {
      // Where every id is a number or a date, a word is not one more of them.
      const bool are_numbers = ids == count([](const Member& member) {
                                 const KeySpelling key(member.key);
                                 return key.is_mostly_digits() && key.stem().empty();
                               });
      return are_numbers ? KeyRule::numbered : KeyRule::objects;
    }
    const std::ptrdiff_t named_after_object = count([&](const Member& member) {
      const std::string stem = KeySpelling(member.key).stem();
      return has_digit(member.key) && !stem.empty() && name_.starts_with(stem) &&
             name_.ends_with('s');
    });
    if (are_most(named_after_object)) return KeyRule::objects;  // users/u1
    if (common_fields_.empty()) return std::nullopt;
    if (containers_ > 1 && are_most(count_numbered())) return KeyRule::objects;
    const std::ptrdiff_t codes = count_keys(&KeySpelling::is_code);
    if (containers_ >= kManyWords || (codes >= kManyCodes && are_most(codes))) return KeyRule::all;
    return std::nullopt;
  }

  std::optional<KeyRule> rule_for_values() const {
    if (are_numbered_fields()) return std::nullopt;
    const std::ptrdiff_t ids = count_keys(&KeySpelling::is_id);
    const std::ptrdiff_t numbered = count_numbered();
    // A short series has a larger share of fields such as `total`.
    const std::ptrdiff_t dates = count_keys(&KeySpelling::is_date);
    if (dates * 2 > std::ssize(members_)) return KeyRule::numbered;
    if (!are_most(ids) && ids < kManyIds && (numbered < kManyNumbered || !are_most(numbered)))
      return std::nullopt;
    return are_most(count_keys(&KeySpelling::is_token)) ? KeyRule::all : KeyRule::numbered;
  }

  // True for words that are counted from the start, such as line1 to line3, or q_001 to q_300.
  bool are_numbered_fields() const {
    std::vector<std::uint64_t> counters;
    for (const Member& member : members_) {
      const KeySpelling key(member.key);
      if (key.digits == 0 || key.capitals + key.small == 0 || is_digit(member.key[0]) ||
          key.is_address() || (key.is_hex() && key.numbers > 1))
        continue;
      const std::string_view number = key.key.substr(key.key.find_first_of(kKeyDigits));
      std::from_chars(number.begin(), number.end(), counters.emplace_back(UINT64_MAX));
    }
    if (counters.size() * 2 < members_.size() || are_most(count_keys(&KeySpelling::is_token)))
      return false;
    const auto [lowest, highest] = std::ranges::minmax(counters);
    return lowest <= 1 && highest <= counters.size() * 4;
  }

  bool is_record(const Member& member, KeyRule rule) const {
    if (!is_row_key(rule, member.key, member.holds_object)) return false;
    if (KeySpelling(member.key).is_id()) return true;
    if (!is_container(member)) return !member.holds_text;
    return rule == KeyRule::all || has_digit(member.key) ||
           std::ranges::any_of(shape_of(member), [&](const std::string& field) {
             return common_fields_.contains(field);
           });
  }

  static bool is_keyed_value(const Member& member, KeyRule rule) {
    if (rule != KeyRule::all) return is_row_key(rule, member.key, member.holds_object);
    const KeySpelling key(member.key);
    return key.digits > 0 || key.capitals > 1;
  }

  std::string name_;
  const std::vector<Member>& members_;
  std::ptrdiff_t containers_;
  std::set<std::string> common_fields_;  // those that most of the containers have
};

}  // namespace

std::optional<KeyVerdict> judge_keys(const std::string& name, const std::vector<Member>& members) {
  return members.empty() ? std::nullopt : KeyJudge(name, members).run();
}

}  // namespace millrace
