#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/command.h"
#include "loading/run_folder.h"

namespace tracelode::cli {

// Remembers which runs a folder of tables holds, so that a later export can skip them. Each has a
// file _exported/TRACE_ID, with a digest of its files and of the options. Spark ignores that
// folder.
class ExportedRuns {
 public:
  ExportedRuns(std::string folder, const std::vector<Option>& options);

  // These two are safe from several threads.
  bool Has(const RunFiles& run) const;
  // `write` replaces that trace's tables.
  void Add(const RunFiles& run, const std::string& trace_id,
           const std::function<void()>& write) const;

  std::string notes_folder() const { return folder_ + "/_exported"; }

 private:
  std::string DigestOf(const RunFiles& run) const;

  std::string folder_;
  std::string options_;
  std::map<std::string, std::string> trace_ids_;  // By digest.
};

}  // namespace tracelode::cli
