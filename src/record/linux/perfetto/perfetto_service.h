#pragma once

#include <poll.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "record/linux/loop/source.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/perfetto/perfetto_producer.h"
#include "record/runtimes/launch.h"

namespace tracelode::record {

// A socket in the launch's private folder, whose path the command's environment is given.
Descriptor ListenForProducers(Launch& launch);

// Stands in for Perfetto's tracing service. Chromium's own would hand over its names only every
// five seconds, and keep the last ones if it crashed.
class PerfettoService : public Source {
 public:
  PerfettoService(Descriptor listener, const ProducerContext& context)
      : listener_(std::move(listener)), context_(context) {}

  // Has the processes report their memory too. `heaps` must outlive this.
  void AskForHeaps(ProducerHeaps& heaps) { context_.heaps = &heaps; }

  bool IsReporting(OsId pid) const;

  void AddPollEntries(std::vector<pollfd>& entries) const override;
  void Serve(std::span<const pollfd> entries) override;
  void Poll(TimeNs now, bool is_slow_poll) override;
  void ReportProblems(ProblemList& problems) override { problems.AddAll(problems_); }
  void Finish() override;

 private:
  void Dismiss(std::unique_ptr<PerfettoProducer>& producer);

  Descriptor listener_;
  ProducerContext context_;
  std::vector<std::unique_ptr<PerfettoProducer>> producers_;
  ProblemList problems_;
};

}  // namespace tracelode::record
