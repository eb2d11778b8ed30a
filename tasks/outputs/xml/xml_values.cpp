#include "tasks/outputs/xml/xml_values.h"

#include <fmt/core.h>

#include <utility>

#include "tasks/expression/decimal.h"
#include "tasks/outputs/xml/xml_checks.h"
#include "tasks/settings/at_setting.h"

namespace millrace {

XmlValues::XmlValues(StepSite& site, const XmlTemplate& layout, NestedRows& rows,
                     OperatorTraits& traits)
    : site_(site), layout_(layout), rows_(rows) {
  for (const XmlTemplate::Column& column : layout.columns()) {
    columns_.push_back(bind(column));
    if (column.is_field())
      traits.written.merge(site.input(column.table - 1).origins_of({columns_.back().field}));
    if (column.settings().value)
      at_setting(column.declared->at, [&] { own_value(columns_.size() - 1, {}); });
  }
}

XmlValues::Column XmlValues::bind(const XmlTemplate::Column& column) const {
  const auto& [name, settings, at] = *column.declared;
  std::size_t field = 0;
  ColumnType type;
  if (settings.count) type = {Kind::integer};
  if (settings.sum) type = type_of_sum(column);
  if (column.is_field()) {
    field = site_.input(column.table - 1).index_of({name, at});
    type = site_.input(column.table - 1).fields[field].read_type();
  }
  return {field, {type, settings.format, {.is_xml = true}, at}};
}

// It has the decimals of the values that it adds up.
ColumnType XmlValues::type_of_sum(const XmlTemplate::Column& column) const {
  const XmlTemplate::Column& summed = layout_.columns()[column.summed_column];
  const Stream& stream = site_.input(summed.table - 1);
  const ColumnType type = summed.settings().format.type.value_or(
      stream.fields[stream.index_of({summed.declared->name, summed.declared->at})].read_type());
  if (type.kind == Kind::integer || type.kind == Kind::decimal)
    return {.kind = Kind::decimal, .scale = type.scale};
  throw SettingError(column.settings().sum->at,
                     "only an integer or decimal has an exact sum; give that column such a `type`");
}

void XmlValues::check(const NestedRow& row) {
  for (const std::size_t column : layout_.tables()[row.table].columns) {
    if (layout_.columns()[column].is_field()) own_value(column, row);
  }
}

std::optional<std::string> XmlValues::value(const XmlTemplate::Sources& sources,
                                            const NestedRow& row) {
  std::optional<std::string> agreed;
  bool is_first = true;
  for (const std::size_t index : sources) {
    const XmlTemplate::Column& column = layout_.columns()[index];
    const auto take = [&](const NestedRow& from) {
      std::optional<std::string> given = own_value(index, from);
      if (std::exchange(is_first, false)) {
        agreed = std::move(given);
        return;
      }
      if (given == agreed) return;
      throw UnfitRows(fmt::format(
          "{} is written once, but the rows give both {} and {} for it; give each row its own, or "
          "make a table of the element that has it",
          column.settings().path.text, agreed ? in_quotes(*agreed) : "NULL",
          given ? in_quotes(*given) : "NULL"));
    };
    if (column.table == row.table || column.settings().value) {
      take(row);
    } else {
      rows_.each_below(row, column.table, take);
    }
  }
  return agreed;
}

std::optional<std::string> XmlValues::own_value(std::size_t column, const NestedRow& row) {
  const XmlTemplate::Column& declared = layout_.columns()[column];
  try {
    Cell cell{};
    if (const std::optional<std::string>& fixed = declared.settings().value) {
      cell = {.holds = Holds::text, .text = *fixed};
    } else {
      cell = declared.is_field() ? row.rows->cell(row.index, columns_[column].field)
                                 : total(declared, row);
    }
    const auto [form, text] = columns_[column].format.spell(cell);
    if (form == ValueFormat::Spelled::Form::null) return std::nullopt;
    check_xml_characters(text);
    if (!declared.element.empty()) check_xml_element(text, declared.element);
    return std::string(text);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", declared.declared->name, error.what()));
  }
}

// A sum is that of the values as they are written, after any rounding.
Cell XmlValues::total(const XmlTemplate::Column& column, const NestedRow& row) {
  expression::Decimal total;
  rows_.each_below(row, column.totalled_table, [&](const NestedRow& each) {
    if (column.settings().count) {
      total = total + expression::Decimal(1);
      return;
    }
    Column& summed = columns_[column.summed_column];
    const Cell cell = summed.format.converted(each.rows->cell(each.index, summed.field));
    if (!cell.is_null()) total = total + expression::Decimal::parse(cell_text(cell));
  });
  return {.holds = Holds::decimal, .decimal = DecimalValue::of(total.units(), total.scale())};
}

}  // namespace millrace
