// The steps of a session.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tasks/core/redelivery.h"
#include "tasks/core/setting_types.h"
#include "tasks/readers/reader.h"

namespace millrace {

// Which deliveries a step reads: one file, a list, or else the pass's files.
struct InputSettings {
  void declare(Settings& settings);

  std::optional<PathSetting> file;
  std::optional<PathSetting> list;
  std::optional<Duplicates> duplicates;
  std::optional<Redelivery> redelivery;
};

class Step {
 public:
  static constexpr std::string_view kTitle = "step";

  virtual ~Step() = default;
  void declare(Settings& settings);

  // The plan borrows this step. Called inside the target's transaction.
  virtual std::unique_ptr<ReadPlan> plan(Catalogue& catalogue) const = 0;
  // Files besides its input that the step reads.
  virtual std::vector<std::string> own_files() const { return {}; }

  std::string name;
  InputSettings input;

 protected:
  virtual void declare_own(Settings& settings) = 0;
};

template <>
const std::vector<Alternative<Step>>& alternatives<Step>();

}  // namespace millrace
