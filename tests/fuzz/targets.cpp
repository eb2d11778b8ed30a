#include "tests/fuzz/targets.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <stdexcept>

#include "orchestrator/daemon/protocol.h"
#include "orchestrator/monitor/web_message.h"
#include "orchestrator/pmcmd/arguments.h"
#include "orchestrator/workflow/cron.h"
#include "orchestrator/workflow/parameter_file.h"
#include "tasks/databases/database_setting.h"
#include "tasks/expression/expression.h"
#include "tasks/pgp/envelope.h"
#include "tasks/pgp/packet_stream.h"
#include "tasks/readers/csv/csv_document.h"
#include "tasks/readers/mapping/path.h"
#include "tasks/readers/xml/quick_xml_parser.h"
#include "tasks/readers/xml/streaming_xml_parser.h"
#include "tasks/session/inputs/named_files.h"
#include "tasks/settings/sql_setting.h"
#include "tasks/settings/sql_text.h"
#include "tasks/stores/store_settings.h"
#include "tasks/system/text.h"
#include "tasks/targets/odbc/sql_text.h"
#include "tests/fuzz/fixed_targets.h"
#include "tests/fuzz/import_target.h"
#include "tests/fuzz/workbook.h"
#include "tests/tasks/readers/reading.h"

namespace millrace::testing {
namespace {

template <typename Action>
void unless_refused(const Action& action) {
  try {
    action();
  } catch (const Error&) {
  } catch (const BadData&) {
  }
}

void fuzz_expression(const std::string& input) {
  using expression::Value;
  const std::vector<Value> slots{Value::text("Zoë 12"), Value::integer(-7), Value()};
  const auto find = [&](std::string_view name) -> std::optional<expression::Symbol> {
    const std::size_t slot = std::string_view("tnx").find(name);
    if (name.size() != 1 || slot == std::string_view::npos) return std::nullopt;
    return expression::Symbol{slot, slots[slot % 2].type()};
  };
  unless_refused([&] {
    try {
      expression::Expression compiled(input, {find});
      if (const Value value = compiled.evaluate(slots); !value.is_null()) value.to_string();
    } catch (const expression::CompileError& error) {
      point_at(input, error);
    }
  });
}

// A message with a byte after it must never pass, and the data must lie where the envelope says.
void fuzz_pgp(const std::string& input) {
  const auto read = [](const std::string& file) {
    std::optional<pgp::Envelope> envelope;
    MemoryStream bytes(file);
    unless_refused([&] { envelope = pgp::read_envelope(bytes); });
    return envelope;
  };
  const std::optional<pgp::Envelope> envelope = read(input);
  if (!envelope) return;
  if (read(input + "x")) throw std::logic_error("trailing data has passed");
  for (const pgp::Recipient& recipient : envelope->recipients)
    recipient.packet_for(recipient.key_id);
  MemoryStream bytes(input);
  pgp::PacketStream packets(bytes);
  packets.skip(envelope->data_offset);
  char tag = 0;
  packets.read({&tag, 1});
  if (tag != '\xD2' && tag != '\xD4') throw std::logic_error("the data is elsewhere");
}

void fuzz_path(const std::string& input) {
  unless_refused([&] { Path::parse(input, {}); });
  unless_refused([&] { Path::parse_column(input, {{"a", "urn:a"}}); });
}

void fuzz_parameter_file(const std::string& input) {
  unless_refused([&] {
    const ParameterFile file(input, "name");
    file.values({"Global", "a.WF:b"});
    file.near_misses({"Global"});
  });
}

void fuzz_request(const std::string& input) {
  unless_refused([&] {
    RequestReader reader;
    if (!reader.add(input.substr(0, input.size() / 2))) reader.add(input.substr(input.size() / 2));
  });
  boost::system::error_code error;
  const boost::json::value message = boost::json::parse(input, error);
  if (message.is_object()) unless_refused([&] { Request::from_json(message.as_object()); });
}

void fuzz_places(const std::string& input) {
  postgres_statements(input);
  for (const char* product : {"MariaDB", "PostgreSQL", "SQL Server", "Oracle"})
    odbc::statements_of(input, odbc::product_called(product).syntax);
  unless_refused([&] { SettingType<DatabaseSetting>::parse("odbc:" + input, {.folder = "."}); });
  if (input.find("://") == std::string::npos) return;
  unless_refused([&] { SettingType<PlaceSetting>::parse(input, {.folder = "."}); });
  unless_refused([&] { SettingType<DatabaseSetting>::parse(input, {.folder = "."}); });
}

// The first two bytes choose the settings.
CsvDialect dialect_for(unsigned char syntax, unsigned char table) {
  CsvDialect dialect;
  if ((syntax & 3U) == 1) dialect.delimiter = ",;\t "[(syntax >> 2U) & 3U];
  if ((syntax & 16U) == 0) dialect.escape = '\\';
  if ((syntax & 32U) == 0) dialect.quote = (syntax & 64U) == 0 ? '\'' : kNoMark;
  if ((syntax & 128U) != 0) dialect.table.header_line = 2;
  dialect.table.has_header = (table & 1U) == 0;
  dialect.table.total_row = static_cast<TotalRow>((table >> 1U) & 3U);
  if ((table & 8U) != 0) dialect.table.second_table = SecondTable::skip;
  if ((table & 16U) == 0) dialect.table.short_rows = ShortRows::pad;
  if ((table & 32U) == 0) dialect.table.skip_rows = 1;
  if ((table & 64U) != 0) dialect.table.footer_rows = 1;
  return dialect;
}

// Rows must come in the file's order and below the header, whatever was held back on the way.
void fuzz_table_finder(const std::string& input) {
  if (input.size() < 2) return;
  const CsvDialect dialect =
      dialect_for(static_cast<unsigned char>(input[0]), static_cast<unsigned char>(input[1]));
  const Document document{"a.csv", std::string_view(input).substr(2)};
  using Source = KnownHeaders::Source;
  for (const KnownHeaders& known :
       {KnownHeaders(), KnownHeaders(Source::declared, {"Date", "Amount"}),
        KnownHeaders(Source::earlier_files, {"Date", "Text", "Amount"})}) {
    unless_refused([&] {
      CsvDocument csv(document, std::nullopt, dialect, known);
      std::int64_t line = csv.header_line() - (dialect.table.has_header ? 0 : 1);
      while (csv.next()) {
        if (csv.line() <= line) throw std::logic_error("a row is out of its order");
        if (!std::ranges::all_of(csv.cells(), is_utf8)) throw std::logic_error("a cell is no text");
        if (!csv.fits()) csv.misfit();
        line = csv.line();
      }
    });
  }
}

// Whatever the quick parser takes, the careful one must read alike.
void fuzz_xml(const std::string& input) {
  // The input's length chooses how it is cut, and how much of it is streamed.
  const std::string_view head =
      std::string_view(input).substr(0, input.size() / (1 + input.size() % 3));
  MemoryStream rest(std::string_view(input).substr(head.size()));
  EventLog quick;
  EventLog careful;
  try {
    if (!parse_xml_quickly(head, head.size() < input.size() ? &rest : nullptr, quick,
                           {.piece_bytes = 1 + input.size() % 16}))
      return;
  } catch (const ReadCarefully&) {
    return;
  } catch (const BadData&) {
    return;
  }
  try {
    MemoryStream bytes(input);
    parse_xml_stream(bytes, careful, {});
  } catch (const BadData& bad) {
    throw std::logic_error("only libxml2 refuses it: " + bad.fault.summary());
  }
  if (quick.str() != careful.str()) throw std::logic_error(quick.str() + " or " + careful.str());
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> kTargets{
      {"expression", fuzz_expression},
      {"import", fuzz_import},
      {"path", fuzz_path},
      {"pgp", fuzz_pgp},
      {"csv", [](const std::string& input) { read_delivery("a.csv", input); }},
      {"excel", fuzz_workbook},
      {"finder", fuzz_table_finder},
      {"fixed", fuzz_fixed_records},
      {"copybook", fuzz_copybook},
      {"json", [](const std::string& input) { read_delivery("a.json", input); }},
      {"parameters", fuzz_parameter_file},
      {"list",
       [](const std::string& input) { unless_refused([&] { list_entries(input, "name"); }); }},
      {"cron", [](const std::string& input) { unless_refused([&] { Cron::parse(input); }); }},
      {"pmcmd",
       [](const std::string& input) {
         if (!is_blank(input))
           unless_refused([&] { pmcmd::parse_command(pmcmd::split_line(input)); });
       }},
      {"request", fuzz_request},
      {"places", fuzz_places},
      {"xml", fuzz_xml}};
  return kTargets;
}

}  // namespace millrace::testing
