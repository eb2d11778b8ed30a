#include "tasks/transforms/engine/variable_offers.h"

namespace millrace {
namespace {

// The variable's name and the value's text follow it in its record.
struct Offer {
  std::int64_t id;
  std::uint32_t origin;
  Setter setter;
  expression::Type variable_type;
  expression::Type value_type;
  std::size_t name_size;
};

}  // namespace

bool replaces(Setter setter, const expression::Value& present, const expression::Value& offered) {
  if (offered.is_null()) return false;
  if (present.is_null() || setter == Setter::plain || setter == Setter::count) return true;
  return compare(offered, present) == (setter == Setter::greatest ? 1 : -1);
}

void VariableOffers::note(const RowLinks& row, const std::string& variable, expression::Type type,
                          Setter setter, const expression::Value& present,
                          const expression::Value& offered) {
  if (offered.is_null()) return;
  if (!starts_.contains(variable))
    starts_[variable] = present.is_null() ? std::nullopt : std::optional(present.to_string());
  record_.clear();
  pack(record_, Offer{row.id, row.origin, setter, type, offered.type(), variable.size()});
  offered.append(record_ += variable);
  spool_.push(record_);
}

void VariableOffers::settle(const std::set<std::size_t>& kept, SessionState::Variables& variables) {
  using expression::Value;
  if (rows_.empty()) return;
  SessionState::Variables values = starts_;
  spool_.drain([&](std::string_view record) {
    const auto offer = unpack<Offer>(record);
    if (!kept.contains(offer.origin) ||
        (offer.setter != Setter::count && rows_.contains({offer.origin, offer.id})))
      return;
    std::optional<std::string>& value = values.at(std::string(record.substr(0, offer.name_size)));
    const Value offered = Value::parse(record.substr(offer.name_size), offer.value_type);
    if (replaces(offer.setter, value ? Value::parse(*value, offer.variable_type) : Value(),
                 offered))
      value = expression::assigned_text(offered, offer.variable_type);
  });
  for (auto& [name, value] : values) {
    if (variables.contains(name)) variables[name] = std::move(value);
  }
}

}  // namespace millrace
