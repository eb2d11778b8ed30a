#include "tasks/transforms/engine/formulas.h"

#include <fmt/core.h>

#include "tasks/databases/sqlite_database.h"
#include "tasks/expression/cells.h"
#include "tasks/settings/column_settings.h"
#include "tasks/transforms/engine/lookup_call.h"
#include "tasks/transforms/engine/session_calls.h"

namespace millrace {

using expression::Symbol;
using expression::Type;

void FieldSettings::declare(Settings& settings) {
  settings.required("value", value, "An expression.");
  settings.optional(
      "type", type,
      "A value that this type would change is a row error; a PowerCenter session converts it. "
      "Default: the expression's.");
  settings.optional("default", fallback,
                    "An expression whose value is taken in place of a row error.");
  declare_former_name(was, settings);
  if (type && type->kind == Kind::decimal) type = stream_type(*type, settings.powercenter());
}

Formulas::Formulas(StepSite& site, const Stream& rows, OperatorTraits& traits)
    : site_(site), rows_(rows), traits_(traits) {
  if (const PowerCenterRules* rules = site.session().powercenter)
    powercenter_.emplace(*rules, site.count.adjustments);
}

std::size_t Formulas::add_slot() {
  slots_.emplace_back();
  return slots_.size() - 1;
}

expression::Expression Formulas::compile(const Verbatim& source) {
  expression::Names names{[this](std::string_view name) { return find(name); }, rows_.field_names(),
                          [this](std::string_view name, std::vector<expression::Node>& arguments,
                                 std::size_t offset) { return call(name, arguments, offset); },
                          site_.session().dialect, powercenter()};
  names.known.insert(names.known.end(), own.known.begin(), own.known.end());
  for (std::size_t i = 0; side_ != nullptr && i < side_->fields.size(); ++i)
    names.known.push_back(side_->name + "." + side_->fields[i].name);
  try {
    return {source.text, names};
  } catch (const expression::CompileError& error) {
    std::string message = error.what();
    if (!rows_.open_reader.empty() && message.starts_with("there is nothing named")) {
      message = fmt::format("{}; to use a column, declare it under `columns` of step {}",
                            message.substr(0, message.find(';')), rows_.open_reader);
    }
    throw SettingError(source.at,
                       fmt::format("{}\n{}", message, expression::point_at(source.text, error)));
  } catch (const Error& error) {
    throw SettingError(source.at, error.what());
  }
}

expression::Expression Formulas::condition(const Verbatim& source) {
  Expression compiled = compile(source);
  if (compiled.type() == Type::text || compiled.type() == Type::date) {
    throw SettingError(source.at,
                       "a condition must be true or false; compare this value with something");
  }
  return compiled;
}

const Field* Formulas::plain_field(const Verbatim& source) const {
  const auto field = rows_.find(trim(source.text));
  return field ? &rows_.fields[*field] : nullptr;
}

Origins Formulas::origins_shown_by(const Expression& formula) const {
  const std::vector<std::size_t> slots = formula.shown_slots();
  std::vector<std::size_t> fields;
  for (const Use& use : uses_) {
    if (std::ranges::count(slots, use.symbol.slot) > 0) fields.push_back(use.field);
  }
  return rows_.origins_of(fields);
}

std::vector<std::size_t> Formulas::used_fields() const {
  std::vector<std::size_t> fields;
  fields.reserve(uses_.size());
  for (const Use& use : uses_) fields.push_back(use.field);
  return fields;
}

std::vector<std::size_t> Formulas::side_slots() const {
  std::vector<std::size_t> slots;
  slots.reserve(side_uses_.size());
  for (const Use& use : side_uses_) slots.push_back(use.symbol.slot);
  return slots;
}

bool Formulas::may_widen() const {
  return std::ranges::any_of(rows_.fields, &Field::may_widen) ||
         std::ranges::any_of(site_.session().callables,
                             [](const auto& lookup) { return lookup.second.may_widen; });
}

std::optional<Symbol> Formulas::find(std::string_view name) {
  if (const auto symbol = own.find ? own.find(name) : std::nullopt) return symbol;
  if (const auto symbol = find_field(rows_, name, uses_)) return symbol;
  if (side_ != nullptr && lower(name).starts_with(lower(side_->name) + ".")) {
    return find_field(*side_, name.substr(side_->name.size() + 1), side_uses_);
  }
  return name.starts_with('_') ? find_ours(name) : find_parameter(name);
}

std::optional<Symbol> Formulas::find_field(const Stream& stream, std::string_view name,
                                           std::vector<Use>& uses) {
  const auto field = stream.find(name);
  if (!field || stream.fields[*field].links_to) return std::nullopt;
  const auto known = std::ranges::find(uses, *field, &Use::field);
  if (known != uses.end()) return known->symbol;
  return uses
      .emplace_back(
          Use{*field, {add_slot(), expression::type_of(stream.fields[*field].read_type().kind)}})
      .symbol;
}

std::optional<Symbol> Formulas::find_ours(std::string_view name) {
  const auto use = [&](std::optional<std::size_t>& slot, Type type) {
    if (!slot) slot = add_slot();
    return Symbol{*slot, type};
  };
  if (equal_ignoring_case(name, "_file")) return use(file_slot_, Type::text);
  if (equal_ignoring_case(name, "_line")) return use(line_slot_, Type::integer);
  if (equal_ignoring_case(name, "_position")) return use(position_slot_, Type::integer);
  return std::nullopt;
}

std::optional<Symbol> Formulas::find_parameter(std::string_view name) {
  const std::optional<NamedValue> named = site_.session().find_name(name);
  if (!named) return std::nullopt;
  const Symbol symbol{add_slot(), expression::type_of(named->kind)};
  parameters_[symbol.slot] = name;
  if (!named->text || site_.session().context == nullptr) return symbol;
  try {
    slots_[symbol.slot] = Value::parse(texts_.emplace_back(*named->text), symbol.type);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
  return symbol;
}

std::optional<expression::Node> Formulas::call(std::string_view name,
                                               std::vector<expression::Node>& arguments,
                                               std::size_t offset) {
  if (powercenter_ && !sets_variable(name)) {
    for (expression::Node& argument : arguments) powercenter_->apply_precision(argument);
  }
  if (auto node = own.call ? own.call(name, arguments, offset) : std::nullopt) return node;
  if (lower(name).starts_with(":lkp."))
    return call_lookup(name.substr(5), std::move(arguments), offset, site_.session());
  if (!sets_variable(name)) return std::nullopt;
  std::string variable;
  if (!arguments.empty() && arguments[0].kind == expression::Node::Kind::slot)
    variable = parameters_[std::size_t{arguments[0].slot}];
  if (powercenter_ && arguments.size() == 2)
    powercenter_->convert_for_variable(arguments[1], arguments[0].type);
  traits_.sets_variables = traits_.is_serial = traits_.mixes_files = true;
  traits_.state = "sets a variable";
  return call_set_variable(name, variable, std::move(arguments), offset, site_.session(), row_);
}

[[gnu::flatten]] void Formulas::load(const RowBatch& rows, std::size_t row) {
  for (Use& use : uses_) {
    build_in(slots_[use.symbol.slot], [&] {
      return expression::value_in(rows.column(use.field), row, use.symbol.type, use.room);
    });
  }
  const RowLinks& links = rows.links(row);
  if (traits_.sets_variables) row_ = links;
  if (file_slot_) slots_[*file_slot_] = Value::text(site_.file_of(links));
  if (line_slot_) slots_[*line_slot_] = links.line > 0 ? Value::integer(links.line) : Value();
  if (position_slot_)
    slots_[*position_slot_] = links.position > 0 ? Value::integer(links.position) : Value();
}

void Formulas::load_side(const RowBatch& rows, std::size_t row) {
  for (Use& use : side_uses_)
    slots_[use.symbol.slot] =
        expression::value_in(rows.column(use.field), row, use.symbol.type, use.room);
}

ComputedField::ComputedField(const Named<FieldSettings>& settings, Formulas& formulas)
    : value_(formulas.compile(settings.value.value)) {
  const FieldSettings& field = settings.value;
  const Field* plain = formulas.plain_field(field.value);
  type_ = field.type.value_or(plain != nullptr ? plain->read_type()
                                               : expression::column_for(value_.type()));
  if (field.type) {
    powercenter_ = formulas.powercenter();
    port_ = *field.type;
    type_ = stream_type(port_, formulas.powercenter_rules());
  }
  field_.name = settings.name;
  field_.was = field.was;
  if (plain != nullptr) {
    field_.spelling = plain->spelling;
    field_.has_implied_decimals = plain->has_implied_decimals;
  }
  field_.type = type_;
  field_.origins = formulas.origins_shown_by(value_);
  // Today's integer may have a fraction tomorrow, so the table's column must follow its values.
  const bool may_widen = plain != nullptr ? plain->may_widen() : formulas.may_widen();
  if (may_widen && !field.type && value_.type() != Type::date) {
    field_.type = {Kind::any};
    field_.read_as = type_.kind;
  }
  const auto check = [&](const expression::Expression& formula, Position at) {
    if (expression::can_assign(formula.type(), expression::type_of(type_.kind))) return;
    throw SettingError(
        at, fmt::format("this is {}, and the field is of type {}; convert it with a TO_ function",
                        describe(formula.type()), type_.name()));
  };
  check(value_, field.value.at);
  if (field.fallback)
    check(fallback_.emplace(formulas.compile(*field.fallback)), field.fallback->at);
}

void ComputedField::add_to(RowBatch& rows, const Formulas& formulas) {
  for (expression::Expression* formula = &value_;; formula = &*fallback_) {
    try {
      if (powercenter_ == nullptr) {
        expression::store(formulas.evaluate(*formula), type_, rows);
      } else {
        expression::store(powercenter_->at_port(formulas.evaluate(*formula), port_), type_, rows);
      }
      if (field_.read_as == Kind::boolean || field_.read_as == Kind::decimal)
        rows.mean(field_.read_as);
      return;
    } catch (const expression::AbortCalled&) {
      throw;
    } catch (const DiskError&) {
      throw;
    } catch (const Error& error) {
      if (!fallback_ || formula != &value_)
        throw Error(fmt::format("field {}: {}", field_.name, error.what()));
    }
  }
}

void reject_for_current_error(StepSite& site, const Stream& stream, const RowBatch& rows,
                              std::size_t row) {
  try {
    throw;
  } catch (const expression::AbortCalled& abort) {
    const RowLinks& links = rows.links(row);
    throw Error(
        fmt::format("step {} called ABORT at {}{}: {}", site.step().name, site.file_of(links),
                    links.line > 0 ? fmt::format(", line {}", links.line) : "", abort.what()));
  } catch (const sqlite::Failure&) {
    throw;  // This and the next are failures of the rows that were spilled to disk.
  } catch (const DiskError&) {
    throw;
  } catch (const Error& error) {
    site.reject(stream, rows, row, error.what());
  }
}

}  // namespace millrace
