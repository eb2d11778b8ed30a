#include "tasks/session/sql_task.h"

#include "tasks/core/sql_setting.h"
#include "tasks/targets/target_pool.h"

namespace millrace {
namespace {

class SqlTask final : public Task {
 public:
  TaskReferences references() const override {
    TaskReferences references{.files = TargetPool::files_of(database_.path)};
    if (output_) references.expressions.push_back({.variable = output_});
    return references;
  }

  void run(const TaskContext& context, TaskReport& /*report*/) const override {
    const auto target = context.targets.open(database_.path);
    target->begin(context.stop);
    const auto value = target->execute(sql_.text, context.stop);
    if (output_) context.flow.set(output_->text, value);
    target->commit();
  }

 private:
  void declare_own(Settings& settings) override {
    settings.required("database", database_, "The SQLite file.");
    settings.required("sql", sql_, "One or more statements, run in one transaction.");
    settings.optional("output", output_, "A variable that gets the first value of the last row.");
  }

  PathSetting database_;
  SqlSetting sql_;
  std::optional<Verbatim> output_;
};

}  // namespace

std::unique_ptr<Task> make_sql_task() {
  return std::make_unique<SqlTask>();
}

}  // namespace millrace
