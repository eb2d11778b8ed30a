// The promises that the probe checks, each by one function that throws if it does not hold.
#include <fmt/core.h>

#include <array>

#include "tasks/system/text.h"
#include "tasks/targets/conformance/bench.h"
#include "tasks/targets/probe.h"
#include "tasks/targets/table_edits.h"

namespace millrace::conformance {
namespace {

constexpr std::string_view kProbeMark = "probe";

thread_local int probes_under_way = 0;

// Returns false if the database has refused the rows, which are then gone again.
bool is_taken(Bench& bench, const std::function<void()>& write) {
  bench.sink().savepoint(Guard::refusals);
  try {
    write();
  } catch (const Refused&) {
    bench.sink().rollback_to_savepoint();
    return false;
  }
  bench.sink().release_savepoint();
  return true;
}

void keeps_usual_values(Bench& bench) {
  const TableSpec table =
      bench.table("values", {"t text", "i integer", "d decimal(38,10)", "f float", "b boolean",
                             "dt date", "ts timestamp"});
  const std::string text = "Zoë's \"Δ\" 日本 😀 \\n ?{x}; \t\r\n-- ";
  const std::string wide = "1234567890123456789012345678.0123456789";
  bench.begin();
  bench.load(1, {table},
             {{{{text, "9223372036854775807", wide, "0.1", "true", "2024-02-29",
                 "2024-02-29 23:59:59.123456"}},
               {{"007", "-9223372036854775808", "-0.5", "-1.5e300", "false", "9999-12-31",
                 "1000-01-01 00:00:00"}},
               {std::vector<Value>(table.columns.size())}}});
  expect("text", bench.select(table, "t"), text + " 007 NULL");
  expect("integers", bench.select(table, "i"), "9223372036854775807 -9223372036854775808 NULL");
  expect("decimals", bench.select(table, "d"), wide + " -0.5 NULL");
  expect("floats", bench.select(table, "f"), "0.1 -1.5e+300 NULL");
  expect("booleans", bench.select(table, "b"), "1 0 NULL");
  // Oracle's dates have a time of day.
  expect("a date", bench.select(table, "dt").substr(0, 10), "2024-02-29");
  expect("timestamps", bench.select(table, "ts"),
         "2024-02-29 23:59:59.123456 1000-01-01 00:00:00 NULL");
}

void keeps_or_refuses_odd_values(Bench& bench) {
  struct Case {
    std::string what;
    std::string column;
    std::string value;
  };
  const TableSpec table = bench.table("odd", {"t text", "d decimal", "ts timestamp"});
  std::string long_text;
  while (long_text.size() < 300'000) long_text += "long é😀 ";
  bench.begin();
  bench.sink().change_tables({table});
  std::int64_t file_id = 0;
  for (const Case& each :
       {Case{"empty text", "t", ""}, Case{"text of 300 kB", "t", long_text},
        Case{"the character NUL", "t", std::string("a\0b", 3)},
        Case{"35 digits after the point", "d", "0.12345678901234567890123456789012345"},
        Case{"37 digits before it", "d", "1234567890123456789012345678901234567"},
        Case{"nanoseconds", "ts", "2024-01-01 00:00:00.123456789"}}) {
    Row row;
    for (const ColumnSpec& column : table.columns)
      row.values.push_back(column.name == each.column ? Value(each.value) : Value());
    if (!is_taken(bench, [&] { bench.load(++file_id, {table}, {{row}}); })) {
      bench.refusals.push_back(each.what);
      continue;
    }
    expect(each.what,
           bench.ask(table,
                     fmt::format("SELECT {} FROM {{}} WHERE _file_id = {}", each.column, file_id)),
           each.value);
  }
}

void commits_with_ledger(Bench& bench) {
  const TableSpec table = bench.table("commit", {"t text"});
  const auto write = [&](const std::string& text) {
    bench.begin();
    bench.load(1, {table}, {{{{text}}}});
    bench.sink().ledger().store_value(kProbeMark, table.name, text);
  };
  write("kept");
  bench.sink().commit();
  write("rolled back");
  bench.sink().rollback();
  write("cut off");
  bench.cut_off();
  bench.begin();
  const std::string mark = bench.sink().ledger().stored_value(kProbeMark, table.name).value_or("");
  const std::string rows = bench.select(table, "t");
  bench.sink().ledger().store_value(kProbeMark, table.name, std::nullopt);
  bench.sink().commit();
  expect("the table", rows, "kept");
  expect("the ledger", mark, "kept");
}

void takes_back_one_file(Bench& bench) {
  const TableSpec table = bench.table("files", {"t text"});
  Sink& sink = bench.sink();
  bench.begin();
  bench.load(1, {table}, {{{{"a"}}}});
  sink.savepoint(Guard::refusals);
  bench.load(2, {table}, {{{{"b"}}}});
  is_taken(bench, [&] { bench.load(3, {table}, {{{{"c"}}}}); });
  sink.rollback_to_savepoint();
  is_taken(bench, [&] { bench.load(4, {table}, {{{{"d"}}}}); });
  sink.commit();
  bench.begin();
  expect("the table", bench.select(table, "t"), "a d");
}

void undoes_table_changes(Bench& bench) {
  const TableSpec narrow = bench.table("grown", {"a text"});
  const TableSpec wide = bench.table("grown", {"a text", "b text"});
  const TableSpec added = bench.table("added", {"c text"});
  const auto grow = [&] { bench.load(3, {wide, added}, {{{{"3", "x"}}}, {{{"y"}}}}); };
  const auto expect_rows = [&](std::string_view when, const std::string& rows) {
    expect(when,
           fmt::format("{}: {}{}", bench.columns_of(narrow), bench.select(narrow, "a"),
                       bench.has_table(added) ? ", and a new table" : ""),
           "a: " + rows);
  };
  bench.begin();
  bench.load(1, {narrow}, {{{{"1"}}}});
  bench.sink().commit();
  bench.begin();
  bench.load(2, {narrow}, {{{{"2"}}}});
  bench.sink().savepoint(Guard::refusals);
  grow();
  bench.sink().rollback_to_savepoint();
  expect_rows("a refused file", "1 2");
  bench.sink().rollback();
  bench.begin();
  grow();
  bench.cut_off();
  bench.begin();
  expect_rows("a lost connection", "1");
}

void moves_columns(Bench& bench) {
  const TableSpec owner = bench.table("owner", {"a text", "b text"});
  TableSpec moved = bench.table("moved", {"b text"});
  moved.parents = {owner.name};
  const Promotion promotion{
      .owner = owner.name, .tables = {moved}, .moves = {{owner.name, "b", moved.name, "b"}}};
  bench.begin();
  bench.load(1, {owner}, {{{{"1", "x"}}, {{"2", std::nullopt}}}});
  bench.sink().commit();
  bench.begin();
  bench.sink().catalogue().promote(promotion);
  bench.cut_off();
  bench.begin();
  expect("a move that was cut off", bench.select(owner, "a, b"), "1|x 2|NULL");
  bench.sink().catalogue().promote(promotion);
  expect("the moved values", bench.select(moved, "b"), "x");
  expect("their parent", bench.select(moved, "_parent_id"),
         bench.ask(owner, "SELECT min(_id) FROM {}"));
}

void renames_and_converts(Bench& bench) {
  const TableSpec table = bench.table("edited", {"a text", "b text"});
  bench.begin();
  bench.load(1, {table}, {{{{"007", "x"}}}});
  bench.sink().commit();
  for (const bool is_kept : {false, true}) {
    bench.begin();
    TableEdits edits = bench.sink().catalogue().edits();
    edits.rename_columns(table.name, {{"b", "c"}});
    expect("a conversion",
           edits.convert_column(table.name, {"a", {Kind::integer}}, StopFlag()).value_or(""), "");
    if (is_kept) {
      bench.sink().commit();
    } else {
      bench.cut_off();
    }
    bench.begin();
    expect("the table", bench.columns_of(table) + ": " + bench.select(table, "a"),
           is_kept ? "a c: 7" : "a b: 007");
    bench.sink().rollback();
  }
}

void tells_keys_apart(Bench& bench) {
  TableSpec table = bench.table("keys", {"k text", "n integer"});
  table.key = {0};
  bench.begin();
  bench.load(1, {table}, {{{{"a", "0"}}, {{std::nullopt, "0"}}, {{std::nullopt, "0"}}}});
  std::string wanted = "a|0 NULL|0 NULL|0";
  for (const std::string key : {"A", "a ", "ä"}) {
    if (is_taken(bench, [&] { bench.load(2, {table}, {{{{key, "1"}}}}); })) {
      wanted += fmt::format(" {}|1", key);
    } else {
      bench.refusals.push_back(fmt::format("the key {} beside 'a'", in_quotes(key)));
    }
  }
  expect("the table", bench.select(table, "k, n"), wanted);
}

void upserts_with_children(Bench& bench) {
  TableSpec parent = bench.table("parent", {"k integer", "v text"});
  parent.key = {0};
  TableSpec child = bench.table("child", {"v text"});
  child.parents = {parent.name};
  const auto below = [](std::int64_t id, const char* value) {
    return Row{{value}, {.parent_id = id, .position = 1}};
  };
  // A double takes these two for one.
  const std::string first = "9007199254740992";
  const std::string second = "9007199254740993";
  bench.begin();
  bench.load(1, {parent, child},
             {{{{first, "old"}}, {{second, "stays"}}, {{"3", "goes"}}},
              {below(1, "of old"), below(2, "of stays"), below(3, "of goes")}});
  bench.sink().commit();
  bench.begin();
  const std::string id = bench.ask(parent, "SELECT min(_id) FROM {}");
  bench.load(
      2, {parent, child},
      {{{{first, "new"}}, {{"3", "x"}, {.action = RowAction::remove}}}, {below(1, "of new")}});
  if (is_taken(bench, [&] {
        bench.load(3, {parent, child}, {{{{"4", "x"}, {.action = RowAction::update}}}});
      }))
    throw Breach("a row that is not there was updated");
  expect("the parents", bench.select(parent, "v"), "new stays");
  expect("the children", bench.select(child, "v"), "of stays of new");
  expect("the new child's parent", bench.ask(child, "SELECT _parent_id FROM {} WHERE _file_id = 2"),
         id);
}

void removes_loads(Bench& bench) {
  TableSpec table = bench.table("loads", {"k text"});
  table.key = {0};
  const std::vector<TableSpec> tables{table};
  Ledger& ledger = bench.sink().ledger();
  bench.begin();
  const Written written = bench.load(1, tables, {{{{"a"}}, {{"b"}}}});
  bench.load(2, tables, {{{{"c"}}}});
  expect("counting", std::to_string(ledger.count_rows(table.name)[1]), "2");
  ledger.overwrites().note_keys(1, tables);
  const RowCounts removed =
      bench.sink().open_writer(tables)->remove({.id = 1, .rows = written.rows}, Removal::whole);
  expect("removing", std::to_string(removed.total()), "2");
  expect("looking for its keys",
         std::to_string(ledger.overwrites().loads_with_missing_keys(tables).size()), "1");
  expect("the table", bench.select(table, "k"), "c");
}

void knows_files_by_name(Bench& bench) {
  Ledger& ledger = bench.sink().ledger();
  const auto any = [](const Load& /*load*/) { return true; };
  const std::string name = bench.name("ü😀.xml");
  bench.begin();
  const std::int64_t source = ledger.source_id({bench.name("folder")});
  ledger.latest_named(source, name, any);
  Load load{.id = ledger.next_id(), .source_id = source, .name = name, .hash = "0"};
  load.provenance.parameters = std::string(10'000, 'p');
  ledger.record(load);
  expect("the ledger",
         ledger.latest_named(source, name, any).value_or(Load()).provenance.parameters,
         load.provenance.parameters);
  for (const std::string& other :
       {bench.name("ü😀.XML"), bench.name("u😀.xml"), bench.name("ü😁.xml"), name + " "}) {
    if (ledger.latest_named(source, other, any))
      throw Breach(fmt::format("it takes {} for {}", in_quotes(other), in_quotes(name)));
  }
}

void has_one_writer(Bench& bench) {
  const std::shared_ptr<Sink> other = bench.other_sink();
  bench.begin();
  // A change to a table must not end the turn.
  bench.sink().change_tables({bench.table("lock", {"t text"})});
  const StopFlag patience(&bench.stop(), std::chrono::milliseconds(100));
  try {
    other->begin(patience);
  } catch (const Stopped&) {
    other->rollback();
    bench.sink().rollback();
    other->begin(bench.stop());
    return other->rollback();
  }
  other->rollback();
  throw Breach("a second writer has begun beside the first");
}

struct Promise {
  std::string_view text;
  void (*check)(Bench& bench);
};

constexpr std::array<Promise, 12> kPromises{{
    {"Text, numbers and times come back as they went in", keeps_usual_values},
    {"No value is cut or rounded", keeps_or_refuses_odd_values},
    {"Rows and ledger commit together", commits_with_ledger},
    {"One file can be taken back from among others", takes_back_one_file},
    {"New tables and columns last only if their rows commit", undoes_table_changes},
    {"A column moves to another table whole, or not at all", moves_columns},
    {"Columns are renamed and converted whole, or not at all", renames_and_converts},
    {"Keys that differ are never taken for one", tells_keys_apart},
    {"Keyed rows are updated and deleted with their children", upserts_with_children},
    {"A load can be counted and taken out", removes_loads},
    {"The ledger tells names apart", knows_files_by_name},
    {"A second writer waits, and can be stopped", has_one_writer},
}};

Finding check(const Promise& promise, Bench& bench) {
  Finding finding{std::string(promise.text)};
  bench.refusals.clear();
  try {
    promise.check(bench);
  } catch (const Error& error) {
    finding.breach = error.what();
  } catch (const BadData& bad) {
    finding.breach = bad.what();
  } catch (const MustRetry&) {
    finding.breach = "another session was in the way; run the probe again";
  }
  bench.sink().rollback();
  if (!bench.refusals.empty()) finding.remark = "it refuses " + join(bench.refusals, ", ");
  return finding;
}

}  // namespace
}  // namespace millrace::conformance

namespace millrace {

bool is_probing() {
  return conformance::probes_under_way > 0;
}

std::vector<Finding> probe(const std::function<std::shared_ptr<Sink>()>& open,
                           const StopFlag& stop) {
  ++conformance::probes_under_way;
  const std::unique_ptr<int, void (*)(int*)> ending(&conformance::probes_under_way,
                                                    [](int* count) { --*count; });
  conformance::Bench bench(open, stop);
  bench.drop_tables();
  std::vector<Finding> findings;
  findings.reserve(conformance::kPromises.size());
  for (const conformance::Promise& promise : conformance::kPromises)
    findings.push_back(check(promise, bench));
  bench.drop_tables();
  return findings;
}

}  // namespace millrace
