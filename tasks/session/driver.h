#pragma once

#include <memory>
#include <optional>
#include <set>

#include "tasks/session/growth_ahead.h"
#include "tasks/session/layout_growth.h"
#include "tasks/session/preview.h"
#include "tasks/session/writing/delivery_writer.h"

namespace millrace {

// Runs a session's plan over its inputs. It alone begins, commits and retries the transactions that
// hold rows, and decides which file a fault is laid at.
//
// The work is a sequence of portions, each of jobs, each of deliveries. The driver keeps two places
// in it: how far it has written, and how far it has committed. Whatever makes it retry, it rolls
// back, and goes on from the second.
class Driver {
 public:
  // Borrows its arguments. `declared` is the plan from the settings, and `state` has the sink. With
  // `preview`, rows go there and not into tables.
  Driver(const Plan& declared, SessionState& state, SessionInputs& inputs, TaskReport& report,
         PreviewOutput* preview);

  // Adds to the report only what is committed. If it throws, the sink must be rolled back.
  void run();

 private:
  // How one try at the rest of the work has ended.
  enum class Attempt {
    finished,
    contended,          // Try again, alone.
    refused_unguarded,  // Try again, with a savepoint for each file.
    file_blamed,        // Try again, without the file in which the run phase found an error.
    table_emptied,      // Try again, and load the duplicates too.
    grown_in_vain,      // Try again, and grow the layout for one file at a time.
  };

  struct Place {
    std::size_t portion = 0;
    std::size_t job = 0;
    std::size_t delivery = 0;
    std::set<std::size_t>
        held_readers;  // the first of each job whose further files wait, by `strict`
  };

  // A plan with its threads and its writer. It is dropped whenever the tables may differ from what
  // it assumes, so rows for an old layout never reach a new one.
  struct Running {
    Running(Plan planned, SessionState& state, const Foreknowledge& known)
        : plan(std::move(planned)), pipeline(plan, state, known) {}

    const Plan plan;
    Pipeline pipeline;
    std::optional<DeliveryWriter> writer;
  };

  // Planning.
  Plan plan_for(const SessionInputs::Portion& portion, const RowSources& fixed) const;
  Plan plan_for(const SessionInputs::Portion& portion) const;
  Plan plan_for_all() const;
  // A new one leaves out the changes for tables that are `in_place` already.
  Running& running(const std::vector<TableSpec>& in_place = {});

  // What comes before the first row.
  Attempt prepare();
  void survey_layouts();
  void create_tables();
  Queryable* own_database();
  void ask(Queryable* own);
  void begin_turn(SessionInputs::Portion& portion);
  void expect(const SessionInputs::Portion& portion);
  void record_network_steps();
  std::vector<std::shared_ptr<const Delivery>> deliveries_to_record(const Plan& plan,
                                                                    const LoadJob& job);

  // Loading.
  Attempt load();
  Attempt load_portion();
  Attempt load_job(const LoadJob& job);
  Outcome load_delivery(const LoadJob& job);
  void keep_place(Outcome& outcome);
  void bring_back_overwritten_rows();
  void sweep_released_rows(const std::map<std::int64_t, const Delivery*>& successors);
  [[noreturn]] void retry_without(const Delivery* delivery, const Fault& fault);
  ReadEnd pass_through(const LoadJob& job, Savepoints savepoints, Outcome& outcome);
  void grow_and_load(const LoadJob& job, Outcome& outcome);
  bool grow_ahead(const LoadJob& job, const RowSources& sources);
  Attempt run_run_phase();
  Attempt end_one_transaction();
  void run_sql(std::string_view setting, const std::optional<SqlSetting>& sql);

  // Transactions.
  void transact(Attempt (Driver::*work)());
  void begin();
  void commit();
  void commit_if_allowed();
  void roll_back();
  void note_tables();

  const SessionSettings& settings_;
  SessionState& state_;
  const TaskContext& context_;
  Sink& sink_;
  SessionInputs& inputs_;
  TaskReport& report_;
  PreviewOutput* preview_;
  const bool is_one_transaction_;
  const bool runs_sql_;
  const bool runs_afresh_;
  const bool truncates_;  // it empties tables before it reads, and not with the first rows

  Plan overall_;  // for all inputs together, as far as their layouts are known
  Foreknowledge known_;
  std::optional<LayoutSurvey> survey_;
  std::vector<SessionInputs::Portion> portions_;
  bool has_asked_ = false;  // outside a transaction, so the answers stand

  // What earlier attempts have taught.
  bool begins_alone_ = false;
  Savepoints savepoints_;
  Admission::Known known_deliveries_ = Admission::Known::skipped;
  GrowthAhead growth_ahead_;

  Place written_;
  Place committed_;
  Stopwatch open_for_;
  std::size_t uncommitted_bytes_ = 0;
  TaskReport uncommitted_;
  bool in_transaction_ = false;
  bool has_loaded_ = false;  // since the tables were last noted
  bool has_emptied_ = false;
  bool has_grown_ = false;  // some delivery has outgrown a layout, and then loaded
  // The deliveries that the layout has grown for, and that have yet to load. Nothing is committed
  // while there is one, since a file that does not load must leave no table or column behind.
  std::map<const Delivery*, Growth> grown_for_;
  ReferenceRejects reference_rejects_;
  std::optional<Running> running_;
};

}  // namespace millrace
