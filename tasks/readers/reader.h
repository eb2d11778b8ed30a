// The interface between a session and the steps that read deliveries.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tasks/interface/outcome.h"
#include "tasks/readers/input/content.h"
#include "tasks/readers/row_buffer.h"
#include "tasks/system/disk.h"
#include "tasks/targets/catalogue.h"

namespace millrace {

// The delivery needs tables or columns that the layout does not have yet. It only ends the
// parsing: the session gets ReadEnd::outgrown.
class LayoutOutgrown : public std::exception {};

// Reads one delivery after another on one thread, reusing its buffers.
class Reader {
 public:
  virtual ~Reader() = default;
  // Throws BadData, StillArriving or LayoutOutgrown; the rows given so far are then void.
  virtual void read(Content& content, RowBuffer& rows) = 0;
};

// Gathers the growth of one delivery after another, as long as each only adds to the layout. The
// grown layout must make the same rows of each of them as the layout of its own turn would.
class LayoutExtension {
 public:
  virtual ~LayoutExtension() = default;
  // Returns nothing if the delivery fits already. Throws LayoutOutgrown if it needs more than
  // additions, and otherwise as RowSource::grow() does. Nothing more can be added then.
  virtual std::optional<Growth> add(Content& content) = 0;
  // True for a delivery that what was added after it may divert. A CSV file is one, since the
  // headers of all files help to find its table.
  virtual bool may_be_read_otherwise(const Delivery& delivery) const = 0;
  // Reads such a delivery again, once all have been added. If this returns false, or throws as
  // add() does, the extension must be dropped.
  virtual bool is_read_as_before(Content& content) = 0;
  // Changes the catalogue for those that were added. Throws BadData if one of them must not; the
  // catalogue must then be rolled back.
  virtual void save() = 0;
};

// How a step turns deliveries into rows, for one state of the database.
class RowSource {
 public:
  virtual ~RowSource() = default;
  virtual std::vector<TableSpec> tables() const = 0;
  // True if this one of its tables may get only the rows that have changed since the last run.
  virtual bool is_delta(std::size_t /*table*/) const { return false; }
  // The reader borrows this source. Several may work at once.
  virtual std::unique_ptr<Reader> make_reader(Disk& disk) const = 0;
  // Changes the catalogue so that the next source fits a delivery that outgrew this one. Throws
  // BadData if it must not.
  virtual Growth grow(Content& /*content*/, Catalogue& /*catalogue*/) const { return {}; }
  // Null if it can only grow(). The extension borrows this source and the catalogue.
  virtual std::unique_ptr<LayoutExtension> extend(Catalogue& /*catalogue*/) const {
    return nullptr;
  }
};

}  // namespace millrace
