#include "record/windows/etw/sessions.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/os/system.h"
#include "base/text/paths.h"
#include "base/text/units.h"

namespace tracelode::record {
namespace {

enum LogFileMode : uint32_t {
  kSequential = 0x1,
  kCircular = 0x2,
  kSystemLogger = 0x02000000,
  kIndependent = 0x08000000
};

// ETW keeps this much free on the system's drive.
constexpr uint64_t kReservedBytes = uint64_t{200} << 20;

// There is always a limit, since the sessions outlive a recorder that is killed.
uint32_t UsualMegabytes(const std::string& folder, bool is_ring) {
  const uint64_t most = is_ring ? 1024 : 8192;
  const uint64_t free = FreeBytesIn(folder).value_or(UINT64_MAX) >> 20;
  return static_cast<uint32_t>(std::clamp<uint64_t>(free / 4, 16, most));
}

// A header of the length and the count, then items of a length, a kind and values. Lengths count
// 32-bit words.
std::vector<uint32_t> HeapExtension(uint32_t pid) {
  enum Kind : uint32_t { kPids = 2, kStackEvents = 3 };
  constexpr uint32_t kAllocate = 0x1021;
  constexpr uint32_t kReallocate = 0x1022;
  return {6 | 2 << 16, 2 | kPids << 16, pid, 3 | kStackEvents << 16, kAllocate, kReallocate};
}

uint32_t BitsOf(const std::vector<KernelFlag>& flags) {
  uint32_t bits = 0;
  for (const KernelFlag& flag : flags) bits |= flag.bits;
  return bits;
}

}  // namespace

EtwSessions::EtwSessions(EtwApi& api, EtwOptions options, std::string folder)
    : api_(api), options_(std::move(options)), folder_(std::move(folder)), journal_(api) {
  if (options_.rate > 0)
    CheckEtw(api_, api_.EnableProfilePrivilege(), "get the privilege to profile");
  if (journal_.UndoLeftovers()) {
    outcome_.notes.emplace_back("cleared what a recording that was killed had left");
  }
  for (EtwProvider& provider : ProvidersFor(options_)) {
    etl::Guid guid = provider.AsGuid().value_or(etl::Guid());
    const EtwStatus status =
        provider.AsGuid() ? EtwStatus::kSuccess : api_.FindProvider(provider.name, guid);
    if (status == EtwStatus::kNotFound) {
      throw Error(
          fmt::format("Windows knows no provider {0}; for one that uses TraceLogging, write *{0}",
                      provider.name));
    }
    CheckEtw(api_, status, "look up the provider " + provider.name);
    providers_.emplace_back(guid, std::move(provider));
  }
  if (options_.max_megabytes == 0) {
    options_.max_megabytes =
        std::min(UsualMegabytes(folder_, options_.is_ring), options_.most_megabytes);
  }

  // The kernel's comes first and goes last, so that it describes the processes of all events.
  // A rundown can take 10 s, so the frequent events are on only between the two.
  started_ = Clock::now();
  if (options_.rate > 0) SetSampleInterval();
  StartKernelSession();
  StartUserSession();
  changes_before_heap_ = journal_.size();
  if (options_.HasHeapSession()) StartHeapSession();
  StartEventsWithStacks();
  checked_ = Clock::now();
}

bool EtwSessions::IsRunning() {
  constexpr std::chrono::milliseconds kCheckInterval(250);
  if (outcome_.early_end.empty() && Clock::now() - checked_ >= kCheckInterval) {
    for (const Session& session : sessions_) {
      uint64_t handle = 0;
      if (FindOwnSession(api_, session.name, session.path, handle) == EtwStatus::kNoSuchSession) {
        NoteEarlyEnd(session);
      }
    }
    checked_ = Clock::now();
  }
  return outcome_.early_end.empty();
}

EtwOutcome EtwSessions::Stop() {
  StopCpuEvents();
  journal_.UndoAllBut(changes_before_heap_);
  if (IsStillOurs(sessions_[kUserSession])) AskForRundowns();
  for (std::string& failure : journal_.UndoAll()) outcome_.notes.push_back(std::move(failure));
  const std::vector<std::string>& ended = journal_.ended_sessions();
  for (const Session& session : sessions_) {
    if (std::find(ended.begin(), ended.end(), session.name) != ended.end()) NoteEarlyEnd(session);
    if (IsRegularFile(session.path)) {
      outcome_.files.push_back(session.path);
    } else {
      outcome_.notes.push_back(fmt::format("the session '{}' wrote no file", session.name));
    }
  }
  return outcome_;
}

uint64_t EtwSessions::StartSession(std::string_view role, SessionSettings settings) {
  // Each CPU holds a buffer, and a small file must have room for many.
  constexpr uint32_t kLeastForLargeBuffers = 256;
  settings.name = fmt::format("Tracelode {}", role);
  settings.path = PathText(AsPath(folder_) / fmt::format("{}.etl", role));
  settings.mode |= options_.is_ring ? kCircular : kSequential;
  settings.max_megabytes = options_.max_megabytes;
  settings.buffer_kilobytes = options_.max_megabytes < kLeastForLargeBuffers ? 64 : 1024;
  journal_.Note({Journal::Change::Kind::kSession, settings.name, settings.path});
  uint64_t handle = 0;
  CheckEtw(api_, api_.StartSession(settings, handle),
           fmt::format("start the session '{}'", settings.name));
  sessions_.push_back({settings.name, settings.path, handle});
  return handle;
}

// A handle may be another's once its session has ended.
bool EtwSessions::IsStillOurs(Session& session) {
  return FindOwnSession(api_, session.name, session.path, session.handle) == EtwStatus::kSuccess;
}

// Some virtual machines refuse. The trace says which interval it has.
void EtwSessions::SetSampleInterval() {
  uint32_t before = 0;
  EtwStatus status = api_.QuerySampleInterval(before);
  if (status == EtwStatus::kSuccess) {
    journal_.Note({Journal::Change::Kind::kInterval, "", std::to_string(before)});
    status = api_.SetSampleInterval(options_.SampleInterval());
    if (status != EtwStatus::kSuccess) journal_.ForgetLatest();
  }
  if (status == EtwStatus::kSuccess) return;
  outcome_.notes.push_back(
      fmt::format("the samples have Windows' current rate, since it could not be set: {}",
                  api_.Describe(status)));
}

void EtwSessions::StartKernelSession() {
  std::vector<KernelFlag> flags = KernelFlagsFor(options_);
  std::erase_if(flags, [](const KernelFlag& flag) { return flag.has_stacks; });
  // With a GUID of its own, it leaves the NT Kernel Logger to other tools.
  StartSession("kernel", {.guid = etl::Guid::Parse("7b1f4c52-93ad-4e0c-8a65-d2c07e19b3f4"),
                          .mode = kSystemLogger,
                          .kernel_flags = BitsOf(flags),
                          .most_buffers = 512});
}

void EtwSessions::StartEventsWithStacks() {
  const std::vector<WalkedEvent> events = WalkedEventsFor(options_);
  if (events.empty()) return;
  const uint64_t handle = sessions_[kKernelSession].handle;
  CheckEtw(api_, api_.SetStackEvents(handle, events), "ask for stacks");
  CheckEtw(api_, api_.SetKernelFlags(handle, BitsOf(KernelFlagsFor(options_))),
           "turn the kernel's events on");
}

// They would overwrite a circular file. VIRT_ALLOC stays, since its closing rundown may need it.
void EtwSessions::StopCpuEvents() {
  EtwOptions quiet = options_;
  quiet.rate = 0;
  quiet.has_waits = false;
  quiet.records_faults = false;
  Session& kernel = sessions_[kKernelSession];
  if (IsStillOurs(kernel)) api_.SetKernelFlags(kernel.handle, BitsOf(KernelFlagsFor(quiet)));
}

void EtwSessions::StartHeapSession() {
  if (const std::string& program = options_.heap_program; !program.empty()) {
    constexpr uint32_t kTracesHeap = 1;
    std::optional<uint32_t> before;
    CheckEtw(api_, api_.ReadTracingFlags(program, before), "read TracingFlags of " + program);
    journal_.Note(
        {Journal::Change::Kind::kTracingFlags, program, before ? std::to_string(*before) : ""});
    CheckEtw(api_, api_.WriteTracingFlags(program, before.value_or(0) | kTracesHeap),
             "set TracingFlags of " + program);
  }
  StartSession("heap", {.guid = etl::Guid::Parse("222962ab-6180-4b88-a825-346b75f2a24a"),
                        .most_buffers = 1024,
                        .extension = HeapExtension(options_.heap_pid)});
}

void EtwSessions::StartUserSession() {
  // Otherwise a write fails for us too when another tool's session is full, and after one failure
  // SpiderMonkey reports no more.
  const uint64_t handle = StartSession("user", {.mode = kIndependent, .most_buffers = 256});
  for (const auto& [guid, provider] : providers_) {
    const EtwStatus status = api_.ControlProvider(handle, EtwApi::Control::kEnable, guid, provider);
    // It is enabled all the same, but some process has not answered.
    if (status != EtwStatus::kTimeout)
      CheckEtw(api_, status, "enable the provider " + provider.name);
  }
  AskForRundowns();
}

void EtwSessions::AskForRundowns() {
  for (const auto& [guid, provider] : providers_) {
    if (!provider.has_rundown) continue;
    const EtwStatus status = api_.ControlProvider(sessions_[kUserSession].handle,
                                                  EtwApi::Control::kCaptureState, guid, provider);
    if (status == EtwStatus::kSuccess) continue;
    outcome_.notes.push_back(fmt::format("some process may not have listed its generated code: {}",
                                         api_.Describe(status)));
  }
}

void EtwSessions::NoteEarlyEnd(const Session& session) {
  if (!outcome_.early_end.empty()) return;
  const uint64_t limit = uint64_t{options_.max_megabytes} << 20;
  const SharedSource file = TryOpenFile(session.path);
  std::string cause = "another program stopped it";
  if (!options_.is_ring && file && file->size() >= limit - limit / 8) {
    cause = fmt::format("its file reached the limit of {}", FormatBytes(limit));
  } else if (FreeBytesIn(folder_).value_or(UINT64_MAX) < 2 * kReservedBytes) {
    cause = "the disk is full";
  }
  const std::chrono::nanoseconds lasted = checked_ - started_;
  outcome_.early_end = fmt::format("the session '{}' ended after about {} (0x1069), because {}",
                                   session.name, FormatDuration(lasted.count()), cause);
}

}  // namespace tracelode::record
