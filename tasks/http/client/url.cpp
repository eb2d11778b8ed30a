#include "tasks/http/client/url.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "tasks/system/error.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

class ParsedUrl {
 public:
  explicit ParsedUrl(const std::string& url) { go_to(url); }

  void go_to(const std::string& reference) {
    std::string spelled;
    for (const char c : reference)
      spelled += c == ' ' || !is_ascii(c) ? percent_encoded({&c, 1}) : std::string(1, c);
    const bool parsed = curl_url_set(handle_.get(), CURLUPART_URL, spelled.c_str(), 0) == CURLUE_OK;
    // It is not quoted, since it may hold a password.
    if (parsed && !part(CURLUPART_USER).empty())
      throw Error("a URL has an account in it; give that under `auth`");
    if (!parsed || (part(CURLUPART_SCHEME) != "http" && part(CURLUPART_SCHEME) != "https")) {
      throw Error(fmt::format("{} is not a URL that starts with https:// or http://",
                              in_quotes(reference.substr(0, reference.find('?')))));
    }
  }

  std::string part(CURLUPart which, unsigned flags = 0) const {
    char* text = nullptr;
    return curl_url_get(handle_.get(), which, &text, flags) == CURLUE_OK
               ? CurlText(text, curl_free).get()
               : "";
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_{curl_url(), curl_url_cleanup};
};

// Up to the first of `ends` that is not inside quotes.
std::string_view take_unquoted(std::string_view& text, std::string_view ends) {
  std::size_t length = 0;
  for (bool quoted = false;
       length < text.size() && (quoted || ends.find(text[length]) == std::string_view::npos);
       ++length) {
    if (quoted && text[length] == '\\') {
      ++length;
    } else if (text[length] == '"') {
      quoted = !quoted;
    }
  }
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(std::min(length + 1, text.size()));
  return taken;
}

}  // namespace

void check_http_url(const std::string& url) {
  const ParsedUrl checked(url);
}

std::string origin_of(const std::string& url) {
  const ParsedUrl parsed(url);
  return fmt::format("{}://{}:{}", parsed.part(CURLUPART_SCHEME),
                     lower(parsed.part(CURLUPART_HOST)),
                     parsed.part(CURLUPART_PORT, CURLU_DEFAULT_PORT));
}

std::string resolve_url(const std::string& base, const std::string& reference) {
  ParsedUrl parsed(base);
  parsed.go_to(reference.substr(0, reference.find('#')));
  return parsed.part(CURLUPART_URL);
}

std::string join_url(std::string_view base, std::string_view path) {
  const std::size_t mark = std::min(base.find('?'), base.size());
  std::string url(base.substr(0, mark));
  while (!path.empty() && url.ends_with('/')) url.pop_back();
  url.append(path.empty() || path.starts_with('/') ? "" : "/").append(path);
  if (mark < base.size())
    url.append(url.find('?') == std::string::npos ? "?" : "&").append(base.substr(mark + 1));
  return url;
}

void append_parameter(std::string& url, std::string_view name, std::string_view encoded_value) {
  url += fmt::format("{}{}={}", url.find('?') == std::string::npos ? '?' : '&',
                     percent_encoded(name), encoded_value);
}

void set_parameter(std::string& url, const std::string& name,
                   const std::optional<std::string>& value) {
  if (const std::size_t mark = url.find('?'); mark != std::string::npos) {
    std::vector<std::string> kept;
    for (const std::string_view pair : split(std::string_view(url).substr(mark + 1), '&')) {
      if (percent_decoded(pair.substr(0, pair.find('='))) != name) kept.emplace_back(pair);
    }
    url = url.substr(0, mark) + (kept.empty() ? "" : "?") + join(kept, "&");
  }
  if (value) append_parameter(url, name, percent_encoded(*value));
}

std::optional<std::string> link_in(std::string_view header, const std::string& relation) {
  const std::string wanted = " " + relation + " ";
  for (std::size_t open = 0; (open = header.find('<')) != std::string_view::npos;) {
    const std::size_t close = header.find('>', open);
    if (close == std::string_view::npos) break;
    const std::string target(header.substr(open + 1, close - open - 1));
    header.remove_prefix(close + 1);
    for (std::string_view parameters = take_unquoted(header, ","); !parameters.empty();) {
      std::string_view parameter = take_unquoted(parameters, ";");
      if (lower(trim(take_unquoted(parameter, "="))) != "rel") continue;
      std::string names = " " + lower(parameter) + " ";
      std::ranges::replace(names, '"', ' ');
      if (names.find(wanted) != std::string::npos) return target;
    }
  }
  return std::nullopt;
}

}  // namespace millrace
