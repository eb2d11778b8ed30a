#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

enum class ParameterPlace { query, path, header, body };
inline std::vector<std::string> names_of(ParameterPlace /*tag*/) {
  return {"query", "path", "header", "body"};
}

// What a Swagger 2 or OpenAPI 3 file says of one operation.
struct ApiOperation {
  struct Parameter {
    ParameterPlace place = ParameterPlace::query;
    bool required = false;
    std::optional<std::string>
        separator;  // of an array's items; empty text: one parameter for each
    std::optional<std::size_t> most_items;
  };

  std::string server;  // empty if the file names no whole URL
  std::string method;
  std::string path;
  std::map<std::string, Parameter> parameters;
  bool has_body = false;
  bool takes_form = false;
};

// `operation` is its id, or a method and a path: "GET /people". A $ref may lead to another file,
// but never to a URL. Throws Error.
ApiOperation read_operation(const std::string& file, const std::string& operation);

}  // namespace millrace
