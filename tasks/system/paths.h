// Paths are plain strings, so that no header of ours needs Boost.Filesystem's.
#pragma once

#include <string>
#include <string_view>

namespace millrace {

std::string parent_of(const std::string& path);
std::string_view file_name_of(std::string_view path);
std::string stem_of(const std::string& path);

// "a.xml" as it is named on the nth clash: "a~2.xml". Shortened if it would pass `most_bytes`.
std::string numbered_name(const std::string& path, int number, std::size_t most_bytes = 255);
// The inverse, for a name that was not shortened. A path without such a number stays as it is.
std::string unnumbered_name(const std::string& path);

// The absolute path, with links resolved as far as it exists. A relative `path` starts at `base`.
std::string real_path(const std::string& path, const std::string& base = ".");
// The way from one real path to another, with `..` where needed.
std::string relative_path(const std::string& path, const std::string& from);
// True if the real path `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
// What follows `folder` in a path or URL that is within it.
std::string name_below(std::string_view path, std::string_view folder);
// `path` as a person would type it here: relative if it lies below the current folder.
std::string shown_path(const std::string& path);

// True for a place on another machine, such as s3://bucket/folder.
bool is_url(std::string_view path);
// True for an http or https URL that leads to this machine, which no proxy could reach.
bool is_loopback_url(std::string_view url);
std::string host_name();

// Where rows that must wait are kept: TMPDIR, else /tmp.
std::string temporary_folder();

}  // namespace millrace
