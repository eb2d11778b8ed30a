#include "tasks/session/read_documents.h"
#include "tasks/session/step.h"

namespace millrace {

template <>
const std::vector<Alternative<Step>>& alternatives<Step>() {
  static const std::vector<Alternative<Step>> kSteps{
      {"read_xml", "Reads XML documents into tables.", make_read_xml},
      {"read_json", "Reads JSON and JSON Lines into tables.", make_read_json},
  };
  return kSteps;
}

}  // namespace millrace
