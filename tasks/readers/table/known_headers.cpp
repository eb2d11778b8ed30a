#include "tasks/readers/table/known_headers.h"

#include <algorithm>

#include "tasks/readers/csv/csv_names.h"
#include "tasks/system/text.h"

namespace millrace {

KnownHeaders::KnownHeaders(Source source, std::vector<std::string> headers) : source_(source) {
  for (std::string& header : headers) add(std::move(header));
}

void KnownHeaders::add(std::string header) {
  keys_.insert(header_key(header));
  headers_.push_back(std::move(header));
}

std::size_t KnownHeaders::count_in(const std::vector<std::string>& cells) const {
  std::vector<const std::string*> found;
  for (const std::string& cell : cells) {
    if (is_blank(cell)) continue;
    auto key = keys_.find(header_key(cell));
    // A header may be known by the name that it gives its column, as price_eur for "Price €".
    if (key == keys_.end()) key = keys_.find(header_key(column_name(cell)));
    if (key != keys_.end()) found.push_back(&*key);
  }
  std::ranges::sort(found);
  return static_cast<std::size_t>(std::unique(found.begin(), found.end()) - found.begin());
}

}  // namespace millrace
