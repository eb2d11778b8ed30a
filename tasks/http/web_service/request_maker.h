#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tasks/http/web_service/call_settings.h"
#include "tasks/transforms/engine/stream.h"

namespace millrace {

// Turns the values of rows into requests. Borrows the settings.
class RequestMaker {
 public:
  // By parameter. Empty for NULL.
  using Arguments = std::vector<std::optional<std::string>>;

  // Throws SettingError.
  RequestMaker(const CallSettings& settings, const Stream& input);

  Arguments arguments_of(const RowBatch& rows, std::size_t row) const;
  // The row's value for the batch, without blanks around it. Throws Error if it cannot be asked
  // for.
  std::string id_of(const RowBatch& rows, std::size_t row) const;
  // True if the id could run into its neighbours in a list.
  bool must_go_alone(const std::string& id) const;
  // Throws Error if a value cannot go where it has to.
  HttpRequest make(const Arguments& arguments, std::span<const std::string> ids) const;

 private:
  struct Draft;
  HttpRequest request_from(Draft& draft) const;
  void add(Draft& draft, const std::string& name, ParameterPlace place,
           std::span<const std::string> values, Kind kind, bool is_list) const;
  bool joins_ids() const;

  const CallSettings& settings_;
  const Stream& input_;
  std::vector<std::optional<std::size_t>> fields_;  // by parameter
  std::size_t id_field_ = 0;
};

}  // namespace millrace
