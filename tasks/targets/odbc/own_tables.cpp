#include "tasks/targets/odbc/own_tables.h"

#include <fmt/core.h>

#include <array>

#include "tasks/system/text.h"
#include "tasks/targets/odbc/dictionary.h"

namespace millrace::odbc {
namespace {

struct OwnTable {
  std::string_view name;
  std::string_view columns;
  std::string_view indexed;  // columns, with blanks between them
};

// Text may be NULL, which is what Oracle makes of an empty one. `_millrace_meta` comes last, since
// it says that the others are there.
constexpr std::array<OwnTable, 8> kOwnTables{{
    {"_millrace_repairs",
     "id {integer} PRIMARY KEY, needs {integer}, schema_name {name}, table_name {name}, "
     "part {name}, statement {text}"},
    {"_millrace_sources", "id {integer}, path {name}, birthmark {name}, host {name}"},
    {"_millrace_files",
     "id {integer} PRIMARY KEY, name {name}, source_id {integer}, workflow {name}, "
     "session {name}, step {name}, pass {name}, size {integer}, hash {word}, row_counts {text}, "
     "status {word}, loaded_at {word}, effects {text}, delivery {word}, replaces {text}, "
     "parameters {text}, revision {integer}",
     "name hash"},
    {"_millrace_marks", "kind {word}, name {name}, value {text}", "name"},
    {"_millrace_paths",
     "id {integer} PRIMARY KEY, path {text}, rows_table {name}, table_name {name}, "
     "column_name {name}, type {word}, parent_id {integer}, name {text}, namespace {text}, "
     "is_attribute {integer}, is_mixed {integer}, same_as_id {integer}, header {text}, "
     "links {text}, history {text}"},
    {"_millrace_changes",
     "id {counter}, changed_at {word}, file {text}, path {text}, change {text}"},
    {"_millrace_overwrites",
     "later_id {integer}, earlier_id {integer}, table_name {name}, row_count {integer}",
     "later_id earlier_id"},
    {"_millrace_meta",
     "format {integer} PRIMARY KEY, ledger_id {word}, turn {integer}, last_file_id {integer}, "
     "last_row_id {integer}"},
}};

void create_own_table(Link& link, const OwnTable& table) {
  const Types& types = link.product().types;
  const std::string name = link.stored_name(table.name);
  if (!has_table(link, link.ledger_schema(), name)) {
    const std::string columns =
        filled(table.columns, {{"integer", types.integer},
                               {"name", types.name},
                               {"text", types.long_text},
                               {"word", filled(types.key_text, {{"length", "100"}})},
                               {"counter", types.counter}});
    link.send(link.translate(fmt::format("CREATE TABLE {} ({}) {}", table.name, columns,
                                         link.product().alterations.table_options)));
  }
  if (table.indexed.empty()) return;
  const auto indexes = read_indexes(link, link.ledger_schema(), name);
  for (const std::string_view column : split(table.indexed, ' ')) {
    const std::string index = link.stored_name(fmt::format("{}_by_{}", table.name, column));
    if (indexes.contains(index)) continue;
    link.send(
        link.translate(fmt::format("CREATE INDEX {} ON {} ({})", link.quote(index), table.name,
                                   column == "name" ? types.name_in_index : column)));
  }
}

constexpr std::string_view kSignStart = "_millrace_ledger_of_";

// A ledger in another schema than its tables has an empty table of this name, by which it is found.
std::string sign_name(const Link& link) {
  return link.stored_name(std::string(kSignStart) + link.schema());
}

// Two ledgers would each let a file load.
void check_whose_ledger(Link& link, const std::vector<std::string>& names) {
  const auto sign = std::ranges::find_if(
      names, [](const std::string& name) { return lower(name).starts_with(kSignStart); });
  const bool is_apart = link.ledger_schema() != link.schema();
  if (is_apart ? sign != names.end() && *sign == sign_name(link) : sign == names.end()) return;
  throw Error(
      fmt::format("database {}: {} has the ledger of other tables; give each ledger a schema of "
                  "its own, with ledger_schema=NAME",
                  link.database(), link.ledger_schema()));
}

// For when it is not in the link's ledger schema. Empty if there is none.
std::string find_ledger(Link& link) {
  const bool is_named = !link.connection().database().ledger_schema.empty();
  std::string found = link.text(link.product().dictionary.schemas_with, {sign_name(link)});
  if (is_named && has_table(link, link.schema(), link.stored_name("_millrace_meta")))
    found = link.schema();
  if (found == link.ledger_schema()) return "";  // its making was cut short
  if (found.empty() || !is_named) return found;
  throw Error(fmt::format(
      "database {}: its ledger is in {}, not in {}; correct ledger_schema, or leave it out",
      link.database(), found, link.ledger_schema()));
}

}  // namespace

std::optional<Meta> read_meta(Link& link) {
  const std::vector<std::string> names = table_names(link, link.ledger_schema());
  const auto has = [&](std::string_view name) {
    return std::ranges::count(names, link.stored_name(name)) > 0;
  };
  if (!has("_millrace_meta")) {
    const std::string elsewhere = find_ledger(link);
    if (elsewhere.empty()) return std::nullopt;
    link.set_ledger_schema(elsewhere);
    return read_meta(link);
  }
  check_whose_ledger(link, names);
  if (has("_millrace_claims")) {
    throw Error(
        fmt::format("database {} has been loaded through a postgresql:// URL; go on naming it so",
                    link.database()));
  }
  Meta meta;
  link.read(link.translate(
                "SELECT format, ledger_id, turn, last_file_id, last_row_id FROM _millrace_meta"),
            [&](const SqlRow& row) {
              if (row.integer(0) > kLedgerFormat)
                throw newer_ledger(link.database(), row.integer(0), kLedgerFormat);
              meta.header.id = row.text(1);
              meta.turn = row.integer(2);
              meta.last_file_id = row.integer(3);
              meta.last_row_id = row.integer(4);
              return SqlConnection::Reading::stop;
            });
  return meta;
}

void create_own_tables(Link& link) {
  try {
    if (link.ledger_schema() != link.schema() &&
        !has_table(link, link.ledger_schema(), sign_name(link))) {
      link.send({fmt::format("CREATE TABLE {} (unused {})",
                             link.qualified(link.ledger_schema(), sign_name(link)),
                             link.product().types.integer)});
    }
    for (const OwnTable& table : kOwnTables) create_own_table(link, table);
  } catch (const Failure& failure) {
    throw Error(
        fmt::format("database {}: Millrace cannot make its own tables in {}: {}; create that "
                    "schema if it is missing, and let the account create tables there",
                    link.database(), link.ledger_schema(), failure.reason));
  }
  link.connection().commit();
}

}  // namespace millrace::odbc
