#include "tasks/http/client/service_settings.h"

#include "tasks/http/client/url.h"

namespace millrace {

RateLimit SettingType<RateLimit>::parse(const std::string& text, const SettingsContext& context) {
  const auto parts = split(text, '/');
  std::optional<Duration> period;
  if (parts.size() == 2 && !is_blank(parts[1]))
    period = parse_duration((is_digit(trim(parts[1])[0]) ? "" : "1") + std::string(trim(parts[1])));
  if (!period || *period == Duration())
    throw Error(in_quotes(text) +
                " is not a rate; write requests and a time, as in 1000/m or 50/10s");
  return {static_cast<std::size_t>(
              SettingType<Count>::parse(std::string(trim(parts[0])), context).value),
          *period};
}

void TlsSettings::declare(Settings& settings) {
  settings.optional(
      "ca_file", ca_file,
      "The authorities to trust, in place of the system's. The server is always checked.");
  settings.optional("certificate", certificate, "A client certificate, as PEM.");
  settings.optional("key", key, "Its private key, unless that is in the same file.");
  settings.optional("key_password", key_password, "Unlocks the key.");
}

void ServiceSettings::declare(Settings& settings) {
  settings.optional(
      "base_url", base_url,
      "What paths are added to. Credentials and `headers` go to its scheme, host and port only.");
  settings.optional("auth", auth, "The credentials.");
  settings.optional("headers", headers, "For every request.");
  settings.optional("connections", connections, "How many requests may be under way at once.");
  settings.optional("rate_limit", rate_limit,
                    "The most requests in any stretch of time, such as 1000/m.");
  settings.optional("timeout", timeout, "For one attempt.");
  settings.optional("retries", retries, "After a 5xx or a broken connection.");
  settings.optional("retry_delay", retry_delay,
                    "Before the first retry. It doubles each time, and is partly random.");
  settings.optional("max_wait", max_wait,
                    "How long one request may be put off by 429 and Retry-After.");
  settings.optional("max_reply", max_reply, "The largest reply, once unpacked.");
  settings.optional(
      "proxy", proxy,
      "Its URL, or \"\" for none. Default: `https_proxy` and its kin, except for this machine.");
  settings.optional("tls", tls, "Certificates.");
  if (!settings.read_cleanly()) return;
  if (settings.given("base_url")) settings.attempt("base_url", [&] { check_http_url(base_url); });
  if (connections.value > 256)
    settings.reject("connections", "there can be at most 256 connections");
  for (const Named<std::string>& header : headers)
    settings.attempt(header.at, [&] { check_header(header.name, header.value); });
}

}  // namespace millrace
