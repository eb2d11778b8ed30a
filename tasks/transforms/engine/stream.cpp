#include "tasks/transforms/engine/stream.h"

#include <fmt/core.h>

#include "tasks/expression/cells.h"
#include "tasks/settings/column_settings.h"

namespace millrace {

std::optional<std::size_t> Stream::find(std::string_view field) const {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (equal_ignoring_case(fields[i].name, field)) return i;
  }
  return std::nullopt;
}

std::size_t Stream::index_of(const PlacedText& field) const {
  const auto found = find(field.text);
  if (found && !fields[*found].links_to) return *found;
  if (found)
    throw SettingError(field.at, in_quotes(field.text) + " is a link; only `match` can use it");
  throw SettingError(
      field.at,
      fmt::format("{} has no field {}; {}", name, in_quotes(field.text),
                  open_reader.empty()
                      ? suggestion(field.text, field_names())
                      : fmt::format("to use a column, declare it under `columns` of step {}",
                                    open_reader)));
}

std::vector<std::size_t> Stream::indexes_of(const std::vector<PlacedText>& named) const {
  std::vector<std::size_t> indexes;
  for (std::size_t index = 0; named.empty() && index < fields.size(); ++index) {
    if (!fields[index].is_placement()) indexes.push_back(index);
  }
  for (const PlacedText& field : named) {
    const std::size_t index = index_of(field);
    if (std::ranges::count(indexes, index) > 0)
      throw SettingError(field.at, in_quotes(field.text) + " is listed twice");
    indexes.push_back(index);
  }
  return indexes;
}

std::vector<std::string> Stream::field_names() const {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

Origins Stream::origins_of(const std::vector<std::size_t>& indexes) const {
  Origins all;
  for (const std::size_t index : indexes)
    all.insert(fields[index].origins.begin(), fields[index].origins.end());
  return all;
}

std::size_t Stream::put(Field field, Position at) {
  try {
    check_name(field.name);
  } catch (const Error& error) {
    throw SettingError(at, error.what());
  }
  field.origins.insert(name + ":" + field.name);
  const std::size_t index = find(field.name).value_or(fields.size());
  (index < fields.size() ? fields[index] : fields.emplace_back()) = std::move(field);
  return index;
}

void Stream::refuse_hiding(const std::string& field, Position at) const {
  const auto clash = find(field);
  if (!clash || !fields[*clash].is_undeclared) return;
  throw SettingError(
      at, fmt::format("the data has a column {} too, whose values this field would hide; give the "
                      "field another name or, if that is meant, {}",
                      in_quotes(field),
                      open_reader.empty()
                          ? "`drop` the column in an expression step before this one"
                          : "declare the column under `columns` of step " + open_reader));
}

void Stream::add(const std::string& field, const ColumnType& type, Position at) {
  if (const auto clash = find(field)) {
    if (open_reader.empty())
      throw SettingError(at,
                         fmt::format("the rows have a field {} already; give this one another name",
                                     in_quotes(field)));
    std::string other = fields[*clash].name;
    while (find(other)) other.insert(0, "other_");
    fields[*clash].name = other;
  }
  const ColumnSpec column{field, type};
  put({column}, at);
}

std::optional<ColumnType> covering(const ColumnType& a, const ColumnType& b) {
  if (a == b) return a;
  const expression::Type first = expression::type_of(a.kind);
  const expression::Type second = expression::type_of(b.kind);
  if (a.kind == Kind::any || b.kind == Kind::any) return ColumnType{Kind::any};
  if (first == second) return expression::column_for(first);
  const bool exact =
      is_number(first) && is_number(second) && std::max(first, second) == expression::Type::decimal;
  return exact ? std::optional(ColumnType{Kind::decimal}) : std::nullopt;
}

void widen_read_as(ColumnSpec& field, const ColumnSpec& other) {
  if (field.read_as == Kind::any && other.read_as == Kind::any) return;
  const bool numbers = is_number(expression::type_of(field.read_type().kind)) &&
                       is_number(expression::type_of(other.read_type().kind));
  const ColumnType otherwise{numbers ? Kind::decimal : Kind::text};
  field.read_as = covering(field.read_type(), other.read_type()).value_or(otherwise).kind;
}

}  // namespace millrace
