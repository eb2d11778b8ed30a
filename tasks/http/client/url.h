#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tasks/system/percent.h"

namespace millrace {

// Throws Error unless it is an http or https URL without an account in it.
void check_http_url(const std::string& url);
// "https://host:443". Throws Error for what check_http_url refuses.
std::string origin_of(const std::string& url);
// Where a link or redirect in the reply to `base` leads. Throws Error.
std::string resolve_url(const std::string& base, const std::string& reference);
// `path` below `base`, whatever slashes they have, and with the queries of both.
std::string join_url(std::string_view base, std::string_view path);

// Appends a parameter whose value is encoded already.
void append_parameter(std::string& url, std::string_view name, std::string_view encoded_value);
// Takes the place of any parameter of that name. Without a value, only removes it.
void set_parameter(std::string& url, const std::string& name,
                   const std::optional<std::string>& value);

// The target of a Link header's link with this `rel`, as it is written there.
std::optional<std::string> link_in(std::string_view header, const std::string& relation);

}  // namespace millrace
