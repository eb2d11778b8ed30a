#include "tasks/readers/draft/name_meaning.h"

#include <algorithm>
#include <vector>

#include "tasks/system/text.h"

namespace millrace {
namespace {

// A word that starts with a hyphen may also end a longer one, as in `zipcode` and `Kundennummer`.
constexpr std::string_view kCodeWords =
    "acc account acct bic blz card category cd center centre cif class -code codigo cvv ean ext "
    "fax gl gln group gtin guid iban icd id "
    "identifier imei isbn isin key -konto mcc mobile msisdn nb nbr no -nr num -number numero "
    "-nummer pan "
    "-phone pin plz postal ref reference routing serial sku ssn status swift tel -telefon tin type "
    "upc "
    "uuid -version zip zone";
constexpr std::string_view kCountWords = "age -anzahl cnt count n";
constexpr std::string_view kMeasureWords =
    "-amount amt -balance -betrag cantidad cost credit debit discount distance duration fee height "
    "hours importe length -menge montant pct percent percentage population precio -preis -price "
    "prix qty quantite -quantity rate revenue salary saldo sales score stock -subtotal sum -summe "
    "tax total units volume -weight width";
// A column that is named only for such a thing holds its number, as `invoice` and `last4` do.
constexpr std::string_view kNumberedThings =
    "bank batch bin branch check cheque client contract customer employee four invoice last ledger "
    "merchant order receipt statement store supplier terminal transaction vendor voucher";
constexpr std::string_view kNumberWords = "nb nbr no nr num number";

bool is_among(std::string_view word, std::string_view words) {
  const std::string_view singular = word.ends_with('s') ? word.substr(0, word.size() - 1) : word;
  return std::ranges::any_of(split(words, ' '), [&](std::string_view known) {
    if (known.starts_with('-'))
      return singular.ends_with(known.substr(1)) || word.ends_with(known.substr(1));
    return word == known || singular == known;
  });
}

// As `number_of_items`, `NbOfTxs` and `num_items` do.
bool says_number_of(const std::vector<std::string_view>& words, std::size_t at) {
  if (at + 1 == words.size() || !is_among(words[at], kNumberWords)) return false;
  return words[at + 1] == "of" || (words[at] == "num" && words[at + 1].ends_with('s'));
}

}  // namespace

NameMeaning meaning_of(std::string_view name) {
  std::vector<std::string_view> words = split(name, '_');
  // The digits of phone2 and amount_2 only tell namesakes apart.
  for (std::string_view& word : words)
    word = word.substr(0, word.find_last_not_of("0123456789") + 1);
  std::erase(words, "");

  for (std::size_t at = 0; at < words.size(); ++at) {
    if (says_number_of(words, at)) return NameMeaning::count;
  }
  for (std::size_t at = words.size(); at-- > 0;) {
    const bool is_last = at + 1 == words.size();
    if (is_among(words[at], kCodeWords))
      return is_last ? NameMeaning::code : NameMeaning::near_code;
    if (is_among(words[at], kCountWords)) return NameMeaning::count;
    if (is_among(words[at], kMeasureWords))
      return is_last ? NameMeaning::measure : NameMeaning::near_measure;
  }
  // Not in the plural, since `orders` counts them.
  const bool names_a_thing =
      !words.empty() && !words.back().ends_with('s') && is_among(words.back(), kNumberedThings);
  return names_a_thing ? NameMeaning::near_code : NameMeaning::unknown;
}

}  // namespace millrace
