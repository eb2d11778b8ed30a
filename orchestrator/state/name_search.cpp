#include "orchestrator/state/name_search.h"

#include <sqlite3.h>

#include <algorithm>
#include <cstring>

#include "tasks/expression/unicode.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

// Block n has the records from n * kBlockSize on. This is part of the stored format.
constexpr std::int64_t kBlockSize = 256;

void fold_in_sql(sqlite3_context* call, int /*count*/, sqlite3_value** values) {
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(values[0]));
  try {
    const std::string folded =
        folded_name({bytes, static_cast<std::size_t>(sqlite3_value_bytes(values[0]))});
    sqlite3_result_text64(call, folded.data(), folded.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(call);
  }
}

// The number of the first record that is in no block yet.
std::int64_t end_of_blocks(sqlite::Database& state) {
  return (state.integer("SELECT max(id) FROM name_blocks").value_or(-1) + 1) * kBlockSize;
}

}  // namespace

std::string folded_name(std::string_view text) {
  return std::ranges::all_of(text, is_ascii) ? lower(text) : expression::fold_case(as_utf8(text));
}

void define_folded(sqlite::Database& state) {
  const int result =
      sqlite3_create_function(state.handle(), "folded", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                              nullptr, fold_in_sql, nullptr, nullptr);
  if (result != SQLITE_OK) state.fail(result);
}

// SQLite gives the numbers above the highest record out again, so no block may reach past that one.
// A block may keep the names of removed records, since that only costs a look at its range.
void update_name_blocks(sqlite::Database& state) {
  const std::int64_t oldest = state.integer("SELECT min(id) FROM files").value_or(0);
  const std::int64_t full = state.integer("SELECT max(id) FROM files").value_or(0) / kBlockSize;
  state.run("DELETE FROM name_blocks WHERE id < ?", oldest / kBlockSize);
  state.run("DELETE FROM name_blocks WHERE id >= ?", full);
  for (std::int64_t block = std::max(end_of_blocks(state), oldest) / kBlockSize; block < full;
       ++block) {
    state.run(
        "INSERT INTO name_blocks SELECT ?, char(10) || group_concat(folded(name), char(10)) || "
        "char(10) FROM files WHERE id >= ? AND id < ?",
        block, block * kBlockSize, (block + 1) * kBlockSize);
  }
}

void visit_likely_records(sqlite::Database& state, const std::vector<std::string>& parts,
                          std::int64_t before,
                          const std::function<bool(std::int64_t first, std::int64_t end)>& visit) {
  const std::int64_t end = std::min(end_of_blocks(state), before);
  if (!visit(end, before)) return;
  state.execute("PRAGMA mmap_size = 2147418112");  // spares a system call for each page
  sqlite::Statement blocks(state,
                           "SELECT id, names FROM name_blocks WHERE id <= ? ORDER BY id DESC");
  for (blocks.with((end - 1) / kBlockSize); blocks.next();) {
    const std::string_view names = blocks.blob(1);
    const auto is_there = [&](const std::string& part) {
      return memmem(names.data(), names.size(), part.data(), part.size()) != nullptr;
    };
    const std::int64_t first = blocks.integer(0) * kBlockSize;
    if (std::ranges::any_of(parts, is_there) && !visit(first, std::min(first + kBlockSize, end)))
      return;
  }
}

}  // namespace millrace
