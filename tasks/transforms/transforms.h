// The steps that take rows from others. docs/transforms.md describes them.
#pragma once

#include <memory>

#include "tasks/transforms/engine/step.h"

namespace millrace {

std::unique_ptr<Step> make_aggregator();
std::unique_ptr<Step> make_expression_step();
std::unique_ptr<Step> make_filter();
std::unique_ptr<Step> make_joiner();
std::unique_ptr<Step> make_lookup();
std::unique_ptr<Step> make_router();
std::unique_ptr<Step> make_sequence();
std::unique_ptr<Step> make_sorter();
std::unique_ptr<Step> make_union();
std::unique_ptr<Step> make_write_csv();
std::unique_ptr<Step> make_write_table();

// Writes a stream that no step reads to the table of its name.
std::unique_ptr<Transform> make_implied_write(const std::string& table);

}  // namespace millrace
