// One content model for the schemas of a feed, such as two versions of a message.
#pragma once

#include <deque>
#include <vector>

#include "tasks/readers/xsd/schema.h"

namespace millrace {

// Returns a model that allows whatever one of `documents` allows. An element repeats if it may in
// any of them, and its type holds the values of all. The new models are added to `models`.
const ContentModel* merge_documents(const std::vector<const ContentModel*>& documents,
                                    std::deque<ContentModel>& models);

}  // namespace millrace
