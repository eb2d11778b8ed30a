#include "tasks/rows/row_packer.h"
#include "tasks/transforms/engine/batch_keys.h"
#include "tasks/transforms/engine/formulas.h"
#include "tasks/transforms/engine/record_sorter.h"
#include "tasks/transforms/engine/step.h"

namespace millrace {
namespace {

struct SorterSettings {
  std::vector<PlacedText> by;
  NullRank nulls = NullRank::high;
  bool ignores_case = false;
  bool distinct = false;
};

class Sorting final : public Operator {
 public:
  Sorting(StepSite& site, const SorterSettings& settings)
      : Operator(site), distinct_(settings.distinct) {
    const Stream& stream = pass_fields_on();
    KeyOrder order{.nulls_low = settings.nulls == NullRank::low,
                   .ignores_case = settings.ignores_case};
    for (PlacedText term : settings.by) {
      order.descending = ends_with_ignoring_case(term.text, " desc");
      if (order.descending || ends_with_ignoring_case(term.text, " asc"))
        term.text = std::string(trim(term.text.substr(0, term.text.rfind(' '))));
      const std::size_t field = stream.index_of(term);
      key_.add(field, stream.fields[field].read_type(), order);
    }
    order.descending = false;
    for (const std::size_t field : stream.indexes_of({})) {
      if (distinct_) key_.add(field, stream.fields[field].read_type(), order);
    }
    traits = {.state = "sorts rows",
              .holds_rows = true,
              .mixes_files = distinct_,
              .identity = OperatorTraits::Identity::renumbered};
  }

  void begin() override {
    const SessionState& session = site_.session();
    records_.emplace(session.memory, session.context->disk, session.context->stop);
    out_.clear();
  }

  void push(std::size_t /*input*/, const RowBatch& rows) override {
    keys_.make(key_, rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::string_view key;
      if (attempt_row(site_, outputs[0], rows, row, [&] { key = keys_.of(row); }))
        records_->add(key, packer_.pack(rows, row));
    }
  }

  void finish() override {
    std::optional<std::string> previous;
    records_->drain([&](const Record& record) {
      if (previous == record.key) {
        ++site_.count.merged;
        return;
      }
      if (distinct_) previous = record.key;
      out_.unpack_row(record.value);
      flush_if_full(0, out_);
    });
    flush(0, out_);
  }

 private:
  bool distinct_;
  KeyFields key_;
  std::optional<RecordSorter> records_;
  BatchKeys keys_;
  RowPacker packer_;
  RowBatch out_;
};

class Sorter final : public Transform {
 public:
  std::unique_ptr<Operator> make(StepSite& site) const override {
    return std::make_unique<Sorting>(site, settings_);
  }

 private:
  void declare_own(Settings& settings) override {
    declare_from(settings);
    settings.optional("by", settings_.by,
                      "Fields, each with `desc` after it to descend. Equal rows keep their order.");
    settings.optional("nulls", settings_.nulls,
                      "How NULL ranks. `high` comes last when ascending.");
    settings.optional("ignore_case", settings_.ignores_case,
                      "Whether text is compared without its letter case.");
    settings.optional("distinct", settings_.distinct,
                      "Keeps only the first of rows that are equal in every field.");
    declare_scope(settings);
    if (settings.read_cleanly() && settings_.by.empty() && !settings_.distinct)
      settings.reject("by", "a sorter needs `by`, or `distinct: true`");
  }

  SorterSettings settings_;
};

}  // namespace

std::unique_ptr<Step> make_sorter_step() {
  return std::make_unique<Sorter>();
}

}  // namespace millrace
