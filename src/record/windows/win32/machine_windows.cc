#include "record/windows/win32/machine_windows.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/os/system.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "record/machine.h"
#include "record/runtimes/launch.h"
#include "record/windows/win32/child_windows.h"
#include "record/windows/win32/registry_windows.h"

namespace tracelode::record {
namespace {

constexpr size_t kLongestPath = 32'768;

std::string MachineText(const std::string& key, const char* name) {
  std::string text;
  ReadMachineValue(key, name, text);
  return std::string(Trim(text));
}

std::optional<std::string> WithProgramExtension(const std::filesystem::path& stem) {
  const bool has_extension = stem.has_extension();
  for (const char* extension : {"", ".exe", ".com", ".cmd", ".bat"}) {
    const std::string path = PathText(std::filesystem::path(stem).make_preferred()) + extension;
    // Node's npm has a shell script without an extension beside npm.cmd.
    if ((has_extension || *extension != 0) && IsRegularFile(path)) return path;
  }
  return std::nullopt;
}

std::optional<std::string> FindInFolders(std::string_view folders, const std::string& name) {
  while (!folders.empty()) {
    std::string folder(TakeUntil(folders, ';'));
    std::erase(folder, '"');
    if (folder.empty()) continue;
    if (std::optional<std::string> path = WithProgramExtension(AsPath(folder) / AsPath(name)))
      return path;
  }
  return std::nullopt;
}

// By trying, since a version manager's node.exe only starts the real one.
bool TakesEtwFlag(const std::string& node) {
  constexpr int kBadOption = 9;
  Launch trial = {node, {node, std::string(kNodeEtwFlag), "--version"}, OwnEnvironment()};
  trial.environment.erase("NODE_OPTIONS");
  trial.ends_with_recorder = true;
  try {
    const Child child(trial, "NUL");
    return !child.AwaitAll(std::chrono::seconds(10)) || child.status() != kBadOption;
  } catch (const Error&) {
    return true;  // The command cannot start it either.
  }
}

}  // namespace

uint64_t ReadPerformanceCounter() {
  LARGE_INTEGER ticks;
  LARGE_INTEGER frequency;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&frequency);
  return ticks.QuadPart / frequency.QuadPart * kSecond +
         ticks.QuadPart % frequency.QuadPart * kSecond / frequency.QuadPart;
}

NodeSupport FindNodeSupport(const Launch& launch) {
  NodeSupport support;
  if (IsNodeProgram(launch.program)) support.command_takes_etw_flag = TakesEtwFlag(launch.program);
  const std::optional<std::string> on_path = FindInFolders(EnvironmentValue("PATH"), "node.exe");
  if (on_path && on_path != launch.program)
    support.node_on_path_takes_etw_flag = TakesEtwFlag(*on_path);
  // npm.cmd and its like prefer the Node beside them.
  const std::string beside = PathText(AsPath(launch.program).replace_filename("node.exe"));
  if (!IsNodeProgram(launch.program) && beside != on_path && IsRegularFile(beside))
    support.command_takes_etw_flag = TakesEtwFlag(beside);

  const std::filesystem::path scripts =
      AsPath(OwnProgramPath()).parent_path().parent_path() / "lib" / "tracelode";
  if (IsRegularFile(PathText(scripts / "marks.cjs"))) support.scripts_folder = PathText(scripts);
  return support;
}

PathTranslation DrivePaths() {
  std::vector<std::pair<std::string, std::string>> prefixes = {
      {R"(\systemroot\)", EnvironmentValue("SystemRoot") + '\\'},
      {R"(\device\mup\)", R"(\\)"},
      {R"(\??\)", ""}};
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    const std::string drive = {letter, ':'};
    std::array<wchar_t, MAX_PATH> device{};
    if (QueryDosDeviceW(ToWide(drive).c_str(), device.data(), device.size() - 1) == 0) continue;
    prefixes.emplace_back(AsciiLower(FromWide(device.data())) + '\\', drive + '\\');
  }
  return [prefixes](const std::string& path) {
    const std::string lower = AsciiLower(path);
    for (const auto& [prefix, replacement] : prefixes) {
      if (lower.starts_with(prefix)) return replacement + path.substr(prefix.size());
    }
    // Some drivers are named from the root of the system's drive.
    return lower.starts_with(R"(\windows\)") ? EnvironmentValue("SystemDrive") + path : path;
  };
}

std::optional<std::string> FindProgram(const std::string& name) {
  if (name.find_first_of("/\\:") != std::string::npos) return WithProgramExtension(AsPath(name));
  if (std::optional<std::string> path = FindInFolders(".;" + EnvironmentValue("PATH"), name))
    return path;
  // Browsers are not on the PATH, but enter themselves here, for one user or for all.
  const std::string key = R"(SOFTWARE\Microsoft\Windows\CurrentVersion\App Paths\)" +
                          (AsciiLower(name).ends_with(".exe") ? name : name + ".exe");
  for (std::string path : {ReadUserText(key, ""), MachineText(key, "")}) {
    std::erase(path, '"');
    if (path.empty()) continue;
    if (std::optional<std::string> found = WithProgramExtension(AsPath(path))) return found;
  }
  return std::nullopt;
}

std::map<std::string, std::string> OwnEnvironment() {
  std::map<std::string, std::string> variables;
  wchar_t* const block = GetEnvironmentStringsW();
  for (const wchar_t* entry = block; *entry != 0; entry += std::wcslen(entry) + 1) {
    const std::string line = FromWide(entry);
    // The names for each drive's current folder begin with the sign.
    const size_t sign = line.find('=', 1);
    if (sign != std::string::npos) variables.emplace(line.substr(0, sign), line.substr(sign + 1));
  }
  FreeEnvironmentStringsW(block);
  return variables;
}

std::string OwnProgramPath() {
  std::wstring path(kLongestPath, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
  return FromWide(path);
}

Machine DescribeMachine() {
  MEMORYSTATUSEX memory = {sizeof(memory)};
  GlobalMemoryStatusEx(&memory);
  const std::string build =
      MachineText(R"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)", "CurrentBuildNumber");
  return {"Windows build " + build,
          MachineText(R"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)", "ProcessorNameString"),
          GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), memory.ullTotalPhys,
          EnvironmentValue("COMPUTERNAME")};
}

bool RunsCommandsAsRoot(const std::optional<std::string>& /*user*/) {
  return false;
}

}  // namespace tracelode::record
