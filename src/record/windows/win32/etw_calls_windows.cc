#include "record/windows/win32/etw_calls_windows.h"

#include "record/windows/win32/registry_windows.h"

// clang-format off
#include <bcrypt.h>
#include <evntrace.h>
#include <evntprov.h>
#include <evntcons.h>
#include <tdh.h>
// clang-format on

#include <algorithm>
#include <bit>

#include "base/text/text.h"
#include "base/text/utf8.h"

namespace tracelode::record {
namespace {

constexpr const char* kJournalKey = R"(SOFTWARE\Tracelode)";

std::string ExecutionOptionsOf(const std::string& program) {
  return R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion\Image File Execution Options\)" + program;
}

EtwStatus AsStatus(ULONG code) {
  return static_cast<EtwStatus>(code);
}

// ETW wants the texts behind the structure, in the same block.
struct TraceProperties {
  static constexpr size_t kLongestText = 1024;

  TraceProperties() {
    fixed.Wnode.BufferSize = sizeof(*this);
    fixed.Wnode.Flags = WNODE_FLAG_TRACED_GUID;
    fixed.LoggerNameOffset = offsetof(TraceProperties, name);
    fixed.LogFileNameOffset = offsetof(TraceProperties, path);
  }

  EVENT_TRACE_PROPERTIES fixed = {};
  std::array<wchar_t, kLongestText + 2> name{};
  std::array<wchar_t, kLongestText + 2> path{};
  std::array<uint32_t, 8> extension{};
};

// As EventSource and TraceLogging make it.
ULONG HashProviderName(std::string_view name, etl::Guid& guid) {
  std::string input = "\x48\x2C\x2D\xB2\xC3\x90\x47\xC8\x87\xF8\x1A\x15\xBF\xC1\x30\xFB";
  for (const char letter : AsciiUpper(name)) input += {'\0', letter};
  std::array<uint8_t, 20> hash{};
  BCRYPT_ALG_HANDLE algorithm = nullptr;
  if (BCryptOpenAlgorithmProvider(&algorithm, BCRYPT_SHA1_ALGORITHM, nullptr, 0) != 0)
    return ERROR_NOT_SUPPORTED;
  const NTSTATUS status = BCryptHash(algorithm, nullptr, 0, reinterpret_cast<PUCHAR>(input.data()),
                                     static_cast<ULONG>(input.size()), hash.data(), hash.size());
  BCryptCloseAlgorithmProvider(algorithm, 0);
  hash[7] = (hash[7] & 0x0F) | 0x50;
  guid = LoadOrZero<etl::Guid>(hash, 0);
  return status == 0 ? ERROR_SUCCESS : ERROR_NOT_SUPPORTED;
}

ULONG FindRegisteredProvider(const std::string& name, etl::Guid& guid) {
  std::vector<uint8_t> list;
  ULONG status = ERROR_INSUFFICIENT_BUFFER;
  // The list can grow between two calls.
  for (ULONG size = 0; status == ERROR_INSUFFICIENT_BUFFER;) {
    list.resize(size);
    status =
        TdhEnumerateProviders(reinterpret_cast<PROVIDER_ENUMERATION_INFO*>(list.data()), &size);
  }
  if (status != ERROR_SUCCESS) return status;
  ByteReader entries(SliceOf(list, offsetof(PROVIDER_ENUMERATION_INFO, TraceProviderInfoArray)));
  for (auto count = LoadOrZero<ULONG>(list, 0); count > 0 && entries.ok(); --count) {
    const auto entry = entries.Read<TRACE_PROVIDER_INFO>();
    const Bytes text =
        ByteReader(SliceOf(list, entry.ProviderNameOffset)).TakeZeroTerminated<wchar_t>();
    if (AsciiLower(Utf16ToUtf8(text)) != AsciiLower(name)) continue;
    guid = std::bit_cast<etl::Guid>(entry.ProviderGuid);
    return ERROR_SUCCESS;
  }
  return ERROR_NOT_FOUND;
}

class WindowsEtw : public EtwApi {
 public:
  // Only its existence counts, so it has no owning thread.
  EtwStatus TakeRecorderLock() override {
    HANDLE mutex = CreateMutexW(nullptr, FALSE, L"Global\\TracelodeRecorder");
    const DWORD code = GetLastError();
    lock_ = OwnedHandle(mutex);
    if (lock_.valid() && code != ERROR_ALREADY_EXISTS) return EtwStatus::kSuccess;
    lock_ = {};
    // That of a recorder under another account may not be opened.
    return code == ERROR_ACCESS_DENIED ? EtwStatus::kAlreadyExists : AsStatus(code);
  }

  void GiveRecorderLock() override { lock_ = {}; }

  EtwStatus EnableProfilePrivilege() override {
    HANDLE raw_token = nullptr;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &raw_token))
      return AsStatus(GetLastError());
    const OwnedHandle token(raw_token);
    TOKEN_PRIVILEGES privileges = {1, {{{}, SE_PRIVILEGE_ENABLED}}};
    if (!LookupPrivilegeValueW(nullptr, L"SeSystemProfilePrivilege",
                               &privileges.Privileges[0].Luid)) {
      return AsStatus(GetLastError());
    }
    // It succeeds also if the account lacks the privilege, and only the last error tells.
    SetLastError(ERROR_SUCCESS);
    AdjustTokenPrivileges(token.get(), FALSE, &privileges, 0, nullptr, nullptr);
    return AsStatus(GetLastError());
  }

  EtwStatus QuerySampleInterval(uint32_t& interval) override {
    TRACE_PROFILE_INTERVAL timer = {};
    const ULONG code =
        TraceQueryInformation(0, TraceSampledProfileIntervalInfo, &timer, sizeof(timer), nullptr);
    interval = timer.Interval;
    return AsStatus(code);
  }

  EtwStatus SetSampleInterval(uint32_t interval) override {
    TRACE_PROFILE_INTERVAL timer = {0, interval};
    return AsStatus(TraceSetInformation(0, TraceSampledProfileIntervalInfo, &timer, sizeof(timer)));
  }

  EtwStatus StartSession(const SessionSettings& settings, uint64_t& handle) override {
    constexpr ULONG kPerformanceCounter = 1;
    constexpr ULONG kHasExtension = 0x80FF0000;
    TraceProperties properties;
    const std::wstring path = ToWide(settings.path);
    if (path.size() > TraceProperties::kLongestText) return AsStatus(ERROR_FILENAME_EXCED_RANGE);
    std::copy(path.begin(), path.end(), properties.path.begin());
    EVENT_TRACE_PROPERTIES& fixed = properties.fixed;
    fixed.Wnode.Guid = std::bit_cast<GUID>(settings.guid);
    fixed.Wnode.ClientContext = kPerformanceCounter;
    fixed.BufferSize = settings.buffer_kilobytes;
    fixed.MinimumBuffers = settings.most_buffers / 8;
    fixed.MaximumBuffers = settings.most_buffers;
    fixed.MaximumFileSize = settings.max_megabytes;
    fixed.LogFileMode = settings.mode;
    fixed.EnableFlags = settings.kernel_flags;
    for (size_t word = 0; word < settings.extension.size(); ++word) {
      properties.extension.at(word) = settings.extension[word];
      fixed.EnableFlags = kHasExtension | offsetof(TraceProperties, extension);
    }
    TRACEHANDLE started = 0;
    const ULONG code = StartTraceW(&started, ToWide(settings.name).c_str(), &fixed);
    handle = started;
    return AsStatus(code);
  }

  EtwStatus SetStackEvents(uint64_t handle, std::span<const WalkedEvent> events) override {
    std::vector<CLASSIC_EVENT_ID> ids;
    for (const WalkedEvent& event : events)
      ids.push_back({std::bit_cast<GUID>(event.group), event.type});
    return AsStatus(TraceSetInformation(handle, TraceStackTracingInfo, ids.data(),
                                        static_cast<ULONG>(ids.size() * sizeof(CLASSIC_EVENT_ID))));
  }

  EtwStatus SetKernelFlags(uint64_t handle, uint32_t flags) override {
    std::array<ULONG, 8> masks = {flags};
    return AsStatus(
        TraceSetInformation(handle, TraceSystemTraceEnableFlagsInfo, masks.data(), sizeof(masks)));
  }

  EtwStatus QuerySession(const std::string& name, RunningSession& session) override {
    TraceProperties properties;
    const ULONG code =
        ControlTraceW(0, ToWide(name).c_str(), &properties.fixed, EVENT_TRACE_CONTROL_QUERY);
    session = {properties.fixed.Wnode.HistoricalContext, FromWide(properties.path.data())};
    return AsStatus(code);
  }

  EtwStatus StopSession(uint64_t handle) override {
    TraceProperties properties;
    const ULONG code = ControlTraceW(handle, nullptr, &properties.fixed, EVENT_TRACE_CONTROL_STOP);
    // With this one it has stopped, but could not hand back all that it had to say.
    return AsStatus(code == ERROR_MORE_DATA ? ERROR_SUCCESS : code);
  }

  EtwStatus FindProvider(const std::string& name, etl::Guid& guid) override {
    return AsStatus(name.starts_with('*') ? HashProviderName(name.substr(1), guid)
                                          : FindRegisteredProvider(name, guid));
  }

  EtwStatus ControlProvider(uint64_t handle, Control control, const etl::Guid& guid,
                            const EtwProvider& provider) override {
    constexpr ULONG kSchematized = 0x80000000;
    constexpr ULONG kMilliseconds = 15'000;  // V8 waits up to 10 s for its isolates.
    EVENT_FILTER_DESCRIPTOR filter = {reinterpret_cast<uintptr_t>(provider.filter.data()),
                                      static_cast<ULONG>(provider.filter.size()), kSchematized};
    ENABLE_TRACE_PARAMETERS parameters = {ENABLE_TRACE_PARAMETERS_VERSION_2};
    if (provider.has_stacks) parameters.EnableProperty = EVENT_ENABLE_PROPERTY_STACK_TRACE;
    if (!provider.filter.empty()) {
      parameters.EnableFilterDesc = &filter;
      parameters.FilterDescCount = 1;
    }
    const auto id = std::bit_cast<GUID>(guid);
    return AsStatus(EnableTraceEx2(handle, &id, static_cast<ULONG>(control), provider.level,
                                   provider.keywords, 0, kMilliseconds, &parameters));
  }

  EtwStatus ReadTracingFlags(const std::string& program, std::optional<uint32_t>& flags) override {
    return AsStatus(ReadMachineValue(ExecutionOptionsOf(program), "TracingFlags", flags));
  }

  EtwStatus WriteTracingFlags(const std::string& program, std::optional<uint32_t> flags) override {
    return AsStatus(WriteMachineValue(ExecutionOptionsOf(program), "TracingFlags", flags));
  }

  EtwStatus ReadJournal(std::string& text) override {
    return AsStatus(ReadMachineValue(kJournalKey, "Changes", text));
  }

  EtwStatus WriteJournal(const std::string& text) override {
    return AsStatus(WriteMachineValue(kJournalKey, "Changes", text));
  }

  std::string Describe(EtwStatus status) const override {
    return DescribeWindowsError(static_cast<DWORD>(status));
  }

 private:
  OwnedHandle lock_;
};

}  // namespace

std::unique_ptr<EtwApi> MakeWindowsEtw() {
  return std::make_unique<WindowsEtw>();
}

std::optional<SessionCounts> CountSessions() {
  constexpr ULONG kMostAtOnce = 64;
  std::vector<TraceProperties> sessions(kMostAtOnce);
  std::vector<EVENT_TRACE_PROPERTIES*> pointers;
  pointers.reserve(sessions.size());
  for (TraceProperties& session : sessions) pointers.push_back(&session.fixed);
  ULONG count = 0;
  const ULONG code = QueryAllTracesW(pointers.data(), kMostAtOnce, &count);
  if (code != ERROR_SUCCESS && code != ERROR_MORE_DATA) return std::nullopt;
  SessionCounts counts = {count};
  for (const TraceProperties& session : sessions) {
    // The two kernel loggers of Windows have slots of their own.
    const std::string name = FromWide(session.name.data());
    counts.system_loggers += (session.fixed.LogFileMode & EVENT_TRACE_SYSTEM_LOGGER_MODE) != 0 &&
                             name != "NT Kernel Logger" && name != "Circular Kernel Context Logger";
  }
  return counts;
}

bool IsElevated() {
  alignas(SID) std::array<uint8_t, SECURITY_MAX_SID_SIZE> administrators{};
  DWORD size = administrators.size();
  BOOL is_member = FALSE;
  return CreateWellKnownSid(WinBuiltinAdministratorsSid, nullptr, administrators.data(), &size) &&
         CheckTokenMembership(nullptr, administrators.data(), &is_member) && is_member;
}

}  // namespace tracelode::record
