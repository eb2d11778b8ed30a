#include "orchestrator/staging/strict_order.h"

#include <algorithm>

namespace millrace {

Hold hold_back(Listing& listing, Staging& staging, Order order,
               const std::function<bool(const std::string& name)>& is_stuck) {
  std::vector<Listing::Entry>& files = listing.files;
  Hold hold{.files = std::ssize(files)};
  if (const auto blocker = staging.blocking_name()) {
    hold.behind = *blocker;
    hold.by_quarantine = true;
    std::erase_if(files, [&](const Listing::Entry& file) {
      return order == Order::name ? file.name > *blocker : file.name != *blocker;
    });
  }
  const auto stuck = std::ranges::find_if(
      files, [&](const Listing::Entry& file) { return file.awaits_marker || is_stuck(file.name); });
  if (stuck != files.end()) {
    if (!hold.by_quarantine) hold.behind = stuck->name;
    files.erase(stuck + 1, files.end());
  }
  hold.files -= std::ssize(files);
  return hold;
}

}  // namespace millrace
