#include "tasks/session/writing/admission.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "tasks/readers/input/content.h"
#include "tasks/system/paths.h"
#include "tasks/system/sftp_address.h"

namespace millrace {

using Action = Admission::Verdict::Action;

namespace {

// A table with a key is upserted, and the children of upserted rows are replaced with them.
std::set<std::string> appended_tables(const Plan& plan) {
  return plan.tables_where([&](const PlannedTable& planned, bool has_appended_parent) {
    const TableSpec& table = planned.spec;
    const bool is_top = std::ranges::count(table.parents, table.name) == std::ssize(table.parents);
    return planned.stream != plan.rejects && !planned.is_upserted &&
           (is_top || has_appended_parent);
  });
}

constexpr std::string_view kWorkflowMark = "workflow";

BadData superseded() {
  return {"a later delivery of its name has replaced it", "Replay that one."};
}

}  // namespace

Admission::Admission(const Plan& plan, const LoadJob& job, const TaskContext& context,
                     Ledger& ledger, Known known)
    : settings_(*plan.settings),
      reloads_(known == Known::reloaded),
      appends_to_file_(plan.has(&OperatorTraits::appends_to_file)),
      job_(job),
      context_(context),
      ledger_(ledger),
      appended_(appended_tables(plan)) {
  for (const PlannedTable& table : plan.tables) tables_.insert(lower(table.spec.name));
  // Registered now, so that undoing one file cannot undo it.
  for (const auto& delivery : job.deliveries) {
    const Source& source = delivery->source();
    if (!source_ids_.contains(source.path)) source_ids_[source.path] = ledger.source_id(source);
  }
  knows_other_folders_ = ledger.source_count() > std::ssize(source_ids_);
  ledger.expect(job.deliveries);
  if (job.origin == LoadJob::Origin::file || job.origin == LoadJob::Origin::list) {
    const std::string path =
        as_utf8(context.log.secrets().hide_everywhere(context.flow.workflow_path()));
    if (ledger.stored_value(kWorkflowMark, context.workflow) != path)
      ledger.store_value(kWorkflowMark, context.workflow, path);
  }
}

bool Admission::is_own_step(const std::string& name) const {
  return std::ranges::any_of(
      job_.readers(), [&](std::size_t reader) { return job_.routing->step(reader).name == name; });
}

// A load is this step's if it went to the same tables, and came either from this step or from one
// that the workflow no longer has: renaming a session must not load its files again.
bool Admission::is_ours(const Load& load) const {
  const auto& written = load.rows.entries();
  const bool same_tables = written.empty() || std::ranges::any_of(written, [&](const auto& entry) {
                             return tables_.contains(lower(entry.table));
                           });
  if (!same_tables) return false;
  if (load.session == context_.task) {
    return is_own_step(load.step) ||
           std::ranges::none_of(settings_.steps, [&](const OneOf<Step>& step) {
             return step.chosen->name == load.step;
           });
  }
  return !written.empty() && !context_.task_names.contains(load.session) &&
         (job_.origin == LoadJob::Origin::pass || load.workflow == context_.workflow);
}

// Outside staging, another workflow may well read the same file for other rows of the same table.
// One whose file is gone, or is now this workflow's, cannot.
bool Admission::was_renamed_from(const Load& load) const {
  const auto stored = ledger_.stored_value(kWorkflowMark, load.workflow);
  if (!stored || load.workflow == context_.workflow) return false;
  const std::string path = context_.log.secrets().reveal(*stored);
  return std::ranges::any_of(
             load.rows.entries(),
             [&](const auto& entry) { return tables_.contains(lower(entry.table)); }) &&
         (path == context_.flow.workflow_path() || !context_.disk.stat(path));
}

// True if `folder` may be where the delivery's own folder used to be, or another spelling of it.
bool Admission::may_be_its_folder(const std::string& folder, const Delivery& delivery) const {
  const Source& own = delivery.source();
  if (folder.starts_with("sftp:") && own.path.starts_with("sftp:"))
    return own.identity.empty() && file_name_of(folder) == file_name_of(own.path) &&
           may_be_one_sftp_server(folder, own.path);
  try {
    return !is_url(folder) && !context_.disk.stat(folder);
  } catch (const DiskError& error) {
    if (error.code != EACCES) throw;
    return false;
  }
}

// Each encryption of a file gives other bytes.
bool Admission::has_same_content(const Load& load, const std::string& hash) const {
  return load.hash == hash || (!plain_.hash.empty() && load.effects.plain.hash == plain_.hash);
}

// The archive must have the bytes that the ledger names. Those of an unfinished pass or of a
// refused file never got there, so the same content in other bytes takes their place.
bool Admission::is_repeat_of(const Load& earlier, const std::string& hash) const {
  return earlier.hash == hash ||
         (has_same_content(earlier, hash) && !reloads_ && earlier.pass != job_.token &&
          earlier.status != Load::Status::incomplete);
}

bool Admission::extends(const Delivery& delivery, const Load& earlier) const {
  std::vector<char> buffer;
  if (const PlainDigest& before = earlier.effects.plain; !before.hash.empty()) {
    if (plain_.size <= before.size) return plain_.hash == before.hash;
    Content content(delivery, buffer, context_.stop);
    // Its reader has already held it to the limit.
    return content.decrypted([](std::uint64_t /*size*/) {}).hash(before.size) == before.hash;
  }
  if (delivery.size() <= earlier.size) return false;
  return Content(delivery, buffer, context_.stop).hash(earlier.size) == earlier.hash;
}

Admission::Verdict Admission::judge_recalled(const Delivery& delivery, const std::string& hash) {
  const Recall& recall = *delivery.recall();
  if (recall.purpose != Recall::Purpose::replay && hash != recall.hash)
    throw BadData("it has been changed since it was loaded", "Put the original back.");
  Verdict verdict{.source_id = source_ids_.at(delivery.source().path)};
  if (const auto had = recall.places.find(context_.task); had != recall.places.end()) {
    verdict.place = {had->second.file_id, had->second.file_id};
    verdict.provenance = had->second.provenance;
  }
  verdict.provenance.delivery = recall.delivery;
  if (recall.is_incomplete) verdict.status = Load::Status::incomplete;

  // Today's mapping may write to other tables.
  const std::vector<Load> loads = ledger_.all_named(as_utf8(delivery.name()));
  const auto own = std::ranges::find_if(loads, [&](const Load& load) {
    // An older copy of a ledger of format 1 may have made another id for it.
    const bool has_its_place =
        load.id == verdict.place.file_id && !ledger_.overwrites().covers(load.id);
    return (load.provenance.delivery == recall.delivery || has_its_place) &&
           (is_ours(load) || (load.session == context_.task && is_own_step(load.step)));
  });
  if (own != loads.end()) {
    verdict.earlier = *own;
    judge_known(recall, loads, verdict);
  } else if (recall.is_incomplete && verdict.place.file_id == 0) {
    verdict.action = Action::skip;
  } else {
    judge_unknown(delivery, verdict);
  }
  return verdict;
}

// `verdict.earlier` is this step's load of the very delivery, and `loads` are those of its name.
void Admission::judge_known(const Recall& recall, const std::vector<Load>& loads,
                            Verdict& verdict) const {
  const Load& own = *verdict.earlier;
  const auto is_successor = [&](const Load& load) {
    return load.id > own.id && load.source_id == own.source_id && load.has_rows() && is_ours(load);
  };
  const bool replays = recall.purpose == Recall::Purpose::replay;
  if (replays && (own.status == Load::Status::replaced ||
                  (!own.has_rows() && redelivery_ == Redelivery::replace &&
                   std::ranges::any_of(loads, is_successor))))
    throw superseded();
  const std::int64_t wanted = verdict.provenance.revision;
  if (recall.purpose == Recall::Purpose::rebuild && own.has_rows() &&
      own.provenance.revision >= wanted) {
    verdict.action = Action::skip;
    return;
  }
  if (own.has_rows()) verdict.action = Action::replace;
  verdict.source_id = own.source_id;
  const std::int64_t id = std::max(own.id, verdict.place.file_id);
  verdict.place = {id, id};
  verdict.provenance = own.provenance;
  verdict.provenance.delivery = recall.delivery;
  verdict.provenance.revision = std::max(wanted, own.provenance.revision + (replays ? 1 : 0));
}

// For a recalled delivery that this step has never loaded, or not into this database.
void Admission::judge_unknown(const Delivery& delivery, Verdict& verdict) {
  const bool replays = delivery.recall()->purpose == Recall::Purpose::replay;
  if (replays && verdict.place.file_id != 0 && ledger_.find(verdict.place.file_id))
    verdict.place.file_id = 0;
  // A rebuild is given only deliveries that stand, and is told which of them replace another.
  const std::string& first = verdict.provenance.replaces;
  const bool obeys_setting = replays || redelivery_ == Redelivery::replace;
  if (!obeys_setting && first.empty()) return;
  verdict.earlier =
      ledger_.latest_named(verdict.source_id, as_utf8(delivery.name()), [&](const Load& load) {
        return is_ours(load) && (obeys_setting || load.provenance.delivery == first ||
                                 load.provenance.replaces == first);
      });
  if (!verdict.earlier) return;
  if (obeys_setting) {
    judge_successor(delivery, verdict);
  } else {
    verdict.extends = extends(delivery, *verdict.earlier);
    verdict.action = Action::replace;
  }
  if (verdict.action != Action::replace || verdict.earlier->id < verdict.place.yields_after) return;
  if (replays) throw superseded();
  verdict = {.action = Action::skip};
}

// For other bytes under the name that `verdict.earlier` was loaded under.
void Admission::judge_successor(const Delivery& delivery, Verdict& verdict) const {
  const Load& earlier = *verdict.earlier;
  verdict.extends = extends(delivery, earlier);
  if (redelivery_ == Redelivery::replace || earlier.status == Load::Status::incomplete ||
      verdict.extends) {
    verdict.action = Action::replace;
    verdict.provenance.replaces = earlier.provenance.series();
  } else if (!redelivery_) {
    for (const RowCounts::Entry& written : earlier.rows.entries()) {
      if (appended_.contains(lower(written.table))) verdict.doubled_tables.push_back(written.table);
    }
  }
}

// Where the steps that share a delivery differ, nothing is skipped or replaced on the word of one.
void Admission::take_rules_of(const StepSet& readers) {
  for (const std::size_t reader : readers) {
    const InputSettings& input = job_.routing->step(reader).input;
    const Duplicates duplicates = input.duplicates.value_or(job_.duplicates);
    const std::optional<Redelivery> redelivery =
        input.redelivery ? input.redelivery : job_.redelivery;
    const bool is_first = reader == *readers.begin();
    duplicates_ = is_first || duplicates == duplicates_ ? duplicates : Duplicates::name;
    redelivery_ = is_first || redelivery == redelivery_ ? redelivery : std::nullopt;
  }
}

// A load takes the place of one other. Steps that now read together may have had one each.
void Admission::refuse_merging_loads(const Load& earlier) {
  for (const Load& load : ledger_.all_named(earlier.name)) {
    if (load.source_id != earlier.source_id || load.hash != earlier.hash || !load.has_rows() ||
        (load.session == earlier.session && load.step == earlier.step) || load.id == earlier.id ||
        !is_ours(load))
      continue;
    throw BadData(fmt::format("steps {} and {} loaded it apart, and now read it together, so the "
                              "rows of one would be there twice",
                              earlier.step, load.step),
                  "`unload` the earlier delivery first, or load into an empty database.");
  }
}

Admission::Verdict Admission::judge(const Delivery& delivery, const std::string& hash,
                                    const PlainDigest& plain, const Route& route) {
  plain_ = plain;
  const StepSet& readers = route.readers.empty() ? job_.readers() : route.readers;
  take_rules_of(readers);
  Verdict verdict =
      delivery.recall() != nullptr ? judge_recalled(delivery, hash) : judge_arrival(delivery, hash);
  if (verdict.action == Action::replace && job_.readers().size() > 1)
    refuse_merging_loads(*verdict.earlier);
  verdict.step = *readers.begin();
  return verdict;
}

// The load of "a.xml" that has these bytes, if the delivery is "a~2.xml" as the archive names it.
std::optional<Load> Admission::original_of(const Delivery& delivery, const std::string& hash,
                                           std::int64_t source_id) {
  const std::string name = unnumbered_name(delivery.name());
  if (name == delivery.name()) return std::nullopt;
  std::optional<Load> original;
  for (const Load& load : ledger_.all_named(as_utf8(name))) {
    if (load.source_id != source_id || !has_same_content(load, hash) || !is_ours(load)) continue;
    if (load.has_rows()) return load;
    if (load.status == Load::Status::replaced) original = load;
  }
  if (!original) return std::nullopt;
  throw BadData(
      fmt::format("it is a delivery of {} that a later one has replaced", in_quotes(name)),
      "To go back to it, deliver it under that name.");
}

std::optional<Load> Admission::latest_namesake(const Delivery& delivery, const std::string& hash,
                                               std::int64_t source_id) {
  const Ledger::Filter ours = [this](const Load& load) { return is_ours(load); };
  const std::string name = as_utf8(delivery.name());
  std::optional<Load> latest = ledger_.latest_named(source_id, name, ours);
  if (!latest && (job_.origin == LoadJob::Origin::file || job_.origin == LoadJob::Origin::list))
    latest = ledger_.latest_named(source_id, name,
                                  [this](const Load& load) { return was_renamed_from(load); });
  // A folder that was moved to another disk, or restored from a copy, looks like a new one.
  if (latest || !knows_other_folders_) return latest;
  return ledger_.latest_stranded(
      name, [&](const std::string& path) { return may_be_its_folder(path, delivery); },
      [&](const Load& load) { return has_same_content(load, hash) && is_ours(load); });
}

// The latest load of the same content under any name, whether either came encrypted or not.
std::optional<Load> Admission::latest_twin(const Delivery& delivery, const std::string& hash,
                                           std::int64_t source_id) {
  const Ledger::Filter ours = [this](const Load& load) { return is_ours(load); };
  std::optional<Load> twin = ledger_.latest_hashed(source_id, hash, ours);
  if (twin || delivery.decryption() == nullptr) return twin;
  if (plain_.hash.empty()) return ledger_.latest_decrypted(source_id, hash, ours);
  twin = ledger_.latest_decrypted(source_id, plain_.hash, ours);
  return twin ? twin : ledger_.latest_hashed(source_id, plain_.hash, ours);
}

// What becomes of a delivery that has the name of `verdict.earlier`.
void Admission::judge_namesake(const Delivery& delivery, const std::string& hash,
                               Verdict& verdict) {
  const Load& earlier = *verdict.earlier;
  const bool is_repeat = earlier.hash == hash && earlier.pass == job_.token;
  if (job_.origin == LoadJob::Origin::query) {
    if (is_repeat) verdict.action = Action::skip;
  } else if (job_.origin == LoadJob::Origin::file) {
    // The session's SQL may have removed the rows of a `file` that was read before.
    verdict.repeats = is_repeat;
    verdict.action = is_repeat && !settings_.has_sql() ? Action::skip : Action::replace;
  } else if (is_repeat_of(earlier, hash)) {
    verdict.action = reloads_ ? Action::replace : Action::skip;
    // If its rows turn out to be gone, it is loaded after all, and then as a correction.
    if (earlier.hash != hash) verdict.provenance.replaces = earlier.provenance.series();
  } else {
    judge_successor(delivery, verdict);
  }
}

Admission::Verdict Admission::judge_arrival(const Delivery& delivery, const std::string& hash) {
  Verdict verdict{.source_id = source_ids_.at(delivery.source().path)};
  if (settings_.runs_afresh(context_)) {
    // The ledger links each load to the one before it of that name, and must have looked for that.
    ledger_.latest_named(verdict.source_id, as_utf8(delivery.name()),
                         [](const Load& /*load*/) { return true; });
    return verdict;
  }
  if (job_.origin == LoadJob::Origin::pass) {
    verdict.earlier = original_of(delivery, hash, verdict.source_id);
    if (verdict.earlier) return {.action = Action::skip, .earlier = std::move(verdict.earlier)};
  }
  verdict.earlier = latest_namesake(delivery, hash, verdict.source_id);
  const std::optional<Load>& earlier = verdict.earlier;
  if (earlier) judge_namesake(delivery, hash, verdict);
  if (verdict.action == Action::skip || job_.origin == LoadJob::Origin::file ||
      duplicates_ != Duplicates::content || (earlier && has_same_content(*earlier, hash)))
    return verdict;
  if (auto twin = latest_twin(delivery, hash, verdict.source_id)) {
    verdict.action = Action::skip;
    verdict.earlier = std::move(twin);
  }
  return verdict;
}

void Admission::refuse_appending_again(const Delivery& delivery, const Verdict& verdict) const {
  const bool has_arrived = delivery.recall() == nullptr && (job_.origin == LoadJob::Origin::pass ||
                                                            job_.origin == LoadJob::Origin::list);
  const bool is_addition = verdict.action == Action::load;
  if (!appends_to_file_ || !has_arrived || !verdict.earlier ||
      (is_addition && redelivery_ == Redelivery::append))
    return;
  throw BadData(
      "an earlier delivery of its name has been appended to a file, and would be in it twice",
      fmt::format(
          "If this one is to take its place, remove the earlier rows from that file, and "
          "replay this one by its name with --quarantined.{}",
          is_addition ? " If such files have only new rows, set `redelivery: append`." : ""));
}

Load Admission::new_load(const Delivery& delivery, const std::string& hash,
                         const Verdict& verdict) {
  Load load{.id = verdict.place.file_id != 0 ? verdict.place.file_id : ledger_.next_id(),
            .source_id = verdict.source_id,
            .name = as_utf8(delivery.name()),
            .workflow = context_.workflow,
            .session = context_.task,
            .step = job_.routing->step(verdict.step).name,
            .pass = job_.token,
            .size = delivery.size(),
            .hash = hash,
            .status = verdict.status,
            .provenance = verdict.provenance};
  Provenance& provenance = load.provenance;
  // A duplicate that is loaded again, since its table was emptied, is still the same delivery.
  if (provenance.delivery.empty() && verdict.action == Action::replace &&
      verdict.earlier->hash == hash) {
    provenance = verdict.earlier->provenance;
    provenance.revision += 2;
  }
  if (provenance.delivery.empty()) provenance.delivery = delivery_id(load.pass, load.name, hash);
  provenance.parameters = context_.parameters;
  return load;
}

}  // namespace millrace
