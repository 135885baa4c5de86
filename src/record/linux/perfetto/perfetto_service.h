#pragma once

#include <poll.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "record/linux/perfetto/perfetto_producer.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// A socket in the launch's private folder, whose path the command's environment is given.
Descriptor ListenForProducers(Launch& launch);

// Stands in for Perfetto's tracing service. Chromium's own would hand over its names only every
// five seconds, and keep the last ones if it crashed.
class PerfettoService {
 public:
  PerfettoService(Descriptor listener, const Trace& trace, perf::Session& session,
                  perfetto::ClockOrigins origins)
      : listener_(std::move(listener)), trace_(trace), session_(session), origins_(origins) {}

  // Has the processes report their memory too. `heaps` must outlive this.
  void AskForHeaps(ProducerHeaps& heaps) { heaps_ = &heaps; }

  void AddPollEntries(std::vector<pollfd>& entries) const;
  // Takes those entries, after poll().
  void Serve(std::span<const pollfd> entries);
  void Scrape();
  bool IsReporting(OsId pid) const;
  void Finish();
  const ProblemList& problems() const { return problems_; }

 private:
  void Dismiss(std::unique_ptr<PerfettoProducer>& producer);

  Descriptor listener_;
  const Trace& trace_;
  perf::Session& session_;
  perfetto::ClockOrigins origins_;
  ProducerHeaps* heaps_ = nullptr;
  std::vector<std::unique_ptr<PerfettoProducer>> producers_;
  ProblemList problems_;
};

}  // namespace tracelode::record
