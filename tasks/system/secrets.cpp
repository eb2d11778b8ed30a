#include "tasks/system/secrets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// The length of `c` at the start of `text`, as itself or as a URL, JSON or HTML would spell it.
std::size_t spelled_length(std::string_view text, char c) {
  const bool may_be_escaped =
      !is_letter(c) && !is_digit(c) && text.substr(0, 1).find_first_of("%\\&+") == 0;
  const auto code = static_cast<unsigned char>(c);
  if (may_be_escaped) {
    for (const std::string& spelling :
         {fmt::format("%{:02x}", code), fmt::format("\\u{:04x}", code), fmt::format("\\{}", c),
          fmt::format("&#x{:x};", code), fmt::format("&#{};", code),
          std::string(c == '&' ? "&amp;" : ""), std::string(c == ' ' ? "+" : "")}) {
      if (!spelling.empty() && equal_ignoring_case(text.substr(0, spelling.size()), spelling))
        return spelling.size();
    }
  }
  return text.starts_with(c) ? 1 : 0;
}

// 0 unless `text` starts with `value`. A server may quote a secret back in any spelling.
std::size_t matched_length(std::string_view text, std::string_view value) {
  if (text.starts_with(value)) return value.size();
  std::size_t length = 0;
  for (const char c : value) {
    const std::size_t more = spelled_length(text.substr(length), c);
    if (more == 0) return 0;
    length += more;
  }
  return length;
}

// Hiding every "1" or "EU" would garble each message and protect nothing. So a value this short is
// hidden only if it is a credential, and only where it stands as a word.
bool is_short(std::string_view value) {
  return value.size() < 4;
}

bool is_word_part(char c) {
  return is_letter(c) || is_digit(c);
}

// By its last word, as in ${env.DB_PASSWORD}, (X-API-Key) and (secret).
bool names_credential(std::string_view placeholder) {
  std::string word = lower(placeholder);
  while (!word.empty() && !is_letter(word.back())) word.pop_back();
  word.erase(word.begin(), std::find_if_not(word.rbegin(), word.rend(), is_letter).base());
  const auto is_it = [&](std::string_view known) {
    return known.size() > 4 ? word.ends_with(known) : word == known;
  };
  return std::ranges::any_of(
      std::array{"password", "passwd", "passphrase", "secret", "token", "apikey", "authorization",
                 "pass", "pw", "pwd", "pin", "key"},
      is_it);
}

bool stands_alone(std::string_view text, std::size_t start, std::size_t length) {
  return (start == 0 || !is_word_part(text[start - 1])) &&
         (start + length == text.size() || !is_word_part(text[start + length]));
}

}  // namespace

// Thread-safe. A run may spare a million names, but they hold a secret in only a few different
// ways. So a text is looked up once for each of those ways, and not compared with each name.
class Secrets::SparedNames {
 public:
  void add(std::string_view name, const std::vector<Entry>& entries) {
    const std::lock_guard lock(mutex_);
    names_.emplace(name);
    for (const Entry& entry : entries) note_shapes(name, entry.value);
  }

  void add_secret(std::string_view value) {
    const std::lock_guard lock(mutex_);
    for (const std::string& name : names_) note_shapes(name, value);
  }

  std::vector<std::string> all() const {
    const std::lock_guard lock(mutex_);
    return {names_.begin(), names_.end()};
  }

  // True if the `length` bytes from `start` lie inside a longer name that stands whole in `text`.
  bool cover(std::string_view text, std::size_t start, std::size_t length) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(shapes_, [&](const Shape& shape) {
      const auto [offset, size] = shape;
      if (offset > start || offset + length > size || length == size) return false;
      const std::string_view around = text.substr(start - offset, size);
      return around.size() == size && names_.contains(around);
    });
  }

 private:
  using Shape = std::pair<std::size_t, std::size_t>;  // where a secret starts, and the name's size

  void note_shapes(std::string_view name, std::string_view value) {
    for (std::size_t offset = 0; offset < name.size(); ++offset) {
      if (matched_length(name.substr(offset), value) > 0) shapes_.emplace(offset, name.size());
    }
  }

  mutable std::mutex mutex_;
  std::set<std::string, std::less<>> names_;
  std::set<Shape> shapes_;
};

Secrets::Secrets() : spared_(std::make_shared<SparedNames>()) {}

void Secrets::add(std::string value, std::string placeholder) {
  Entry entry{std::move(value), std::move(placeholder)};
  if (entry.value.empty() || (is_short(entry.value) && !names_credential(entry.placeholder)) ||
      std::ranges::count(entries_, entry) > 0)
    return;
  spared_->add_secret(entry.value);
  entries_.push_back(std::move(entry));
  std::ranges::sort(entries_, std::greater(), [](const Entry& each) { return each.value.size(); });
}

void Secrets::add(const Secrets& others) {
  for (const auto& [value, placeholder] : others.entries_) add(value, placeholder);
  for (const std::string& name : others.spared_->all()) spare(name);
}

void Secrets::spare(std::string_view name) {
  spared_->add(name, entries_);
}

std::string Secrets::hide(std::string_view text) const {
  return swap(text, Purpose::showing);
}

std::string Secrets::hide_everywhere(std::string_view text) const {
  return swap(text, Purpose::storing);
}

std::string Secrets::reveal(std::string_view text) const {
  return swap(text, Purpose::revealing);
}

std::string Secrets::swap(std::string_view text, Purpose purpose) const {
  if (entries_.empty()) return std::string(text);
  const auto from = purpose == Purpose::revealing ? &Entry::placeholder : &Entry::value;
  const auto to = purpose == Purpose::revealing ? &Entry::value : &Entry::placeholder;
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t length = 0;
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      if (purpose == Purpose::storing && !entry.placeholder.starts_with("${")) return false;
      length = matched_length(text.substr(at), entry.*from);
      return length > 0 && (!is_short(entry.*from) || stands_alone(text, at, length)) &&
             (purpose != Purpose::showing || !spared_->cover(text, at, length));
    });
    if (found == entries_.end()) {
      result += text[at++];
    } else {
      result += (*found).*to;
      at += length;
    }
  }
  return result;
}

bool has_placeholder(std::string_view text) {
  return text.find("${env.") != std::string_view::npos;
}

}  // namespace millrace
