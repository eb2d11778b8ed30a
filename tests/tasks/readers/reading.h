// Runs the parsers on bytes in memory, and writes down what they report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tasks/readers/events.h"

namespace millrace::testing {

// Spells events as tags. Text is the same however it was cut into pieces.
class EventLog final : public DocumentEvents {
 public:
  // Without `all_whitespace`, blanks beside child elements are left out.
  explicit EventLog(bool all_whitespace = true) : all_whitespace_(all_whitespace) {}

  const std::string& str() const { return log_; }

  bool needs_all_whitespace() const override { return all_whitespace_; }
  void begin_document(const DocumentFacts& /*facts*/) override {}
  void start(const StartTag& tag) override;
  void text(std::string_view piece) override { text_ += piece; }
  void markup(std::string_view open, std::string_view body, std::string_view close) override;
  void end() override;
  void end_document() override {}

 private:
  void finish_text(bool beside_child);

  bool all_whitespace_;
  bool in_leaf_ = false;
  std::string text_;
  std::string log_;
};

struct Reading {
  std::string events;
  std::optional<Fault> fault;

  // "whole", "early" or "bad".
  std::string verdict() const;
  std::string cause() const { return fault ? fault->cause : ""; }
};

// Reads `bytes` as a settled delivery of this name.
Reading read_delivery(const std::string& name, const std::string& bytes);

}  // namespace millrace::testing
