#include "tasks/targets/odbc/table_writer.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "tasks/system/text.h"
#include "tasks/targets/table_rules.h"

namespace millrace::odbc {
namespace {

constexpr std::size_t kKeysPerQuery = 64;
constexpr int kOurColumnsFound = 5;  // in a row of TableWriter::find(), before the key

ColumnForm form_of(const Column& column, const Product& product) {
  using Care = ColumnForm::Care;
  ColumnForm form{.product = product.name,
                  .declared = column.declared,
                  .digits = column.is_text() ? column.length : column.scale,
                  // Every database reads 1 and 0 as a truth value, but not every one reads `true`.
                  .takes_numbers = column.is_exact() || column.family == Family::real ||
                                   column.family == Family::boolean,
                  .takes_doubles = column.family == Family::real,
                  .follows_values = column.follows_values,
                  .stores_nul = product.stores_nul,
                  .takes_offsets = product.takes_offsets,
                  .loses_end_blanks = column.family == Family::padded_text,
                  .loses_empty_text = column.is_text() && !product.keeps_empty_text,
                  .loses_wide_characters = column.family == Family::ascii_text};
  if (column.is_text() && column.length != Column::kNoBound) form.care = Care::length;
  if (column.is_exact() && column.scale != Column::kNoBound) form.care = Care::scale;
  if (column.family == Family::date) form.care = Care::date;
  if (column.family == Family::local_time) form.care = Care::local_time;
  if (column.family == Family::zoned_time) form.care = Care::zoned_time;
  return form;
}

Kind kind_held_by(const Column& column) {
  switch (column.family) {
    case Family::integer:
      return Kind::integer;
    case Family::decimal:
      return Kind::decimal;
    case Family::flag:
    case Family::boolean:
      return Kind::boolean;
    case Family::date:
      return Kind::date;
    case Family::local_time:
      return column.scale == 0 ? Kind::date : Kind::timestamp;  // Oracle's DATE has a time
    default:
      return Kind::text;
  }
}

bool fits_open_decimal(const Cell& cell, const Types& types) {
  const std::string text = cell_text(cell);
  const double size = std::abs(std::strtod(text.c_str(), nullptr));
  return scale_of(text) <= types.open_scale && size < std::pow(10.0, types.open_digits);
}

void add_number(std::int64_t number, std::size_t marker, Parameters& parameters) {
  if (parameters.takes_integers(marker)) return parameters.add_integer(number);
  const fmt::format_int digits(number);
  parameters.add(std::string_view(digits.data(), digits.size()));
}

}  // namespace

TableWriter::TableWriter(Transaction& transaction, Tables& tables, const TargetTable& target)
    : SetWriter(target.spec), transaction_(transaction), tables_(tables), target_(target) {
  describe();
  if (!spec_.has_lineage) return;
  // Someone else may have inserted rows, or have brought the table from another ledger.
  const std::string highest = transaction.resumed().text("SELECT max(_id) FROM " + table_.sql_name);
  std::int64_t& last = transaction.meta().last_row_id;
  if (!highest.empty()) last = std::max<std::int64_t>(last, std::stoll(highest));
  if (target.is_read_back) tables.ensure_index(target, "_id");
}

void TableWriter::describe() {
  const Product& product = transaction_.link().product();
  table_ = tables_.describe(spec_.name);
  described_at_ = tables_.version();
  const auto column_for = [&](const ColumnSpec& column) -> const Column& {
    const auto found = table_.columns.find(lower(tables_.stored_name(column.name)));
    if (found != table_.columns.end()) return found->second;
    throw Error(
        fmt::format("the column {} of {} has just gone; run again", column.name, spec_.name));
  };
  columns_.clear();
  spellers_.clear();
  written_.clear();
  for (const ColumnSpec& column : spec_.columns) {
    columns_.push_back(&column_for(column));
    spellers_.emplace_back(spec_.name, column, form_of(*columns_.back(), product),
                           target_.settings);
  }
  for (const ColumnSpec& column : spec_.written_columns())
    written_.push_back(column_for(column).sql_name);
  std::vector<std::string> terms;
  for (const std::size_t key : spec_.key) {
    const Column& column = *columns_[key];
    const std::string scale = std::to_string(column.scale);
    terms.push_back(column.sql_name + " = " +
                    (column.is_exact() ? filled(product.exact_number, {{"scale", scale}}) : "?"));
  }
  key_condition_ = join(terms, " AND ");
}

// Where changes commit, a change also meets the values that this transaction has deleted.
bool TableWriter::has_values(const Column& column) {
  const std::string sql = fmt::format("SELECT 1 FROM {} WHERE {} IS NOT NULL LIMIT 1",
                                      table_.sql_name, column.sql_name);
  Link& link = transaction_.link();
  // Several columns can be changed without bringing the transaction back in between.
  if (transaction_.is_set_aside() && !transaction_.depends_on(table_.sql_name, ""))
    return !link.texts(sql).empty();
  if (!transaction_.resumed().texts(sql).empty()) return true;
  return link.product().alterations.commit &&
         !Link(link.connection().database()).texts(sql).empty();
}

// A new column is text until its first value comes.
void TableWriter::follow_values(const RowBatch& rows, std::size_t column) {
  const Types& types = transaction_.link().product().types;
  Kind needed = Kind::any;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Cell cell = rows.cell(row, column);
    const bool is_too_wide =
        kind_with(Kind::any, cell) == Kind::decimal && !fits_open_decimal(cell, types);
    needed = is_too_wide ? Kind::text : kind_with(needed, cell);
  }
  const Kind held = kind_held_by(*columns_[column]);
  if (needed == Kind::any || needed == held) return;
  if (held != Kind::text || has_values(*columns_[column])) needed = kind_for_both(held, needed);
  if (needed == held) return;
  tables_.retype(table_, *columns_[column], needed, key_texts_with(spec_, column));
  describe();
}

TableChanges TableWriter::write(const RowBatch& rows, const FileTag& file) {
  std::int64_t& last = transaction_.meta().last_row_id;
  for (std::size_t row = 0; row < rows.size(); ++row)
    last = std::max(last, file.id_base + std::max(rows.links(row).id, rows.links(row).parent_id));
  if (described_at_ != tables_.version()) describe();
  for (std::size_t column = 0; spec_.has_lineage && column < columns_.size(); ++column) {
    if (spec_.columns[column].type.kind == Kind::any && columns_[column]->follows_values)
      follow_values(rows, column);
  }
  try {
    return write_sets(rows, file);
  } catch (const Failure& failure) {
    if (!failure.blames_values()) throw;
    throw refused_row(spec_.name, failure.reason, rows.size() == 1 ? rows.links(0).line : 0);
  }
}

// Where a key is converted, only the database can tell which keys are the same.
bool TableWriter::needs_single_rows() const {
  return std::ranges::any_of(spec_.key, [&](std::size_t column) {
    return target_.settings.may_convert(spec_.columns[column].name);
  });
}

// The same for rows whose keys are equal as values. Nothing if it has a NULL, which equals no
// other.
std::optional<std::string> TableWriter::key_of(const RowBatch& rows, std::size_t row) {
  std::string key;
  for (const std::size_t column : spec_.key) {
    const Text text = spellers_[column].spell(rows, row, column);
    if (!text) return std::nullopt;
    const auto time = columns_[column]->is_time() ? parse_iso_time(*text) : std::nullopt;
    if (time) {
      time->in_utc().append_timestamp(key);
    } else {
      key += *text;
    }
    pack(key, key.size());
  }
  return key;
}

std::vector<std::size_t> TableWriter::look_up(const RowBatch& rows, std::vector<Keyed>& keys) {
  std::unordered_map<std::string, std::size_t> known;
  std::vector<std::size_t> places;
  std::vector<std::size_t> asked;  // the first row of each key
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::optional<std::string> key = key_of(rows, row);
    places.push_back(key ? known.try_emplace(*key, keys.size()).first->second : keys.size());
    if (places.back() < keys.size()) continue;
    keys.emplace_back();
    if (key) asked.push_back(row);
  }
  const std::vector<std::optional<StoredRow>> stored = find(rows, asked);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (stored[i])
      keys[places[asked[i]]] = {.row = stored[i], .stored_id = stored[i]->id, .was_stored = true};
  }
  return places;
}

// Each key has a SELECT of its own, in which it is compared as the column's type and collation say.
std::vector<std::optional<StoredRow>> TableWriter::find(const RowBatch& rows,
                                                        const std::vector<std::size_t>& chosen) {
  Link& link = transaction_.resumed();
  std::string selected =
      fmt::format("{}, {}", spec_.has_lineage ? "_id, _file_id" : "0, " + target_.file_id_sql,
                  spec_.parents.empty() ? "0, 0" : "_parent_id, _position");
  for (const std::size_t column : spec_.key)
    selected += ", " + (columns_[column]->is_text() ? columns_[column]->sql_name : "0");
  const std::string rest = link.translate(fmt::format("{} FROM {} t WHERE {}", selected,
                                                      table_.sql_name, key_condition_))
                               .sql;
  std::vector<std::optional<StoredRow>> stored(chosen.size());
  for (std::size_t next = 0; next < chosen.size();) {
    Request request;
    const std::size_t count = std::min(kKeysPerQuery, chosen.size() - next);
    request.parameters = Parameters(count * spec_.key.size());
    for (const std::size_t end = next + count; next < end; ++next) {
      request.sql +=
          fmt::format("{}SELECT {}, {}", request.sql.empty() ? "" : " UNION ALL ", next, rest);
      add_key(rows, chosen[next], request.parameters);
    }
    link.read(request, [&](const SqlRow& found) {
      const auto place = static_cast<std::size_t>(found.integer(0));
      check_same_key(rows, chosen[place], found);
      stored[place] = {found.integer(1), found.integer(2), found.integer(3), found.integer(4)};
      return SqlConnection::Reading::go_on;
    });
  }
  return stored;
}

// Under many collations, a, A and a with a blank are equal, and one's row would replace another's.
void TableWriter::check_same_key(const RowBatch& rows, std::size_t row, const SqlRow& found) {
  // Our own table of keys may still have one that has left the user's.
  if (spec_.name.starts_with("_millrace_keys")) return;
  int place = kOurColumnsFound;
  for (const std::size_t column : spec_.key) {
    std::string_view stored = found.spelling(place++);
    const std::string& name = spec_.columns[column].name;
    if (!columns_[column]->is_text() || target_.settings.may_convert(name)) continue;
    const std::string_view offered = *spellers_[column].spell(rows, row, column);
    // A type of a fixed length gives its values back with blanks.
    const bool is_padded = columns_[column]->family != Family::text && !offered.ends_with(' ');
    if (is_padded) stored = stored.substr(0, stored.find_last_not_of(' ') + 1);
    if (stored == offered) continue;
    throw Refused(
        fmt::format("table '{}' takes the key {} = {} for the same as {}, which it already has",
                    spec_.name, name, in_quotes(offered), in_quotes(stored)),
        fmt::format("Give the column a collation that tells them apart. If they are meant "
                    "to be one key, {}.",
                    existing_table_setting(spec_.name, "converts: " + name)),
        {rows.links(row).line});
  }
}

void TableWriter::add_key(const RowBatch& rows, std::size_t row, Parameters& parameters) {
  for (const std::size_t column : spec_.key)
    parameters.add(spellers_[column].spell(rows, row, column));
}

// The markers for whole rows of this batch, and then `more`.
Parameters TableWriter::markers_for(const RowBatch& rows, std::size_t more) {
  Parameters markers(written_.size() + more);
  if (!transaction_.link().product().driver.binds_integers) return markers;
  const std::size_t first = spec_.has_lineage ? 1 : 0;
  for (std::size_t marker = 0; marker < written_.size(); ++marker) {
    const bool is_ours = marker < first || marker >= first + columns_.size();
    const bool is_file_name = is_ours && marker + 2 == written_.size();
    if (is_ours ? !is_file_name
                : columns_[marker - first]->family == Family::integer &&
                      rows.column(marker - first).holds() == Holds::integer)
      markers.take_integers(marker);
  }
  return markers;
}

void TableWriter::add_row(const RowBatch& rows, std::size_t row, const StoredRow& stored,
                          const FileTag& file, Parameters& parameters) {
  std::size_t marker = 0;
  if (spec_.has_lineage) add_number(stored.id, marker++, parameters);
  for (std::size_t column = 0; column < spellers_.size(); ++column, ++marker) {
    if (parameters.takes_integers(marker) && !rows.column(column).is_null(row)) {
      parameters.add_integer(rows.cell(row, column).integer);
    } else {
      parameters.add(spellers_[column].spell(rows, row, column));
    }
  }
  if (!spec_.has_lineage) return;
  if (!spec_.parents.empty()) {
    if (stored.parent_id != 0) {
      add_number(stored.parent_id, marker, parameters);
      add_number(stored.position, marker + 1, parameters);
    } else {
      parameters.add(std::nullopt);
      parameters.add(std::nullopt);
    }
    marker += 2;
  }
  parameters.add(file.name);
  add_number(file.file_id, marker + 1, parameters);
}

std::int64_t TableWriter::send(const Request& request, const RowBatch& rows,
                               const std::vector<std::size_t>& chosen) {
  std::optional<std::size_t> refused;
  try {
    return transaction_.run_rows(request, refused);
  } catch (const Failure& failure) {
    if (!failure.blames_values() || !refused) throw;
    throw refused_row(spec_.name, failure.reason, rows.links(chosen[*refused]).line);
  }
}

void TableWriter::insert(const RowBatch& rows, const Selection& chosen, const FileTag& file) {
  if (chosen.rows.empty()) return;
  Request request{
      fmt::format("INSERT INTO {} ({}) VALUES ({})", table_.sql_name, join(written_, ", "),
                  join(std::vector<std::string>(written_.size(), "?"), ", ")),
      markers_for(rows, 0)};
  for (std::size_t i = 0; i < chosen.rows.size(); ++i)
    add_row(rows, chosen.rows[i], chosen.stored[i], file, request.parameters);
  const std::int64_t taken = send(request, rows, chosen.rows);
  if (taken >= std::ssize(chosen.rows) || target_.settings.routed) return;
  throw dropped_rows(spec_.name, std::ssize(chosen.rows) - taken,
                     taken == 0 ? rows.links(chosen.rows[0]).line : 0);
}

// MariaDB does not count a row that stays as it was, so the rows are looked up again instead.
void TableWriter::update(const RowBatch& rows, const Selection& chosen, const FileTag& file) {
  Request request{fmt::format("UPDATE {} SET {} = ? WHERE {}", table_.sql_name,
                              join(written_, " = ?, "), key_condition_),
                  markers_for(rows, spec_.key.size())};
  for (std::size_t i = 0; i < chosen.rows.size(); ++i) {
    add_row(rows, chosen.rows[i], chosen.stored[i], file, request.parameters);
    add_key(rows, chosen.rows[i], request.parameters);
  }
  const std::int64_t taken = send(request, rows, chosen.rows);
  if (target_.settings.routed || !table_.may_intervene()) return;
  const std::vector<std::optional<StoredRow>> stored = find(rows, chosen.rows);
  const bool is_counted = !spec_.has_lineage && transaction_.link().product().counts_same_rows;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (!stored[i] || (spec_.has_lineage && stored[i]->file_id != file.file_id))
      throw dropped_rows(spec_.name, 1, rows.links(chosen.rows[i]).line);
  }
  if (is_counted && taken < std::ssize(stored))
    throw dropped_rows(spec_.name, std::ssize(stored) - taken,
                       taken == 0 ? rows.links(chosen.rows[0]).line : 0);
}

void TableWriter::remove(const RowBatch& rows, const std::vector<std::size_t>& chosen) {
  Request request{fmt::format("DELETE FROM {} WHERE {}", table_.sql_name, key_condition_),
                  spec_.key.size()};
  for (const std::size_t row : chosen) add_key(rows, row, request.parameters);
  send(request, rows, chosen);
  if (target_.settings.routed || !table_.may_intervene()) return;
  for (const std::optional<StoredRow>& left : find(rows, chosen)) {
    if (left) throw undeleted_rows(table_.stored_name);
  }
}

}  // namespace millrace::odbc
