#pragma once

#include <set>
#include <span>
#include <string>
#include <tuple>

#include "record/linux/loop/memory_source.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/runtime_run.h"

namespace tracelode::record {

// Tells the programs of `launch` where to ask. Returns the socket for a LaunchService.
Descriptor ListenForLaunches(std::span<const std::unique_ptr<RuntimeRun>> runtimes, Launch& launch);

// Lets the runtimes change the command line of a program that the command has started, such as the
// browser of a test. See probe/calls/launch_protocol.h.
class LaunchService : public Source {
 public:
  // `runtimes` must outlive it.
  LaunchService(std::span<const std::unique_ptr<RuntimeRun>> runtimes, MemorySource& memory,
                const Tell& tell)
      : runtimes_(runtimes), memory_(memory), tell_(tell) {}

  // `folder` is the command's.
  void Listen(Descriptor listener, std::string folder) {
    listener_ = std::move(listener);
    folder_ = std::move(folder);
  }

  void AddPollEntries(std::vector<pollfd>& entries) const override;
  void Serve(std::span<const pollfd> entries) override;
  void Stop(TimeNs /*time*/) override { listener_.Close(); }

 private:
  void Answer(const Descriptor& connection);

  Descriptor listener_;
  std::string folder_;
  std::span<const std::unique_ptr<RuntimeRun>> runtimes_;
  MemorySource& memory_;
  const Tell& tell_;
  // By pid, start time and program. Each asks again once it has been run anew.
  std::set<std::tuple<OsId, uint64_t, std::string>> changed_;
  std::set<std::string> told_programs_;
};

}  // namespace tracelode::record
