// Installs, removes and runs the scheduled task through which an ordinary account records.

#include "record/windows/task/task_windows.h"

#include "record/windows/win32/security_windows.h"

// clang-format off
#include <shlobj.h>
#include <taskschd.h>
// clang-format on
#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/text/markup.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "record/machine.h"
#include "record/scheduled_task.h"
#include "record/windows/task/task_pipe_windows.h"
#include "record/windows/task/task_protocol.h"
#include "record/windows/win32/child_windows.h"
#include "record/windows/win32/etw_calls_windows.h"

namespace tracelode::record {
namespace {

constexpr const char* kTaskName = "Tracelode Recorder";

// From Windows itself: an account can set its own environment variables.
struct TaskPaths {
  TaskPaths() {
    std::array<wchar_t, MAX_PATH> programs{};
    const HRESULT result =
        SHGetFolderPathW(nullptr, CSIDL_PROGRAM_FILES, nullptr, 0, programs.data());
    if (FAILED(result)) ThrowWindowsError("find Program Files", result);
    folder = std::filesystem::path(programs.data()) / kTaskName;
    program = folder / "tracelode.exe";
    data = folder / "data";
  }

  std::filesystem::path folder;
  std::filesystem::path program;
  std::filesystem::path data;
};

using OwnedBstr = std::unique_ptr<OLECHAR, decltype(&SysFreeString)>;

OwnedBstr BstrOf(std::string_view text) {
  return {SysAllocString(ToWide(text).c_str()), SysFreeString};
}

struct ComReleaser {
  void operator()(IUnknown* object) const { object->Release(); }
};

// The Task Scheduler's top folder.
class TaskFolder {
 public:
  TaskFolder() {
    CoInitializeEx(nullptr, COINIT_MULTITHREADED);
    void* service = nullptr;
    Check(CoCreateInstance(CLSID_TaskScheduler, nullptr, CLSCTX_INPROC_SERVER, IID_ITaskService,
                           &service));
    service_.reset(static_cast<ITaskService*>(service));
    Check(service_->Connect({}, {}, {}, {}));
    ITaskFolder* folder = nullptr;
    Check(service_->GetFolder(BstrOf("\\").get(), &folder));
    folder_.reset(folder);
  }

  void Register(const std::string& xml, const std::string& sddl) const {
    const OwnedBstr user = BstrOf("S-1-5-18");
    const OwnedBstr rules = BstrOf(sddl);
    IRegisteredTask* task = nullptr;
    Check(folder_->RegisterTask(BstrOf(kTaskName).get(), BstrOf(xml).get(), TASK_CREATE_OR_UPDATE,
                                VariantOf(user), {}, TASK_LOGON_SERVICE_ACCOUNT, VariantOf(rules),
                                &task));
    task->Release();
  }

  // Returns whether there was one.
  bool Remove() const {
    const HRESULT result = folder_->DeleteTask(BstrOf(kTaskName).get(), 0);
    if (result == HRESULT_FROM_WIN32(ERROR_FILE_NOT_FOUND)) return false;
    Check(result);
    return true;
  }

 private:
  static void Check(HRESULT result) {
    if (FAILED(result)) ThrowWindowsError("use the Task Scheduler", result);
  }

  static VARIANT VariantOf(const OwnedBstr& text) {
    VARIANT variant = {};
    V_VT(&variant) = VT_BSTR;
    V_BSTR(&variant) = text.get();
    return variant;
  }

  std::unique_ptr<ITaskService, ComReleaser> service_;
  std::unique_ptr<ITaskFolder, ComReleaser> folder_;
};

// It has no trigger, and no $(Arg0) through which the account could add a word.
std::string TaskXml(const TaskPaths& paths, const std::string& sid, const TaskLimits& limits) {
  constexpr TimeNs kForStartAndStop = 600 * kSecond;
  return fmt::format(
      R"(<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>Records ETW traces for one account. 'tracelode task remove' removes it.</Description>
  </RegistrationInfo>
  <Principals>
    <Principal id="System">
      <UserId>S-1-5-18</UserId>
      <RunLevel>HighestAvailable</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>Queue</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <AllowStartOnDemand>true</AllowStartOnDemand>
    <ExecutionTimeLimit>PT{}S</ExecutionTimeLimit>
    <Priority>4</Priority>
  </Settings>
  <Actions Context="System">
    <Exec>
      <Command>{}</Command>
      <Arguments>task serve --account {} --max-duration {}ns --max-size {}</Arguments>
      <WorkingDirectory>{}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>)",
      (limits.duration + kTaskReadingTime + kForStartAndStop) / kSecond,
      MarkupText('"' + PathText(paths.program) + '"'), sid, limits.duration, limits.max_bytes,
      MarkupText(PathText(paths.folder)));
}

// Returns whether there was one. It is removed by its known parts, so that no link is followed.
bool RemoveTaskFolder(const TaskPaths& paths) {
  if (GetFileAttributesW(paths.folder.c_str()) == INVALID_FILE_ATTRIBUTES) return false;
  for (const std::string_view name : kTaskFiles) DeleteFileW((paths.data / name).c_str());
  RemoveDirectoryW(paths.data.c_str());
  DeleteFileW(paths.program.c_str());
  if (!RemoveDirectoryW(paths.folder.c_str())) {
    ThrowWindowsError(fmt::format("remove {}, which may be in use", PathText(paths.folder)));
  }
  return true;
}

// Each part gets its rules as it is made, so that there is no moment without them.
void MakeTaskFolder(const TaskPaths& paths, const std::string& sid) {
  constexpr DWORD kReadAndRun = FILE_GENERIC_READ | FILE_EXECUTE;
  SecurityAttributes security(
      fmt::format("O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;{:#x};;;{})", kReadAndRun, sid));
  for (const std::filesystem::path& folder : {paths.folder, paths.data}) {
    if (!CreateDirectoryW(folder.c_str(), security.get()))
      ThrowWindowsError("make " + PathText(folder));
  }
  const OwnedHandle copy(CreateFileW(paths.program.c_str(), GENERIC_WRITE, 0, security.get(),
                                     CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
  ForEachPiece(*OpenSource(OwnProgramPath()), [&](Bytes piece) {
    DWORD written = 0;
    if (!WriteFile(copy.get(), piece.data(), static_cast<DWORD>(piece.size()), &written, nullptr)) {
      ThrowWindowsError("write " + PathText(paths.program));
    }
  });
}

void RequireProtectedTask() {
  if (const std::optional<std::string> path = UnprotectedTaskPath()) {
    throw Error(
        fmt::format("the task must not run, because an ordinary account can change {}", *path));
  }
}

void RequireElevation() {
  if (!IsElevated()) throw Error("this needs a prompt that runs as administrator");
}

}  // namespace

bool IsTaskInstalled() {
  // Another account than the task's may not look inside.
  return GetFileAttributesW(TaskPaths().folder.c_str()) != INVALID_FILE_ATTRIBUTES;
}

std::optional<std::string> UnprotectedTaskPath() {
  const TaskPaths paths;
  for (const std::filesystem::path& path :
       {paths.folder.parent_path(), paths.folder, paths.program, paths.data}) {
    if (!IsProtectedFromUsers(path)) return PathText(path);
  }
  return std::nullopt;
}

std::string InstallTask(const std::string& account, const TaskLimits& limits) {
  RequireElevation();
  const std::string sid = SidOfAccount(account);
  const TaskPaths paths;
  const TaskFolder tasks;
  RemoveTaskFolder(paths);
  try {
    MakeTaskFolder(paths, sid);
    RequireProtectedTask();
    // The account may read and run the task, but not change it.
    tasks.Register(TaskXml(paths, sid, limits),
                   fmt::format("D:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;GRGX;;;{})", sid));
  } catch (const Error&) {
    tasks.Remove();
    RemoveTaskFolder(paths);
    throw;
  }
  return fmt::format(
      "installed the task '{}' in {}; {} can now record all processes of this machine, for {} at a "
      "time",
      kTaskName, PathText(paths.folder), account, FormatDuration(limits.duration));
}

std::string RemoveTask() {
  RequireElevation();
  // The task goes first, so that it never points to a place that someone could fill.
  const bool had_task = TaskFolder().Remove();
  const bool had_folder = RemoveTaskFolder(TaskPaths());
  return fmt::format(fmt::runtime(had_task || had_folder ? "removed the task '{}'"
                                                         : "the task '{}' is not installed"),
                     kTaskName);
}

void RunTask(const std::string& account, const TaskLimits& limits) {
  const TaskPaths paths;
  if (AsciiLower(OwnProgramPath()) != AsciiLower(PathText(paths.program))) {
    throw Error(
        fmt::format("only {} serves, when the Task Scheduler starts it", PathText(paths.program)));
  }
  RequireProtectedTask();
  const std::unique_ptr<TaskLine> line = AwaitAccount(SidOfAccount(account));
  if (line) ServeTask(*line, *MakeWindowsEtw(), limits, PathText(paths.data));
}

std::unique_ptr<EtwControl> StartThroughTask(const EtwOptions& options) {
  if (!options.providers.empty()) {
    throw Error(
        "--provider needs an administrator: the scheduled task does not take it, since some "
        "providers log keys and passwords");
  }
  RunScheduledTask(kTaskName);
  return std::make_unique<TaskRecording>(ConnectToTask(), options, PathText(TaskPaths().data));
}

void RunScheduledTask(const std::string& name) {
  std::array<wchar_t, MAX_PATH> system{};
  GetSystemDirectoryW(system.data(), system.size());
  const std::string program = FromWide(system.data()) + R"(\schtasks.exe)";
  const Child child({program, {program, "/run", "/tn", name}, OwnEnvironment()}, "NUL");
  for (int naps = 0; naps < 3000 && !child.HasEnded(); ++naps) Sleep(20);
  if (!child.HasEnded() || child.status() != 0) {
    throw Error(fmt::format(
        "cannot run the scheduled task '{}': it is missing, or not for this account", name));
  }
}

}  // namespace tracelode::record
