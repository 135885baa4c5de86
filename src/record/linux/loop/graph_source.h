#pragma once

#include <string>
#include <vector>

#include "formats/v8/heapsnapshot_reader.h"
#include "record/linux/loop/source.h"
#include "record/request.h"

namespace tracelode::record {

constexpr ProblemKind kMissingHeapGraphs = {
    "heap_graph_missing", "Heap snapshots that --heap-graph should have taken, and did not",
    "Only Node and Chromium provide snapshots, and not for a page that was closed, a worker that "
    "was terminated or a process that was killed; take one earlier with --heap-graph-at. A "
    "snapshot needs about twice its heap's size, in memory and in the temporary folder."};

// The heap snapshots that runtimes have written. To read one takes seconds, in which the kernel's
// buffers would overflow, so they wait in their files until the recording has ended.
class GraphSource : public Source {
 public:
  // A further Ctrl-C ends the wait sooner.
  static constexpr TimeNs kLongestSnapshot = 600 * kSecond;

  struct File {
    std::string path;
    TimeNs time = 0;  // One that is after the recording's end counts as taken just before.
    ThreadIndex thread;
    std::string name;
    v8::SnapshotContext context;
  };

  GraphSource(const RecordRequest& request, Trace& trace) : request_(request), trace_(trace) {}

  void Add(File file) { files_.push_back(std::move(file)); }
  void NoteMissing(std::string_view place) { problems_.Add(kMissingHeapGraphs, 1, place); }

 private:
  void Stop(TimeNs time) override { end_ = time; }
  void AddSlowData() override;
  void ReportProblems(ProblemList& problems) override { problems.AddAll(problems_); }

  const RecordRequest& request_;
  Trace& trace_;
  std::vector<File> files_;
  ProblemList problems_;
  TimeNs end_ = 0;
};

}  // namespace tracelode::record
