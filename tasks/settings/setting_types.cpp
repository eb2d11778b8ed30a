#include "tasks/settings/setting_types.h"

#include <fmt/core.h>

#include <charconv>

#include "tasks/system/parsing.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

std::int64_t whole_number(std::string_view text, int least) {
  const auto number = parse_number(text);
  if (!number || *number < least) {
    throw Error(
        fmt::format("expected a whole number of at least {}, not {}", least, in_quotes(text)));
  }
  return *number;
}

}  // namespace

bool SettingType<bool>::parse(const std::string& text, const SettingsContext& /*context*/) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes") return true;
  if (word == "false" || word == "no") return false;
  throw Error(fmt::format("expected true or false, not {}", in_quotes(text)));
}

Count SettingType<Count>::parse(const std::string& text, const SettingsContext& /*context*/) {
  return {whole_number(text, 1)};
}

Quantity SettingType<Quantity>::parse(const std::string& text, const SettingsContext& /*context*/) {
  return {whole_number(text, 0)};
}

Duration SettingType<Duration>::parse(const std::string& text, const SettingsContext& /*context*/) {
  if (const auto duration = parse_duration(text)) return *duration;
  throw Error(
      fmt::format("expected a time such as 500ms, 60s, 5m, 2h or 7d, not {}", in_quotes(text)));
}

PathSetting SettingType<PathSetting>::parse(const std::string& text,
                                            const SettingsContext& context) {
  if (text.empty()) throw Error("the path is empty");
  if (text.find("://") != std::string::npos) {
    throw Error("expected a path on this machine, not a URL");
  }
  return {real_path(text, context.folder)};
}

std::size_t choose(const std::string& text, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    throw Error(fmt::format("{} is not known here; {}", in_quotes(text), suggestion(text, names)));
  }
  return static_cast<std::size_t>(found - names.begin());
}

ByteSize SettingType<ByteSize>::parse(const std::string& text, const SettingsContext& /*context*/) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string unit = lower(trim(end));
  const std::size_t power = std::string_view("kmg").find(unit.empty() ? ' ' : unit[0]);
  if (error != std::errc() || number == 0 || power == std::string_view::npos ||
      (unit.substr(1) != "ib" && unit.substr(1) != "b")) {
    throw Error(in_quotes(text) + " is not a size; write a whole number and KiB, MiB or GiB");
  }
  return {std::uint64_t{number} << (10 * (power + 1))};
}

}  // namespace millrace
