// The base of the steps that write files. It names, encrypts and publishes each file, once and
// whole. A format adds a WriteFile with its own settings, and a FileWriting that makes the bytes.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/outputs/line_end.h"
#include "tasks/outputs/output_settings.h"
#include "tasks/transforms/engine/operator.h"

namespace millrace {

class PendingFile;

class WriteFile : public Transform {
 public:
  const OutputSettings& output() const { return output_; }
  // Empty if none are named.
  const std::vector<PlacedText>& fields() const { return fields_; }

  std::vector<std::string> own_files() const override { return output_.files(); }
  void outline(OperatorTraits& traits) const override;

 protected:
  // Declares and checks the format's own settings. The shared ones have been read by then.
  virtual void declare_format(Settings& settings) = 0;
  // True if two files of the format make one when they are put end to end.
  virtual bool can_append() const { return false; }
  // For a format that lets the user choose the fields with `fields`.
  void declare_fields(Settings& settings);
  // Rejects a file name that would be taken for another format than this one, which is named as
  // format_named_by() names it.
  void check_name_fits(Settings& settings, std::string_view format,
                       std::string_view extension) const;

 private:
  void declare_own(Settings& settings) final;

  OutputSettings output_;
  std::vector<PlacedText> fields_;
};

// Makes one file for each input file, or for the run, as the scope says. It runs on the driver's
// thread, in the transaction. Its constructor also runs when a workflow is only checked, and is
// the place to throw SettingError, and to set `traits.written`.
class FileWriting : public Operator {
 public:
  FileWriting(StepSite& site, const WriteFile& step);
  ~FileWriting() override;

  void begin() final;
  void push(std::size_t input, const RowBatch& rows) final;
  void finish() final;

 protected:
  // A file starts. The one before may have been given up at any point, so forget all state.
  virtual void begin_file() {}
  // A row that the format cannot hold goes to site_.reject(), and none of its bytes to write().
  // All other rows are counted as written.
  virtual void add_rows(std::size_t input, const RowBatch& rows) = 0;
  virtual void end_file() {}
  // What ends a row, in a format that can be appended to.
  virtual EncodedLineEnd line_end() { return {}; }

  // Adds bytes to the file. Small pieces are gathered, so the caller needs no buffer.
  void write(std::string_view bytes);

 private:
  void open();
  void write_gathered();

  const OutputSettings& output_;
  std::unique_ptr<PendingFile> file_;
  std::unique_ptr<pgp::EncryptingStream> encrypting_;  // writes to `file_`
  std::string gathered_;
  std::map<std::string, std::string> inputs_by_place_;  // of the files that replace another
};

}  // namespace millrace
