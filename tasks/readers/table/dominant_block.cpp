#include "tasks/readers/table/dominant_block.h"

#include <algorithm>
#include <vector>

#include "tasks/readers/table/header_evidence.h"
#include "tasks/system/text.h"

namespace millrace {
namespace {

using Sample = std::span<const KeptRow>;

// Rows of one width. Others may stand between them, so that one broken row does not split a table.
struct Block {
  std::size_t top = 0;
  std::size_t last = 0;
  std::size_t rows = 0;
  std::size_t weight = 0;
  std::size_t most_used = 0;
  bool has_header = false;
};

// True if the row has text, or years, above figures in the row that follows.
bool heads_next_row(Sample rows, std::size_t index) {
  const KeptRow& row = rows[index];
  std::size_t next = index + 1;
  if (next < rows.size() && rows[next].is_rule()) ++next;
  if (!row.may_be_header() || next == rows.size() || !rows[next].lines_up_with(row)) return false;
  for (std::size_t column = 0; column < row.used; ++column) {
    if (row.kinds[column] != CellKind::blank && is_figure(rows[next].kind(column)) &&
        (is_text(row.kinds[column]) || !is_year(rows[next].cells[column])))
      return true;
  }
  return false;
}

// The commas of a sentence make it look like a wide row, so sentences count for little.
std::size_t weight_of(const KeptRow& row) {
  if (row.figures == 0 && row.is_annotation()) return 1;
  std::size_t values = row.filled;
  for (std::size_t column = 0; column < row.used && row.figures == 0; ++column)
    values -= std::ranges::count(trim(row.cells[column]), ' ') > 2 ? 1 : 0;
  return std::max<std::size_t>(values * values, 1);
}

bool reads_as_title(const KeptRow& row) {
  return row.figures > 0 || row.is_annotation() ||
         (row.size() > 1 && row.cells[1].starts_with(' '));
}

// True if a spreadsheet has padded the rows of `block`, and those from `index` on are wider.
bool is_wider_below(Sample rows, std::size_t index, const Block& block) {
  const KeptRow& row = rows[index];
  const bool may_be_header_of_rows = block.rows == 1 && !reads_as_title(rows[block.top]);
  if (may_be_header_of_rows) return row.may_be_header() && row.filled > block.most_used;
  const Sample next_rows = rows.subspan(index, std::min<std::size_t>(rows.size() - index, 20));
  return std::ranges::any_of(next_rows, [&](const KeptRow& later) {
    return later.size() == row.size() && later.used > block.most_used;
  });
}

// True if the row has the width of `block`, and yet starts a new one.
bool breaks_away(Sample rows, std::size_t index, const Block& block, bool gaps_are_rare) {
  const KeptRow& row = rows[index];
  const bool has_gap = row.follows_gap && gaps_are_rare;
  if (has_gap && is_wider_below(rows, index, block)) return true;
  if (!row.may_be_header() || row.cells == rows[block.top].cells) return false;
  if (has_gap && !block.has_header && reads_as_title(rows[block.top]) && !reads_as_title(row))
    return true;
  return (has_gap || block.last + 1 < index) && heads_next_row(rows, index);
}

std::vector<Block> blocks_of(Sample rows) {
  const bool gaps_are_rare =
      std::ranges::count(rows.subspan(1), true, &KeptRow::follows_gap) * 3 < std::ssize(rows) * 2;
  std::vector<Block> blocks;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    auto block = std::find_if(blocks.rbegin(), blocks.rend(), [&](const Block& each) {
      return rows[index].lines_up_with(rows[each.top]);
    });
    if (rows[index].is_rule()) {
      if (block != blocks.rend()) block->last = index;
      continue;
    }
    if (block == blocks.rend() || breaks_away(rows, index, *block, gaps_are_rare)) {
      blocks.push_back({.top = index, .has_header = heads_next_row(rows, index)});
      block = blocks.rbegin();
    }
    block->last = index;
    ++block->rows;
    block->most_used = std::max(block->most_used, rows[index].used);
    block->weight += weight_of(rows[index]);
  }
  return blocks;
}

// A lone row is a table only if it can be the header of an empty one. A header counts for much,
// so that a long list of account details does not outweigh a short table.
std::size_t standing_of(Sample rows, const Block& block) {
  const KeptRow& top = rows[block.top];
  if (block.rows == 1 && block.top > 0 && !(top.follows_gap && top.may_be_header())) return 0;
  if (!block.has_header) return block.weight;
  return block.weight * (top.filled > 2 ? 8 : 2);
}

// True for a row with one value, or with two above a table that is at least twice as wide.
bool is_sparse(const KeptRow& row, std::size_t width) {
  return width > 1 && (row.used == 1 || (row.filled <= 2 && row.used * 2 <= width));
}

// A spreadsheet pads the lines above a table to its width, so they are part of its block.
std::size_t below_padded_titles(Sample rows, std::size_t top) {
  std::size_t width = 0;
  for (const KeptRow& row : rows.subspan(top)) {
    if (row.lines_up_with(rows[top])) width = std::max(width, row.used);
  }
  while (top + 1 < rows.size() && (is_sparse(rows[top], width) || rows[top].is_rule())) ++top;

  // Fuller titles give way only to a row that is plainly a header, and has more values than they.
  std::size_t most_filled = 0;
  bool are_titles = true;
  for (std::size_t index = top; index + 2 < rows.size() && most_filled < width; ++index) {
    const KeptRow& row = rows[index];
    if (!row.is_annotation()) most_filled = std::max(most_filled, row.filled);
    are_titles &= row.figures > 0 || row.is_annotation();
    const KeptRow& next = rows[index + 1];
    if (next.filled <= most_filled || next.is_annotation() || !heads_next_row(rows, index + 1))
      continue;
    const HeaderEvidence evidence(rows, index + 1);
    if (evidence.proves_header() && (are_titles || evidence.contrasts() > 1)) return index + 1;
  }
  return top;
}

// Rows may be wider or narrower than their header. That must end as their fault, and not make the
// header a title.
std::size_t header_of_other_width(Sample rows, std::size_t top, const FinderSettings& settings) {
  std::size_t header = top;
  for (std::size_t index = top; index > 0; --index) {
    if (rows[index].follows_gap && settings.short_rows == ShortRows::error) break;
    const KeptRow& above = rows[index - 1];
    if (above.may_be_header() && !is_sparse(above, rows[top].used) && !above.is_annotation() &&
        !above.is_rule() && !(above.is_prose() && above.size() < rows[top].size()))
      header = index - 1;
  }
  return header;
}

// True if the rows with several cells are rather values of one column that contain the delimiter.
bool is_one_column(Sample rows, std::size_t top) {
  if (rows[0].size() > 1 || (top > 0 && rows[top].follows_gap)) return false;
  const auto is_single = [](const KeptRow& row) { return row.size() == 1; };
  const auto singles = std::ranges::count_if(rows.subspan(1), is_single);
  const auto others = std::ssize(rows) - 1 - singles;
  const bool has_wide_pair =
      std::ranges::adjacent_find(rows, [](const KeptRow& above, const KeptRow& below) {
        return above.size() > 1 && above.size() == below.size();
      }) != rows.end();
  if (!has_wide_pair) return singles >= others;
  return singles >= others * 4 && std::ranges::any_of(rows.subspan(top + 1), is_single);
}

}  // namespace

std::size_t count_opening_notes(Sample rows, bool has_header) {
  const auto count_while = [&](const auto& test) {
    return static_cast<std::size_t>(std::ranges::find_if_not(rows, test) - rows.begin());
  };
  const std::size_t labels = count_while(&KeptRow::is_annotation);
  const bool is_one_label = labels == 1 && rows[0].filled == 2 && !rows[0].is_comment() &&
                            !trim(rows[0].cells[rows[0].used - 1]).ends_with(':');
  if ((labels > 1 || is_one_label) && labels < rows.size() && rows[labels].follows_gap)
    return labels;

  const std::size_t comments =
      count_while([](const KeptRow& row) { return row.is_comment() || row.is_rule(); });
  if (comments == 0 || comments == rows.size()) return 0;
  const KeptRow& last = rows[comments - 1];
  const KeptRow& next = rows[comments];
  const bool is_sentence = last.size() > 1 && last.cells[1].starts_with(' ') && next.size() > 1 &&
                           !next.cells[1].starts_with(' ');
  if (!last.lines_up_with(next) || last.is_rule() || is_sentence) return comments;
  if (!has_header) return last.figures == 0 && next.figures > 0 ? comments : 0;
  // Some programs write the header as the last comment, and "# of items" is no comment at all.
  return last.size() == 1 && comments > 1 ? comments : comments - 1;
}

std::size_t top_of_dominant_block(Sample rows) {
  const std::vector<Block> blocks = blocks_of(rows);
  // One column is the last resort, since any text at all can be read as that.
  const auto best = std::ranges::max_element(blocks, {}, [&](const Block& block) {
    const std::size_t standing = standing_of(rows, block);
    return std::pair(standing > 0 && rows[block.top].size() > 1, standing);
  });
  return best == blocks.end() ? 0 : best->top;
}

std::size_t header_by_shape(Sample rows, const FinderSettings& settings) {
  const std::size_t top = below_padded_titles(rows, top_of_dominant_block(rows));
  if (top == 0 && rows[0].size() > 1) return top;
  if (rows[top].size() > 1 && HeaderEvidence(rows, top).proves_header()) return top;
  if (is_one_column(rows, top)) return 0;
  if (rows[top].size() > 1) return header_of_other_width(rows, top, settings);
  const auto wide = std::ranges::find_if(rows, [](const KeptRow& row) { return row.used > 1; });
  return wide == rows.end() ? top : static_cast<std::size_t>(wide - rows.begin());
}

}  // namespace millrace
