#pragma once

#include <string_view>

namespace millrace {

// What a column's name says about its values.
enum class NameMeaning {
  unknown,
  code,          // order_id, card_number, postcode
  near_code,     // such a word comes earlier in it: id_customer, but also account_interest
  count,         // item_count, number_of_items
  measure,       // amount, unit_price
  near_measure,  // price_eur, but also tax_office
};

// `name` is in snake case. Its last known word decides, so `account_balance` is a measure and
// `price_code` a code. Most of the known words are English.
NameMeaning meaning_of(std::string_view name);

}  // namespace millrace
