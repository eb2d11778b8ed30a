#include "tasks/targets/sql/speller.h"

#include <date/tz.h>
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "tasks/system/text.h"
#include "tasks/targets/row_writer.h"

namespace millrace {
namespace {

std::int64_t significant_digits(std::string_view number) {
  number = number.substr(0, number.find_first_of("eE"));
  const std::size_t first = number.find_first_of("123456789");
  if (first == std::string_view::npos) return 0;
  return std::ranges::count_if(number.substr(first, number.find_last_of("123456789") + 1 - first),
                               is_digit);
}

}  // namespace

std::int64_t scale_of(std::string_view number) {
  const std::size_t end = std::min(number.find_first_of("eE"), number.size());
  const std::size_t point = std::min(number.find('.'), end);
  const std::size_t last = number.substr(0, end).find_last_of("123456789");
  if (last == std::string_view::npos) return 0;
  const std::int64_t exponent =
      end < number.size() ? std::atoll(std::string(number.substr(end + 1)).c_str()) : 0;
  return static_cast<std::int64_t>(last - point) + (last < point ? 1 : 0) - exponent;
}

Kind kind_with(Kind so_far, const Cell& cell) {
  if (cell.is_null()) return so_far;
  if (cell.meant == Kind::boolean || cell.meant == Kind::date || cell.meant == Kind::timestamp)
    return kind_for_both(so_far, cell.meant);
  if (cell.holds == Holds::integer) return kind_for_both(so_far, Kind::integer);
  const bool is_number = !cell.is_stored_as_text() || cell.meant == Kind::decimal;
  return kind_for_both(so_far, is_number ? Kind::decimal : Kind::text);
}

Kind kind_for_both(Kind a, Kind b) {
  if (a == Kind::any || a == b) return b;
  if (a > b) std::swap(a, b);
  const bool is_wider =
      (a == Kind::integer && b == Kind::decimal) || (a == Kind::date && b == Kind::timestamp);
  return is_wider ? b : Kind::text;
}

Speller::Speller(std::string table, const ColumnSpec& spec, ColumnForm form,
                 const ExistingTable& settings)
    : table_(std::move(table)),
      name_(spec.name),
      form_(std::move(form)),
      checks_undeclared_(spec.type.kind == Kind::any && !form_.follows_values &&
                         !settings.may_convert(spec.name)),
      time_zone_(settings.time_zone) {
  if (!settings.may_convert(spec.name)) return;
  // Then the server may round or cut, but a time's zone is still not for it to choose.
  if (form_.care != Care::local_time && form_.care != Care::zoned_time) form_.care = Care::none;
  form_.digits = std::numeric_limits<int>::max();
  form_.loses_end_blanks = form_.loses_empty_text = form_.loses_wide_characters = false;
}

std::optional<std::string_view> Speller::spell(const RowBatch& rows, std::size_t row,
                                               std::size_t column) {
  const Cell cell = rows.cell(row, column);
  if (cell.is_null()) return std::nullopt;
  const std::uint32_t line = rows.links(row).line;
  const std::string_view text = spell_plainly(cell);
  if (cell.holds == Holds::text) check_text(text, line);
  if (checks_undeclared_) check_undeclared(cell, text, line);
  // The server refuses a longer text itself, unless only blanks are too many.
  if (form_.care == Care::length && text.ends_with(' ') && count_characters(text) > form_.digits)
    refuse(text, line);
  if (form_.care == Care::none || form_.care == Care::length) return text;
  if (form_.care != Care::scale) return spell_time(cell, text, line);
  const bool fits = cell.holds == Holds::decimal && cell.decimal.scale <= form_.digits;
  if (!fits && scale_of(text) > form_.digits) refuse(text, line);
  return text;
}

std::string_view Speller::spell_plainly(const Cell& cell) {
  if (cell.holds == Holds::text) return cell.text;
  if (cell.meant == Kind::boolean && !form_.takes_numbers)
    return cell.integer != 0 ? "true" : "false";
  return millrace::spell(cell, plain_room_);
}

// A column without a zone would drop an offset, so such a time is stored as UTC.
std::string_view Speller::spell_time(const Cell& cell, std::string_view text, std::uint32_t line) {
  const auto time =
      text.size() > 10 || form_.care == Care::zoned_time ? civil_time(cell, text) : std::nullopt;
  if (!time) return text;
  if (form_.care == Care::date
          ? !time->is_midnight()
          : std::cmp_greater(time->fraction.find_last_not_of('0') + 1, form_.digits))
    refuse(text, line);
  const bool is_zoned = form_.care == Care::zoned_time;
  const bool keeps_offset = is_zoned && form_.takes_offsets;
  if (form_.care != Care::date && time->offset.has_value() == is_zoned &&
      keeps_offset == is_zoned && !time->fraction.ends_with('0'))
    return text;
  CivilTime stored = *time;
  stored.fraction = stored.fraction.substr(0, stored.fraction.find_last_not_of('0') + 1);
  if (is_zoned && !stored.offset) stored.offset = offset_in_zone(text, stored, line);
  if (!keeps_offset && form_.care != Care::date) {
    stored = stored.in_utc();
    stored.offset.reset();
  }
  room_.clear();
  if (form_.care == Care::date) {
    stored.append_date(room_);
  } else {
    stored.append_timestamp(room_);
  }
  return room_;
}

// Left to itself, the server would take the zone of its machine or of ours.
int Speller::offset_in_zone(std::string_view text, const CivilTime& time,
                            std::uint32_t line) const {
  if (time_zone_.empty()) {
    throw Refused(
        fmt::format("column {}: {} has no offset, which {} needs", name_, in_quotes(text),
                    form_.declared),
        fmt::format("To say which zone such times are in, {}. Or give the column {}.",
                    existing_table_setting(table_, "time_zone: UTC"),
                    form_.product == "PostgreSQL" ? "the type timestamp" : "a type without a zone"),
        {line});
  }
  const date::local_seconds local =
      date::local_days(date::year(time.year) / time.month / time.day) +
      std::chrono::hours(time.hour) + std::chrono::minutes(time.minute);
  const date::local_info zone = date::locate_zone(std::string(time_zone_))->get_info(local);
  const auto match = zone.result;
  if (match != date::local_info::unique) {
    throw Refused(
        fmt::format("column {}: {} {} in {}, where the clocks changed", name_, in_quotes(text),
                    match == date::local_info::ambiguous ? "came twice" : "never came", time_zone_),
        "Give the value its offset.", {line});
  }
  if (zone.first.offset.count() % 60 != 0) {
    throw Refused(fmt::format("column {}: {} is from before {} had a standard time", name_,
                              in_quotes(text), time_zone_),
                  "Give the value its offset.", {line});
  }
  return static_cast<int>(zone.first.offset.count() / 60);
}

void Speller::check_text(std::string_view text, std::uint32_t line) const {
  if (!form_.stores_nul && text.find('\0') != std::string_view::npos) {
    throw Refused(fmt::format("column {}: {} has a NUL character, which {} cannot store", name_,
                              in_quotes(text), form_.product),
                  "Correct the file, or take the character out with REPLACECHR.", {line});
  }
  std::string_view loss;
  if (form_.loses_end_blanks && text.ends_with(' ')) loss = "lose the blanks at its end";
  if (form_.loses_empty_text && text.empty()) loss = "become NULL";
  if (form_.loses_wide_characters && !std::ranges::all_of(text, is_ascii))
    loss = "lose any character that the code page lacks";
  if (loss.empty()) return;
  throw Refused(fmt::format("column {}: in {}'s {}, {} would {}", name_, form_.product,
                            form_.declared, in_quotes(text), loss),
                fmt::format("Change the value in an expression. If the change is meant, {}.",
                            existing_table_setting(table_, "converts: " + name_)),
                {line});
}

// A declared type is held to its column once. Without one, only each value can show a loss.
void Speller::check_undeclared(const Cell& cell, std::string_view text, std::uint32_t line) const {
  const bool is_text = cell.is_stored_as_text() && cell.meant != Kind::decimal;
  const bool is_time =
      form_.care == Care::date || form_.care == Care::local_time || form_.care == Care::zoned_time;
  const bool loses_zeros =
      form_.takes_numbers && is_text && text.size() > 1 && text[0] == '0' && is_digit(text[1]);
  const bool loses_digits =
      form_.takes_doubles && cell.holds != Holds::real && significant_digits(text) > kExactDigits;
  const bool needs_guess = is_time && !civil_time(cell, text) && !text.ends_with("infinity");
  if (!loses_zeros && !loses_digits && !needs_guess) return;
  throw Refused(
      fmt::format("column {}: {} may change on its way into {}", name_, in_quotes(text),
                  form_.declared),
      fmt::format("Declare its type under `columns`, or give the table's column the type text. If "
                  "the change is meant, {}.",
                  existing_table_setting(table_, "converts: " + name_)),
      {line});
}

void Speller::refuse(std::string_view text, std::uint32_t line) const {
  throw Refused(fmt::format("column {}: {} has more {} than {} holds", name_, in_quotes(text),
                            form_.care == Care::length ? "characters" : "digits", form_.declared),
                "Round or cut the value in an expression, or give the column a type that holds it, "
                "such as text.",
                {line});
}

}  // namespace millrace
