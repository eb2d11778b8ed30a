// How a layout tells namespaces apart without breaking when a feed moves to a new version.
//
// A PathEntry's `space` is one of:
//   ""         none; or, for an element, the namespace of its parent in any version
//   a family   another namespace, with its version numbers left out
//   "=" + URI  exactly this one: used once two versions have met as siblings
//   "json"     the made-up root of JSON records
//   "list"     a JSON list, where the policy keeps it apart from a value of the same name
//   "order"    the made-up attribute that has an element's place among its siblings
//   "keys:..." the rows of an object whose keys are data; see keyed/key_rule.h
#pragma once

#include <string>
#include <string_view>

namespace millrace {

inline constexpr std::string_view kJsonSpace = "json";
inline constexpr std::string_view kListSpace = "list";
inline constexpr std::string_view kOrderSpace = "order";
inline constexpr std::string_view kOrderName = "#order";

// "urn:iso:camt.053.001.02" and "urn:iso:camt.053.001.08" both give "urn:iso:camt".
std::string namespace_family(std::string_view uri);

// A word that a person would know the namespace by, such as "camt". May be empty.
std::string namespace_word(std::string_view space);

}  // namespace millrace
