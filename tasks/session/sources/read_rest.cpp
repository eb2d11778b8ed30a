#include <fmt/core.h>

#include <utility>

#include "tasks/http/rest/extraction.h"
#include "tasks/session/read_step.h"
#include "tasks/targets/sink_pool.h"

namespace millrace {
namespace {

class RestDelta final : public DeltaState {
 public:
  RestDelta(const RestSettings& settings, Sink& sink, bool types_apart)
      : extraction(settings, sink, types_apart) {}

  bool is_whole(std::size_t table) const override {
    return extraction.read_whole.contains(extraction.root_of(table));
  }

  // Some services answer wrong credentials with an empty list.
  void count_removal(const TableSpec& table, std::int64_t removed,
                     Written& written) const override {
    const std::int64_t before = removed + written.overwrites.of_earlier_files.of(table.name);
    const std::int64_t lost = removed - (table.key.empty() ? written.rows.of(table.name) : 0);
    if (lost > 0) written.overwrites.removed.add(table.name, lost);
    if (lost * 100 <= before * extraction.settings.max_removal.value) return;
    throw Error(fmt::format(
        "the full load would remove {} of the {} rows of {}, so nothing was changed; check what "
        "the credentials can see, or if they really are gone, raise `max_removal`",
        grouped(lost), grouped(before), table.name));
  }

  void note_targets(Ledger& ledger, std::size_t table,
                    const std::set<std::string>& targets) const override {
    extraction.note_targets(ledger, table, targets);
  }

  void save(Ledger& ledger) const override {
    std::map<std::string, SavedCursor> present = SavedCursor::all_in(ledger);
    for (const auto& [table, cursor] : extraction.after) {
      if (present[table] == extraction.before.at(table)) continue;
      throw Error(
          fmt::format("another run has loaded {} meanwhile, or its cursor was set, so these rows "
                      "may be the older ones; run again",
                      table));
    }
    extraction.save(ledger);
  }

  Extraction extraction;
};

class ReadRest final : public ReadStep {
 public:
  // Its tables come with each answer.
  std::vector<TableSpec> tables(const OtherColumnNames& /*others*/) const override { return {}; }
  std::unique_ptr<RowSource> source(Catalogue& /*catalogue*/,
                                    const KeptColumns& /*others*/) const override {
    return nullptr;
  }

  bool is_query() const override { return true; }
  bool uses_network() const override { return true; }

  Answer ask(const TaskContext& context, const DatabaseSetting& into,
             Queryable* /*own*/) const override {
    std::shared_ptr<RestDelta> delta;
    {
      const auto sink = context.sinks.open(into);
      sink->begin(context.stop);
      delta = std::make_shared<RestDelta>(settings_, *sink, /*types_apart=*/into.is_file());
    }
    auto delivery = std::make_shared<SpooledDelivery>(context.disk, Source{into.name}, name);
    delta->extraction.run(context, *delivery);
    return {.delivery = delivery,
            .source = delta->extraction.row_source(context.run_id),
            .delta = delta};
  }

 private:
  void declare_own(Settings& settings) override { settings_.declare(settings); }

  RestSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_read_rest_step() {
  return std::make_unique<ReadRest>();
}

}  // namespace millrace
