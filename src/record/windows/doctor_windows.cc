#include <fmt/core.h>

#include "record/diagnosis.h"
#include "record/machine.h"
#include "record/request.h"
#include "record/runtimes/launch.h"
#include "record/windows/task/task_windows.h"
#include "record/windows/win32/etw_calls_windows.h"
#include "record/windows/win32/registry_windows.h"

namespace tracelode::record {
namespace {

using Verdict = Finding::Verdict;

std::optional<uint32_t> ControlSetting(const std::string& key, const char* name) {
  std::optional<uint32_t> value;
  ReadMachineValue(R"(SYSTEM\CurrentControlSet\Control\)" + key, name, value);
  return value;
}

// A setting that should be 1.
Finding Switch(std::string topic, const std::string& key, const char* name,
               std::string_view otherwise) {
  if (ControlSetting(key, name) == 1U)
    return {std::move(topic), Verdict::kYes, fmt::format("{} is set.", name)};
  return {
      std::move(topic), Verdict::kLimited, fmt::format("{} is not set, so {}.", name, otherwise),
      fmt::format(
          R"(As administrator, run this and restart: reg add "HKLM\SYSTEM\CurrentControlSet\Control\{}" )"
          "/v {} /t REG_DWORD /d 1 /f",
          key, name)};
}

Finding Rights() {
  if (IsElevated())
    return {"Recording", Verdict::kYes,
            "This prompt runs as administrator, and so will the command."};
  if (!IsTaskInstalled()) {
    return {"Recording", Verdict::kNo,
            "This prompt does not run as administrator, and no task is installed.",
            "Use one that does, or run there once: tracelode task install --account NAME"};
  }
  if (const std::optional<std::string> path = UnprotectedTaskPath()) {
    return {"Recording", Verdict::kNo,
            fmt::format(
                "The task is for another account, or refuses to run because users can change {}.",
                *path),
            "As administrator, run: tracelode task install --account NAME"};
  }
  return {"Recording", Verdict::kYes, "Through the scheduled task. The command is not elevated."};
}

Finding LoggerSlots() {
  // Of the 8 system loggers, Windows keeps 2.
  constexpr uint32_t kSystemLoggers = 6;
  constexpr uint32_t kNeeded = 3;
  const uint32_t most = ControlSetting("WMI", "EtwMaxLoggers").value_or(64);
  const std::optional<SessionCounts> counts = IsElevated() ? CountSessions() : std::nullopt;
  if (!counts) return {"Logger slots", Verdict::kLimited, "Only an administrator can count them."};
  const std::string detail =
      fmt::format("{} of {} sessions are in use, and {} of {} system loggers.", counts->all, most,
                  counts->system_loggers, kSystemLoggers);
  if (counts->all + kNeeded <= most && counts->system_loggers < kSystemLoggers) {
    return {"Logger slots", Verdict::kYes, detail};
  }
  return {"Logger slots", Verdict::kNo, detail,
          "A recording needs up to 3 sessions, one of them a system logger. 'logman query -ets' "
          "lists them."};
}

}  // namespace

std::vector<Finding> Diagnose() {
  std::vector<Finding> findings = {
      {"Tried on real Windows", Verdict::kNo,
       "The Windows recorder has run only under Wine, against a mock of ETW.",
       "'tracelode doctor --self-test' tries it on this machine."},
      Rights(),
      LoggerSlots(),
      Switch("Long paths", "FileSystem", "LongPathsEnabled", "paths of over 260 characters fail")};
  for (const auto& [topic, name] : {std::pair("Node", "node"),
                                    {"Chrome", "chrome"},
                                    {"Edge", "msedge"},
                                    {"Firefox", "firefox"}}) {
    if (const std::optional<std::string> path = FindProgram(name))
      findings.push_back({topic, Verdict::kYes, *path});
  }
  return findings;
}

}  // namespace tracelode::record
