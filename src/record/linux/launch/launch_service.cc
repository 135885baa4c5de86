#include "record/linux/launch/launch_service.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "probe/calls/launch_protocol.h"
#include "record/linux/os/sockets.h"
#include "record/linux/proc/proc_files.h"
#include "record/runtimes/runtime.h"

namespace tracelode::record {
namespace {

std::optional<Launch> LaunchOfProcess(OsId pid) {
  std::error_code error;
  Launch launch = {.program =
                       std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), error)};
  const std::string words = ReadProcFile(pid, "cmdline");
  for (std::string_view rest = words; !rest.empty();)
    launch.words.emplace_back(TakeUntil(rest, '\0'));
  launch.environment = EnvironmentOf(pid);
  if (error || launch.words.empty() || launch.environment.empty()) return std::nullopt;
  return launch;
}

std::string MessageFor(const Launch& launch) {
  std::string text = launch.program + '\0';
  for (const std::string& word : launch.words) text += word + '\0';
  for (const auto& [name, value] : launch.environment)
    text += fmt::format("{}={}", name, value) + '\0';
  const probe::LaunchHeader header = {
      .word_count = static_cast<uint32_t>(launch.words.size()),
      .variable_count = static_cast<uint32_t>(launch.environment.size()),
      .text_size = static_cast<uint32_t>(text.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + text;
}

}  // namespace

Descriptor ListenForLaunches(std::span<const std::unique_ptr<RuntimeRun>> runtimes,
                             Launch& launch) {
  std::vector<std::string_view> telltales;
  for (const std::unique_ptr<RuntimeRun>& runtime : runtimes) {
    for (const std::string_view telltale : runtime->Telltales()) telltales.push_back(telltale);
  }
  if (telltales.empty()) return {};
  const std::string path = launch.folder + "/launches";
  // The user is told when it changes a program.
  launch.environment[probe::kLaunchVariable] =
      fmt::format("{}:{}", fmt::join(telltales, " "), path);
  return ListenAt(path);
}

void LaunchService::AddPollEntries(std::vector<pollfd>& entries) const {
  entries.push_back({listener_.get(), POLLIN});
}

void LaunchService::Serve(std::span<const pollfd> entries) {
  if (entries.front().revents == 0) return;
  const Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (connection.valid()) Answer(connection);
}

void LaunchService::Answer(const Descriptor& connection) {
  const OsId pid = PeerOf(connection);
  const std::optional<TaskStatus> status = StatusOf(pid, pid);
  const std::optional<Launch> original = LaunchOfProcess(pid);
  if (!status || !original) return;
  std::tuple key = {pid, status->start_since_boot_ns, original->program};
  if (changed_.contains(key)) return;

  Launch launch = *original;
  launch.folder = folder_;
  const Runtime& runtime = RecogniseProgram(launch.program);
  for (const std::unique_ptr<RuntimeRun>& run : runtimes_) run->Adopt(runtime, launch, pid);
  if (launch.words == original->words && launch.environment == original->environment) return;
  if (runtime.is_browser) launch.environment.erase(probe::kLaunchVariable);
  changed_.insert(std::move(key));
  memory_.NoteRelaunch(pid);

  const timeval patience = {.tv_sec = 1};
  setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
  const std::string message = MessageFor(launch);
  send(connection.get(), message.data(), message.size(), MSG_NOSIGNAL);
  if (!launch.additions.empty() && told_programs_.insert(original->program).second) {
    tell_(fmt::format("gave {} {}", BaseName(original->program), fmt::join(launch.additions, " ")));
  }
}

}  // namespace tracelode::record
