#include "tasks/readers/csv/trailer_check.h"

#include <fmt/core.h>

#include "tasks/expression/cells.h"

namespace millrace {

using expression::Decimal;

TrailerCheck::TrailerCheck(const CsvSettings& settings, std::span<const int> places)
    : settings_(*settings.expect) {
  for (const Named<Count>& total : settings_.totals) {
    const auto column = std::ranges::find(settings.columns, total.name, &Named<CsvColumn>::name);
    ValueParser parser = column->value.parser;
    parser.type = {Kind::decimal};
    parser.leading_zeros = true;
    totals_.push_back({&total, std::move(parser),
                       places[static_cast<std::size_t>(column - settings.columns.begin())]});
  }
}

std::optional<Decimal> TrailerCheck::number(std::string_view text, const ValueParser& parser) {
  parsed_.clear();
  if (is_blank(text) || !parser.add(text, parsed_)) return std::nullopt;
  std::string room;
  return expression::value_of(parsed_.cell(0, 0), expression::Type::decimal, room).as_decimal();
}

bool TrailerCheck::take(std::span<const std::string_view> cells, std::int64_t line) {
  if (trailer_line_ > 0) {
    throw BadData(fmt::format("a row follows the trailer in line {}", trailer_line_),
                  "Have the sender deliver each file apart.", {line});
  }
  try {
    if (equal_ignoring_case(trim(cells[0]), settings_.label)) {
      trailer_line_ = line;
      check(cells, line);
      return true;
    }
    ++rows_;
    for (Total& total : totals_) {
      if (total.place < 0 || total.place >= std::ssize(cells)) continue;
      total.sum =
          total.sum +
          number(cells[static_cast<std::size_t>(total.place)], total.parser).value_or(Decimal());
    }
  } catch (const Error&) {
    throw BadData("a control total has more than 38 digits", "Correct the values.", {line});
  }
  return false;
}

void TrailerCheck::check(std::span<const std::string_view> cells, std::int64_t line) {
  const auto require = [&](Count place, const ValueParser& parser, const Decimal& found,
                           const std::string& what) {
    const std::string_view text =
        place.value <= std::ssize(cells) ? cells[static_cast<std::size_t>(place.value - 1)] : "";
    const auto stated = number(text, parser);
    if (!stated) {
      throw BadData(fmt::format("value {} of the trailer should be {}, and is {}", place.value,
                                what, in_quotes(text)),
                    "Correct the trailer, or its place under `expect`.", {line});
    }
    if (stated->compare(found) == 0) return;
    throw BadData(fmt::format("the trailer gives {} as {}, but it is {}", what, trim(text),
                              expression::Value::decimal(found).to_string()),
                  "Rows are missing, doubled or changed. Have the file sent again.", {line});
  };
  if (settings_.rows.value > 0)
    require(settings_.rows, {{Kind::decimal}}, Decimal(rows_ + settings_.extra_rows.value),
            "the number of rows");
  for (const Total& total : totals_)
    require(total.setting->value, total.parser, total.sum, "the total of " + total.setting->name);
}

void TrailerCheck::finish() const {
  if (trailer_line_ > 0) return;
  throw BadData(
      Fault{.cause = fmt::format("the file ends without a trailer, a row that starts with {}",
                                 in_quotes(settings_.label)),
            .remedy = "It may be cut off. Have it sent again.",
            .ends_early = true});
}

}  // namespace millrace
