#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record/windows/etw/plan.h"

namespace tracelode::record {

// A Windows error code. These are the ones that the recorder tells apart.
enum class EtwStatus : uint32_t {
  kSuccess = 0,
  kAccessDenied = 5,
  kDiskFull = 112,
  kAlreadyExists = 183,
  kNotFound = 1168,
  kNotAllAssigned = 1300,
  kNoSystemResources = 1450,
  kTimeout = 1460,
  kNoSuchSession = 0x1069,
};

struct SessionSettings {
  std::string name;
  std::string path;
  etl::Guid guid;
  uint32_t mode = 0;
  uint32_t kernel_flags = 0;
  uint32_t buffer_kilobytes = 0;
  uint32_t most_buffers = 0;
  uint32_t max_megabytes = 0;
  std::vector<uint32_t> extension;  // If there is one, it takes the place of the flags.
};

struct RunningSession {
  uint64_t handle = 0;
  std::string path;
};

// All that the recorder does to Windows. Each is one call there, or nearly.
class EtwApi {
 public:
  virtual ~EtwApi() = default;

  // Gives kAlreadyExists while another recorder has it. It goes with the process.
  virtual EtwStatus TakeRecorderLock() = 0;
  virtual void GiveRecorderLock() = 0;
  virtual EtwStatus EnableProfilePrivilege() = 0;

  virtual EtwStatus QuerySampleInterval(uint32_t& interval) = 0;
  virtual EtwStatus SetSampleInterval(uint32_t interval) = 0;

  virtual EtwStatus StartSession(const SessionSettings& settings, uint64_t& handle) = 0;
  virtual EtwStatus SetStackEvents(uint64_t handle, std::span<const WalkedEvent> events) = 0;
  virtual EtwStatus SetKernelFlags(uint64_t handle, uint32_t flags) = 0;
  virtual EtwStatus QuerySession(const std::string& name, RunningSession& session) = 0;
  virtual EtwStatus StopSession(uint64_t handle) = 0;

  virtual EtwStatus FindProvider(const std::string& name, etl::Guid& guid) = 0;
  enum class Control : uint32_t { kEnable = 1, kCaptureState = 2 };
  virtual EtwStatus ControlProvider(uint64_t handle, Control control, const etl::Guid& guid,
                                    const EtwProvider& provider) = 0;

  // TracingFlags among a program's Image File Execution Options. Nothing stands for no value.
  virtual EtwStatus ReadTracingFlags(const std::string& program,
                                     std::optional<uint32_t>& flags) = 0;
  virtual EtwStatus WriteTracingFlags(const std::string& program,
                                      std::optional<uint32_t> flags) = 0;

  // A text that only administrators can change, and that outlasts a restart. Empty removes it.
  virtual EtwStatus ReadJournal(std::string& text) = 0;
  virtual EtwStatus WriteJournal(const std::string& text) = 0;

  // Windows' own words.
  virtual std::string Describe(EtwStatus status) const = 0;
};

// Throws an Error of the form "cannot ACTION: CAUSE" unless it succeeded.
void CheckEtw(const EtwApi& api, EtwStatus status, std::string_view action);

}  // namespace tracelode::record
