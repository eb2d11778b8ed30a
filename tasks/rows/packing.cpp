// Whole batches as records, for spools.
#include "tasks/rows/row_batch.h"
#include "tasks/system/spool.h"

namespace millrace {
namespace {

void pack_bytes(std::string& record, const void* from, std::size_t size) {
  record.append(static_cast<const char*>(from), size);
}

std::string_view take_bytes(std::string_view& record, std::size_t size) {
  const std::string_view bytes = record.substr(0, size);
  record.remove_prefix(size);
  return bytes;
}

void unpack_bytes(std::string_view& record, void* to, std::size_t size) {
  take_bytes(record, size).copy(static_cast<char*>(to), size);
}

}  // namespace

void ColumnVector::pack(std::string& record) const {
  millrace::pack(record, holds_);
  millrace::pack(record, size_);
  millrace::pack(record, text_.size());
  pack_bytes(record, nulls_.data(), size_);
  pack_bytes(record, slots_.data(), size_ * slot_size(holds_));
  record += text_.view();
}

void ColumnVector::unpack(std::string_view& record) {
  clear();
  holds_ = millrace::unpack<Holds>(record);
  size_ = millrace::unpack<std::size_t>(record);
  const auto text_size = millrace::unpack<std::size_t>(record);
  reserve(size_);
  unpack_bytes(record, nulls_.data(), size_);
  unpack_bytes(record, slots_.data(), size_ * slot_size(holds_));
  text_ += take_bytes(record, text_size);
}

void RowBatch::pack(std::string& record) const {
  millrace::pack(record, size());
  pack_bytes(record, links_.data(), size() * sizeof(RowLinks));
  for (std::size_t column = 0; column < width_; ++column) columns_[column].pack(record);
}

void RowBatch::unpack(std::string_view record) {
  if (size() > 0) {
    RowBatch more;
    more.unpack(record);
    return append(more);
  }
  clear();
  links_.resize(millrace::unpack<std::size_t>(record));
  unpack_bytes(record, links_.data(), size() * sizeof(RowLinks));
  while (!record.empty()) {
    ColumnVector& column = next_column();
    column.unpack(record);
    text_bytes_ += column.text_bytes();
  }
}

}  // namespace millrace
