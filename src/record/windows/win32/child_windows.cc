#include "record/windows/win32/child_windows.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/text/text.h"
#include "record/windows/etw/command_line.h"

namespace tracelode::record {
namespace {

// Windows wants the names in order, without regard to case.
std::wstring EnvironmentBlock(const Launch& launch) {
  std::map<std::string, std::string> lines;
  for (const auto& [name, value] : launch.environment) {
    lines.try_emplace(AsciiUpper(name), fmt::format("{}={}", name, value));
  }
  std::wstring block;
  for (const auto& [key, line] : lines) block.append(ToWide(line)) += L'\0';
  return block + L'\0';
}

struct WindowSearch {
  HANDLE job = nullptr;
  bool has_found = false;
};

BOOL CALLBACK CloseIfInJob(HWND window, LPARAM argument) {
  WindowSearch& search = *reinterpret_cast<WindowSearch*>(argument);
  DWORD pid = 0;
  GetWindowThreadProcessId(window, &pid);
  const OwnedHandle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  BOOL is_ours = FALSE;
  if (process.valid() && IsWindowVisible(window) &&
      IsProcessInJob(process.get(), search.job, &is_ours) && is_ours) {
    search.has_found |= PostMessageW(window, WM_CLOSE, 0, 0) != FALSE;
  }
  return TRUE;
}

}  // namespace

Child::Child(const Launch& launch, const std::string& log_path)
    : job_(CreateJobObjectW(nullptr, nullptr)) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_BREAKAWAY_OK |
      (launch.ends_with_recorder ? JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE : 0);
  if (!SetInformationJobObject(job_.get(), JobObjectExtendedLimitInformation, &limits,
                               sizeof(limits))) {
    ThrowWindowsError("make a job for the command");
  }
  STARTUPINFOW start = {sizeof(start)};
  OwnedHandle log;
  if (!log_path.empty()) {
    SECURITY_ATTRIBUTES inherited = {sizeof(inherited), nullptr, TRUE};
    log = OwnedHandle(CreateFileW(ToWide(log_path).c_str(), GENERIC_WRITE,
                                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                  &inherited, CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr));
    if (!log.valid()) ThrowWindowsError("write " + log_path);
    start.dwFlags = STARTF_USESTDHANDLES;
    start.hStdOutput = start.hStdError = log.get();
  }

  std::vector<std::string> words = launch.words;
  words.front() = launch.program;
  std::wstring line = ToWide(WindowsCommandLine(words));
  std::wstring environment = EnvironmentBlock(launch);
  PROCESS_INFORMATION started = {};
  // Suspended, so that no process of its own starts outside the job.
  if (!CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE,
                      CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, environment.data(), nullptr,
                      &start, &started)) {
    ThrowWindowsError("run " + launch.program);
  }
  process_ = OwnedHandle(started.hProcess);
  const OwnedHandle thread(started.hThread);
  pid_ = started.dwProcessId;
  if (!AssignProcessToJobObject(job_.get(), process_.get())) {
    const DWORD code = GetLastError();
    TerminateProcess(process_.get(), 1);
    ThrowWindowsError("put the command into a job", code);
  }
  ResumeThread(thread.get());
}

bool Child::HasEnded() const {
  return WaitForSingleObject(process_.get(), 0) == WAIT_OBJECT_0;
}

int Child::status() const {
  DWORD status = 0;
  GetExitCodeProcess(process_.get(), &status);
  return static_cast<int>(status);
}

bool Child::AwaitAll(std::chrono::milliseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts = {};
    QueryInformationJobObject(job_.get(), JobObjectBasicAccountingInformation, &counts,
                              sizeof(counts), nullptr);
    if (counts.ActiveProcesses == 0 && HasEnded()) return true;
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
}

void Child::EndAll(std::chrono::milliseconds patience) const {
  constexpr std::chrono::seconds kForClosing(5);
  WindowSearch search = {job_.get()};
  EnumWindows(CloseIfInJob, reinterpret_cast<LPARAM>(&search));
  if (AwaitAll(search.has_found ? kForClosing : patience)) return;
  TerminateJobObject(job_.get(), 1);
  AwaitAll(kForClosing);
}

}  // namespace tracelode::record
