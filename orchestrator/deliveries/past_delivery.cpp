#include "orchestrator/deliveries/past_delivery.h"

#include <algorithm>

namespace millrace {

ManifestLine::Fate fate_of(Load::Status status) {
  switch (status) {
    case Load::Status::loaded:
      return ManifestLine::Fate::loaded;
    case Load::Status::incomplete:
      return ManifestLine::Fate::incomplete;
    case Load::Status::replaced:
      return ManifestLine::Fate::replaced;
    case Load::Status::unloaded:
      break;
  }
  return ManifestLine::Fate::unloaded;
}

bool has_rows(ManifestLine::Fate fate) {
  return fate == ManifestLine::Fate::loaded || fate == ManifestLine::Fate::incomplete;
}

// Format 1 had no revisions, so there the manifest's word counts unless the two agree.
bool PastLoad::is_from_ledger() const {
  if (!stored || !listed || listed->fate == ManifestLine::Fate::given_up) return stored.has_value();
  if (stored->provenance.revision == listed->provenance.revision)
    return stored->has_rows() == has_rows(listed->fate);
  return stored->provenance.revision > listed->provenance.revision;
}

ManifestLine::Fate PastLoad::fate() const {
  return is_from_ledger() ? fate_of(stored->status) : listed->fate;
}

bool PastLoad::is_lacking() const {
  return !is_from_ledger() && (stands() || (stored && stored->has_rows()));
}

bool PastLoad::is_unlisted() const {
  return is_from_ledger() && (!listed || listed->fate == ManifestLine::Fate::given_up ||
                              listed->provenance.revision < stored->provenance.revision);
}

bool PastDelivery::stands() const {
  return std::ranges::any_of(loads, &PastLoad::stands);
}

bool PastDelivery::is_unloaded() const {
  return !stands() && std::ranges::any_of(loads, [](const PastLoad& load) {
    return load.fate() != ManifestLine::Fate::replaced;
  });
}

bool PastDelivery::is_lacking() const {
  return std::ranges::any_of(loads, &PastLoad::is_lacking);
}

bool PastDelivery::stood_elsewhere() const {
  return loads.empty() && std::ranges::any_of(other_lines, has_rows, &ManifestLine::fate);
}

bool PastDelivery::has_line(ManifestLine::Fate fate) const {
  return std::ranges::count(other_lines, fate, &ManifestLine::fate) > 0;
}

Recall PastDelivery::recall(Recall::Purpose purpose) const {
  Recall recall{.purpose = purpose, .delivery = id, .hash = hash};
  // Ids that belong to another database have been cleared.
  for (const ManifestLine& line : other_lines)
    recall.places[line.session] = {line.file_id, {.parameters = line.provenance.parameters}};
  for (const PastLoad& load : loads) {
    Recall::Place& had = recall.places[load.session] = {load.file_id(), load.provenance()};
    if (load.listed && had.provenance.parameters.empty())
      had.provenance.parameters = load.listed->provenance.parameters;
    // A rebuild may have given it a later place while it was unloaded.
    if (load.listed && !load.stands()) had.file_id = std::max(had.file_id, load.listed->file_id);
    if (purpose == Recall::Purpose::replay) ++had.provenance.revision;
    recall.is_incomplete |=
        purpose != Recall::Purpose::replay && load.fate() == ManifestLine::Fate::incomplete;
  }
  if (recall.is_incomplete) {
    for (const ManifestLine& line : other_lines) {
      if (std::ranges::count(loads, line.session, &PastLoad::session) == 0)
        recall.places.erase(line.session);
    }
  }
  return recall;
}

}  // namespace millrace
