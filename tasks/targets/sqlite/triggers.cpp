#include "tasks/targets/sqlite/triggers.h"

#include <sqlite3.h>

#include <memory>

namespace millrace::sqlite {
namespace {

void note_replacement(void* replaced, sqlite3* handle, int operation, const char* /*schema*/,
                      const char* /*table*/, sqlite3_int64 /*old_id*/, sqlite3_int64 /*new_id*/) {
  // Deeper down, it is a trigger's own statement that deletes.
  if (operation == SQLITE_DELETE && sqlite3_preupdate_depth(handle) == 0)
    *static_cast<bool*>(replaced) = true;
}

void remove_hook(sqlite3* handle) {
  sqlite3_preupdate_hook(handle, nullptr, nullptr);
}

}  // namespace

bool run_and_see_replacement(Database& database, Statement& statement) {
  bool replaced = false;
  sqlite3_preupdate_hook(database.handle(), note_replacement, &replaced);
  const std::unique_ptr<sqlite3, void (*)(sqlite3*)> hooked(database.handle(), remove_hook);
  statement.run();
  return replaced;
}

}  // namespace millrace::sqlite
