#pragma once

#include <memory>

#include "orchestrator/deliveries/ledger_watch.h"
#include "orchestrator/runner/file_assigner.h"

namespace millrace {

// A workflow's staging folder, which never offers the workflow's or the home's own files.
std::unique_ptr<Staging> open_staging(const Workflow& workflow, const Home& home, bool keep);

// The staging folder, the archive and the databases of a run, which owns the folder, alone or with
// other workers, for as long as this lives.
struct OwnedFeed {
  // With `keep`, nothing is written in the folders.
  OwnedFeed(RunContext& run, bool keep);
  OwnedFeed(const OwnedFeed&) = delete;
  OwnedFeed& operator=(const OwnedFeed&) = delete;
  ~OwnedFeed() { context.feed = nullptr; }

  // A block of the manifest that has the run's number.
  ManifestBlock new_block(ManifestBlock::Kind kind) const;
  // In the history, and for other workers. A name may come several times.
  void record(const std::string& token, const std::vector<FileRecord>& files) const;

  RunContext& context;
  const std::unique_ptr<Staging> staging;
  const std::unique_ptr<FileAssigner> assigner;
  const Feed feed;
  LedgerWatch watch{feed};
  // For a mend of a database that may be a copy. The manifest then only hears that something has
  // begun, and learns the rest from whichever database the next run loads into.
  bool is_trial = false;
};

}  // namespace millrace
