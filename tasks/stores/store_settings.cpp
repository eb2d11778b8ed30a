#include "tasks/stores/store_settings.h"

#include <algorithm>
#include <cstdlib>

#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {

std::string server_of(const std::string& place) {
  return is_url(place) ? place.substr(0, place.find('/', place.find("://") + 3)) : "";
}

PlaceSetting SettingType<PlaceSetting>::parse(const std::string& text,
                                              const SettingsContext& context) {
  if (!is_url(text)) return {SettingType<PathSetting>::parse(text, context).path};
  if (!text.starts_with("sftp://") && !text.starts_with("s3://"))
    throw Error("a place is a path, sftp://USER@HOST/PATH or s3://BUCKET/PREFIX");
  std::string place = server_of(text);
  const std::string name = place.substr(place.find("://") + 3);
  const std::size_t at = text.rfind('@');
  if (text.starts_with("sftp://") && at != std::string::npos && text.find(':', 7) < at &&
      !(name.find('@') < name.find(':') && name.find('@') != std::string::npos)) {
    throw Error(
        "a password in the URL would be stored with the files' history; give it as `password` "
        "under `sftp`, or in MILLRACE_SFTP_PASSWORD");
  }
  const std::string_view allowed = text.starts_with("s3") ? "-._<>" : "-._<>@:[]%+\\";
  if (name.empty() || name.ends_with('@') || !std::ranges::all_of(name, [&](char c) {
        return is_letter(c) || is_digit(c) || allowed.find(c) != std::string_view::npos;
      }))
    throw Error(in_quotes(name) + " is not the name of a host or bucket");
  for (const std::string_view part : split(std::string_view(text).substr(place.size()), '/')) {
    if (part == "..") throw Error("a URL cannot have .. in it; write the folder's whole path");
    if (!part.empty() && part != ".") place.append("/").append(part);
  }
  return {place};
}

void SftpSettings::declare(Settings& settings) {
  settings.optional("key", key,
                    "The private key. Default: `id_ed25519`, `id_ecdsa` or `id_rsa` in `~/.ssh`.");
  settings.optional("key_password", key_password, "What the key is encrypted with.");
  settings.optional("password", password, "The account's. Default: `MILLRACE_SFTP_PASSWORD`.");
  settings.optional("known_hosts", known_hosts,
                    "The file with the server's host key. Default: `~/.ssh/known_hosts`.");
}

void S3Settings::declare(Settings& settings) {
  settings.optional(
      "endpoint", endpoint,
      "The URL of a store other than AWS. Default: `AWS_ENDPOINT_URL`, or the profile's.");
  settings.optional("region", region, "Default: `AWS_REGION`, the profile's, or else `us-east-1`.");
  settings.optional(
      "profile", profile,
      "The AWS profile to use, even if the environment has keys. Default: `AWS_PROFILE`.");
  if (settings.read_cleanly() && !endpoint.empty())
    settings.attempt("endpoint", [&] { check_endpoint(endpoint); });
}

void check_endpoint(const std::string& endpoint) {
  if ((endpoint.starts_with("http://") || endpoint.starts_with("https://")) &&
      endpoint.find_first_of("@?# ") == std::string::npos)
    return;
  throw Error("an S3 endpoint is written https://HOST or http://HOST:PORT");
}

std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != 0) return value;
  }
  return "";
}

}  // namespace millrace
