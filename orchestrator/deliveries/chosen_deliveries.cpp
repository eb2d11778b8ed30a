#include "orchestrator/deliveries/chosen_deliveries.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "orchestrator/deliveries/archive_search.h"
#include "orchestrator/state/history.h"
#include "tasks/system/paths.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

bool is_pattern(const std::string& name) {
  return name.find_first_of("*?[") != std::string::npos;
}

// In any case, and in any subfolder. An archive also answers to the `_file` of its members.
bool answers_to(const std::string& name, const std::string& given) {
  return name == given || glob_matches(given, name) || glob_matches("*/" + given, name) ||
         given.starts_with(name + "/");
}

class Chooser {
 public:
  Chooser(const Feed& feed, const FileChoice& choice)
      : feed_(feed), choice_(choice), unloads_(choice.action == FileChoice::Action::unload) {}

  ChosenDeliveries run() {
    read();
    if (choice_.names.empty()) {
      for (PastDelivery* delivery : candidates_) consider(*delivery, false);
    }
    for (const std::string& name : choice_.names) {
      feed_.log().spare(name);
      if (add_named(as_utf8(name))) continue;
      throw Error(fmt::format("{} has no {}file {}; {}", feed_.workflow().name(),
                              is_narrowed() ? "such " : "archived or quarantined ", in_quotes(name),
                              unnumbered_name(name) != name || has_duplicate(name)
                                  ? "give the name that its bytes were first delivered under"
                                  : "see `millrace files`"));
    }
    result_.deliveries.assign(chosen_.begin(), chosen_.end());
    if (!unloads_) locate(feed_, result_.record, result_.deliveries);
    return std::move(result_);
  }

 private:
  bool is_narrowed() const {
    return choice_.run != 0 || !choice_.date.empty() || choice_.quarantined;
  }

  bool has_duplicate(const std::string& name) const {
    return std::ranges::any_of(result_.record.deliveries, [&](const PastDelivery& delivery) {
      return delivery.name == name && delivery.has_line(ManifestLine::Fate::duplicate);
    });
  }

  bool is_on_a_day(const std::string& day) const {
    const auto [first, last] = choice_.days();
    return choice_.date.empty() || (first <= day && day <= last);
  }

  // Only the deliveries of names that can be meant are held in memory.
  void read() {
    std::unordered_set<std::string> listed;
    std::vector<RunMark> runs;
    if (is_narrowed()) {
      feed_.staging().manifest().read([&](const ManifestBlock& block) {
        if (!feed_.is_its_folder(block) || (choice_.run != 0 && block.run != choice_.run)) return;
        for (const ManifestLine& line : block.lines) {
          if (!feed_.is_its_file(block.workflow, line.name) ||
              (choice_.run == 0 && !is_on_a_day(block.day)) ||
              (choice_.run == 0 && choice_.quarantined &&
               !feed_.is_in_quarantine(feed_.place_of(line.place))))
            continue;
          listed.insert(as_utf8(line.name));
          const RunMark run{block.run, block.run_started_at};
          if (choice_.run != 0 && std::ranges::count(runs, run) == 0) runs.push_back(run);
        }
      });
    }
    std::vector<std::string> names;
    std::ranges::transform(choice_.names, std::back_inserter(names), as_utf8);
    result_.record = read_record(feed_, {.is_wanted = [&](const std::string& name) {
                                   const auto is_meant = [&](const std::string& given) {
                                     return answers_to(name, given);
                                   };
                                   return (!is_narrowed() || listed.contains(name)) &&
                                          (names.empty() || std::ranges::any_of(names, is_meant));
                                 }});
    find_candidates(choice_.run != 0 ? std::optional(meant_run(runs)) : std::nullopt);
  }

  // Each home numbers its own runs, and one that was lost has started again from 1.
  RunMark meant_run(const std::vector<RunMark>& runs) const {
    const std::vector<RunRecord> own = History(feed_.home()).runs({.run = choice_.run});
    const bool is_own_load = !own.empty() && !mends(own[0].trigger);
    if (!own.empty()) {
      RunMark run{own[0].id, own[0].started_at};
      if (is_own_load || std::ranges::count(runs, run) > 0) return run;
    }
    if (runs.size() <= 1) return runs.empty() ? RunMark() : runs[0];
    throw Error(fmt::format(
        "the archive has {} runs with the number {}, and none is this home's; choose by --date or "
        "by name",
        runs.size(), choice_.run));
  }

  void find_candidates(const std::optional<RunMark>& run) {
    std::vector<PastDelivery*> refused;
    for (PastDelivery& delivery : result_.record.deliveries) {
      if (!delivery.loads.empty() || delivery.stood_elsewhere())
        last_loaded_[delivery.name] = &delivery;
      if (!is_on_a_day(delivery.day) || (run && std::ranges::count(delivery.runs, *run) == 0))
        continue;
      candidates_.push_back(&delivery);
      if (delivery.has_line(ManifestLine::Fate::quarantined)) refused.push_back(&delivery);
    }
    // One that has left the quarantine unloaded has been mended and delivered anew, or given up.
    locate(feed_, result_.record, refused);
    std::erase_if(candidates_, [&](const PastDelivery* delivery) {
      if (choice_.quarantined && !feed_.is_in_quarantine(delivery->place)) return true;
      if (!delivery->loads.empty()) return false;
      return unloads_ || (delivery->place.empty() && !delivery->stood_elsewhere() &&
                          !delivery->has_line(ManifestLine::Fate::processed));
    });
  }

  // Returns false if nothing answers to it.
  bool add_named(const std::string& given) {
    const auto is_exact = [&](const PastDelivery* delivery) {
      return as_utf8(delivery->name) == given;
    };
    const bool has_exact = std::ranges::any_of(candidates_, is_exact);
    const bool is_plain = has_exact || !is_pattern(given);
    std::set<std::string> names;
    for (std::size_t index = candidates_.size(); index-- > 0;) {
      PastDelivery* delivery = candidates_[index];
      const std::string name = as_utf8(delivery->name);
      if (has_exact ? name != given : !answers_to(name, given)) continue;
      if (given.starts_with(name + "/"))
        throw Error(
            fmt::format("{} is loaded and removed as a whole; name it, not a member", name));
      // A name alone means its latest delivery.
      const bool is_latest = names.insert(name).second;
      if (!is_plain || is_latest || is_narrowed()) consider(*delivery, is_plain);
    }
    return !names.empty();
  }

  void consider(PastDelivery& delivery, bool is_named) {
    feed_.log().spare(delivery.name);
    if (is_anothers(delivery)) {
      const std::string problem = as_utf8(delivery.name) + " went into another database";
      if (is_named) throw Error(problem + "; give the parameters that name that one");
      return feed_.log().warn(problem + ", and is left out");
    }
    const std::string reason = is_named || unloads_ ? "" : reason_to_leave_out(delivery);
    if (!reason.empty()) {
      feed_.log().warn(fmt::format("{} is left out{}", as_utf8(delivery.name), reason));
    } else if (is_named || delivery.loads.empty() || delivery.stands()) {
      chosen_.insert(&delivery);
    }
  }

  std::string reason_to_leave_out(const PastDelivery& delivery) const {
    if (delivery.is_unloaded()) return ", since it was unloaded; name it to load it again";
    if (delivery.stood_elsewhere() && has_own_loads())
      return ", since it went into an earlier database; name it to load it into this one";
    const auto last = last_loaded_.find(delivery.name);
    if (!delivery.stands() && feed_.is_in_quarantine(delivery.place) &&
        last != last_loaded_.end() && last->second > &delivery)
      return ": a later file of that name has loaded, and may be the mended one; if it is not, "
             "give "
             "its name and --quarantined";
    return "";
  }

  // A database that has never had the folder's files can be given any, as for a trial.
  bool is_anothers(const PastDelivery& delivery) const {
    return delivery.stood_elsewhere() && has_own_loads() &&
           std::ranges::none_of(delivery.other_lines, [&](const ManifestLine& line) {
             return std::ranges::count(feed_.databases(), line.database_name, &FeedDatabase::name) >
                    0;
           });
  }

  bool has_own_loads() const {
    return std::ranges::any_of(result_.record.databases, &DeliveryRecord::Database::knows_folder);
  }

  const Feed& feed_;
  const FileChoice& choice_;
  bool unloads_;
  ChosenDeliveries result_;
  std::vector<PastDelivery*> candidates_;  // those that run, date and --quarantined allow
  std::map<std::string, const PastDelivery*> last_loaded_;  // by name
  std::set<PastDelivery*> chosen_;                          // and so in their order
};

}  // namespace

ChosenDeliveries choose_deliveries(const Feed& feed, const FileChoice& choice) {
  return Chooser(feed, choice).run();
}

}  // namespace millrace
