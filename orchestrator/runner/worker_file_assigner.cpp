#include "orchestrator/runner/worker_file_assigner.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <unordered_set>

#include "orchestrator/state/shared_files.h"
#include "orchestrator/workers/claims.h"
#include "tasks/system/paths.h"

namespace millrace {
namespace {

using postgres::Claim;

constexpr Duration kAskAgain = std::chrono::milliseconds(25);
constexpr std::size_t kSmallPass = 8;

class WorkerFileAssigner final : public FileAssigner {
 public:
  WorkerFileAssigner(RunContext& context, Staging& staging, const DatabaseSetting& coordinator)
      : FileAssigner(staging),
        context_(context),
        sharing_(context.workflow.sharing()),
        lifeline_(coordinator, context.workflow.staging->takeover_after, context.stop()),
        worker_group_{
            .worker = lifeline_.worker(),
            .check = [this] { lifeline_.check(); },
            .confirm = [this] { lifeline_.confirm(); },
            .is_gone = [this](const std::string& worker) { return lifeline_.is_gone(worker); }},
        claims_(lifeline_, acquired_place()) {
    remember_ledger(context.options.environment.home, coordinator.name, context.log.secrets());
    if (!claims_.try_to_join(sharing_ == Sharing::none)) {
      context.log.info(fmt::format("another worker owns {}; waiting for it",
                                   context.workflow.staging->path.path));
      while (!claims_.try_to_join(sharing_ == Sharing::none))
        context.stop().sleep_for(4 * kAskAgain);
    }
    // Small at first where files come slowly, or the first worker would take them all.
    if (sharing_ != Sharing::none && is_url(context.workflow.staging->path.path))
      allowance_ = kSmallPass;
    context.sinks.set_fence(&lifeline_.fence());
  }
  WorkerFileAssigner(const WorkerFileAssigner&) = delete;
  WorkerFileAssigner& operator=(const WorkerFileAssigner&) = delete;
  ~WorkerFileAssigner() override { context_.sinks.set_fence(nullptr); }

  // What is done before the listing begins has left, or is a newer delivery.
  Listing list() override {
    offered_.clear();
    open_.clear();
    claims_.while_dealing(context_.stop(), [this] {
      claims_.forget_done();
      catch_up();
    });
    return staging_.list();
  }

  std::vector<std::string> assign(const std::string& token, std::size_t most, bool whole) override {
    std::vector<std::string> names;
    claims_.while_dealing(context_.stop(), [&] {
      catch_up();
      names = first_free(whole ? most : std::min(most, fair_share()));
      if (!whole) names.resize(staging_.fit_in_a_pass(names));
      if (names.empty()) return;
      own_tickets_.insert(tickets_[token] = claims_.add(names));
      drop(names);
    });
    if (allowance_ < most) allowance_ *= 2;
    return names;
  }

  bool await_turn(const std::string& token) override {
    const std::int64_t ticket = tickets_.at(token);
    for (; sharing_ == Sharing::in_turn; context_.stop().sleep_for(kAskAgain)) {
      claims_.while_dealing(context_.stop(), [this] { catch_up(); });
      const auto own = open_.find(ticket);
      if (own == open_.end()) return false;
      if (std::none_of(open_.begin(), own, [](const auto& earlier) {
            return earlier.second.state == Claim::State::claimed;
          }))
        break;
    }
    return true;
  }

  void end_turn(const std::string& token) override {
    if (sharing_ == Sharing::in_turn) claims_.set_state(tickets_.at(token), Claim::State::loaded);
  }

  void record(const std::string& token, std::span<const FileRecord> files) override {
    share_files(lifeline_, identity_, context_.log.secrets(), token, files);
  }

  void release(const std::string& token) override {
    if (const auto own = tickets_.extract(token))
      claims_.set_state(own.mapped(), Claim::State::done);
  }

  bool await_others() override {
    for (const Stopwatch waiting; !offered_.empty(); context_.stop().sleep_for(kAskAgain)) {
      claims_.while_dealing(context_.stop(), [this] { catch_up(); });
      if (offered_.empty()) break;
      if (!first_free(1).empty() || waiting.elapsed() > std::chrono::seconds(1)) return true;
    }
    return false;
  }

  std::int64_t done_by_others() const override { return done_by_others_; }

 private:
  std::string acquired_place() {
    staging_.acquire(context_.log, context_.stop(), &worker_group_);
    return staging_.identity();
  }

  void catch_up() {
    claims_.sweep(sharing_ == Sharing::in_turn, [this] { staging_.finish_abandoned_moves(); });
    std::vector<std::int64_t> tickets;
    for (const auto& [ticket, claim] : open_) tickets.push_back(ticket);
    std::map<std::int64_t, Claim> still_open;
    for (Claim& claim : claims_.news(tickets)) {
      if (open_.contains(claim.ticket)) claim.names = std::move(open_[claim.ticket].names);
      if (claim.state != Claim::State::done) {
        still_open[claim.ticket] = std::move(claim);
      } else if (own_tickets_.erase(claim.ticket) == 0) {
        done_by_others_ += drop(claim.names);
      }
    }
    open_ = std::move(still_open);
  }

  // Returns how many were on offer.
  std::int64_t drop(const std::vector<std::string>& names) {
    if (names.empty()) return 0;
    std::unordered_set<std::string_view> unseen(names.begin(), names.end());
    std::vector<std::string> passed;
    const std::int64_t before = unassigned();
    for (; !offered_.empty() && !unseen.empty(); offered_.pop_front()) {
      if (unseen.erase(offered_.front()) == 0) passed.push_back(std::move(offered_.front()));
    }
    offered_.insert(offered_.begin(), std::make_move_iterator(passed.begin()),
                    std::make_move_iterator(passed.end()));
    return before - unassigned();
  }

  std::vector<std::string> first_free(std::size_t most) const {
    std::unordered_set<std::string_view> taken;
    for (const auto& [ticket, claim] : open_) taken.insert(claim.names.begin(), claim.names.end());
    std::vector<std::string> names;
    for (auto name = offered_.begin(); name != offered_.end() && names.size() < most; ++name) {
      if (!taken.contains(*name)) names.push_back(*name);
    }
    return names;
  }

  // Passes shrink towards the end, so that all workers finish together.
  std::size_t fair_share() {
    const auto workers = static_cast<std::size_t>(claims_.workers());
    if (workers <= 1) return allowance_;
    std::size_t free = offered_.size();
    for (const auto& [ticket, claim] : open_) free -= std::min(free, claim.names.size());
    return std::min(allowance_, std::max(kSmallPass, free / (2 * workers)));
  }

  RunContext& context_;
  const RunRecord identity_ = context_.summary.run;
  Sharing sharing_;
  postgres::Lifeline lifeline_;
  WorkerGroup worker_group_;
  postgres::Claims claims_;
  std::map<std::int64_t, Claim> open_;           // everyone's, by ticket
  std::map<std::string, std::int64_t> tickets_;  // this worker's, by token
  std::set<std::int64_t> own_tickets_;           // until news of their end has come
  std::size_t allowance_ = std::numeric_limits<std::size_t>::max();
  std::int64_t done_by_others_ = 0;
};

}  // namespace

std::unique_ptr<FileAssigner> make_worker_file_assigner(RunContext& context, Staging& staging,
                                                        const DatabaseSetting& coordinator) {
  return std::make_unique<WorkerFileAssigner>(context, staging, coordinator);
}

}  // namespace millrace
