#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/io/output.h"
#include "record/linux/loop/graph_source.h"
#include "record/runtimes/chromium/devtools_pipe.h"

namespace tracelode::record {

// Takes heap snapshots of Chromium's pages and workers over the DevTools pipe.
class ChromiumGraphs {
 public:
  // It must outlive the pipe's last Serve(). Its files' paths start with `path_prefix`.
  ChromiumGraphs(DevToolsPipe& pipe, std::string path_prefix, GraphSource& graphs);

  // `file` says whose it is and why it is taken. The browser's own pages are passed over.
  void Take(const std::string& session, GraphSource::File file);

  bool is_busy() const { return !unfinished_.empty(); }
  bool IsTaking(const std::string& session) const { return unfinished_.contains(session); }
  // Whether a page has begun to answer, and so is not stuck in a task.
  bool has_answering_page() const;
  // Reports those that are unfinished as missing.
  void GiveUp();

 private:
  struct Snapshot {
    GraphSource::File file;
    std::unique_ptr<FileOutput> output;  // Once the page has answered.
  };

  void ListListeners(const std::string& session, std::string_view target);
  void Begin(const std::string& session);
  void End(const std::string& session, bool is_complete);
  // Null if it has been given up.
  Snapshot* Find(const std::string& session);

  DevToolsPipe& pipe_;
  std::string path_prefix_;
  GraphSource& graphs_;
  std::map<std::string, Snapshot> unfinished_;  // By session.
  uint64_t file_count_ = 0;
};

}  // namespace tracelode::record
