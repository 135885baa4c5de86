#pragma once

#include <chrono>

#include "record/windows/etw/etw_control.h"
#include "record/windows/etw/journal.h"

namespace tracelode::record {

// The kernel's session, one for the providers, and perhaps one for Windows' heaps.
class EtwSessions : public EtwControl {
 public:
  // Starts them, with files in `folder`. Throws an Error, and then has left nothing behind.
  EtwSessions(EtwApi& api, EtwOptions options, std::string folder);

  bool IsRunning() override;
  EtwOutcome Stop() override;

 private:
  using Clock = std::chrono::steady_clock;

  enum SessionOrder : size_t { kKernelSession, kUserSession };

  struct Session {
    std::string name;
    std::string path;
    uint64_t handle = 0;
  };

  uint64_t StartSession(std::string_view role, SessionSettings settings);
  bool IsStillOurs(Session& session);
  void SetSampleInterval();
  void StartKernelSession();
  void StartEventsWithStacks();
  void StopCpuEvents();
  void StartHeapSession();
  void StartUserSession();
  void AskForRundowns();
  void NoteEarlyEnd(const Session& session);

  EtwApi& api_;
  EtwOptions options_;
  std::string folder_;
  Journal journal_;
  std::vector<Session> sessions_;
  size_t changes_before_heap_ = 0;
  std::vector<std::pair<etl::Guid, EtwProvider>> providers_;
  Clock::time_point started_;
  Clock::time_point checked_;
  EtwOutcome outcome_;
};

}  // namespace tracelode::record
