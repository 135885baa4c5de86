#include "workload_run.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <stdexcept>

#include "support/programs/background_program.h"
#include "support/record/browsers.h"

namespace tracelode::bench {
namespace {

// The CPU time of the processes that this thread starts from now on, however they end. Those in a
// browser's sandbox are missing from getrusage().
class TreeClock {
 public:
  TreeClock() {
    perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof(attributes), .config = PERF_COUNT_SW_TASK_CLOCK};
    attributes.disabled = attributes.enable_on_exec = attributes.inherit =
        attributes.exclude_kernel = true;
    event_ = static_cast<int>(
        syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  }
  TreeClock(const TreeClock&) = delete;
  TreeClock& operator=(const TreeClock&) = delete;
  ~TreeClock() { close(event_); }

  double Seconds() const {
    uint64_t nanoseconds = 0;
    if (read(event_, &nanoseconds, sizeof(nanoseconds)) <= 0)
      throw std::runtime_error("cannot count CPU time");
    return static_cast<double>(nanoseconds) / 1e9;
  }

 private:
  int event_ = -1;
};

std::vector<std::string> CommandOf(const Workload& workload, const std::string& url,
                                   bool is_for_peer, const std::string& folder) {
  const std::vector<std::string> v8_flags = {"--perf-prof", "--perf-basic-prof",
                                             "--interpreted-frames-native-stack"};
  if (workload.runtime == Workload::Runtime::kFirefox)
    return test::FirefoxCommand(url, folder + "/profile");
  if (workload.runtime == Workload::Runtime::kNode) {
    std::filesystem::create_directories(folder);
    std::filesystem::copy(TRACELODE_SOURCE_DIR "/examples/phases.js", folder);
    std::vector<std::string> command = {"node", "phases.js", "150"};
    if (is_for_peer) command.insert(command.begin() + 1, v8_flags.begin(), v8_flags.end());
    return command;
  }
  std::vector<std::string> command = test::ChromiumCommand(url);
  if (is_for_peer) {
    command.insert(command.begin() + 1,
                   {"--no-sandbox", "--no-first-run", "--user-data-dir=" + folder + "/profile",
                    "--js-flags=" + v8_flags[0] + " " + v8_flags[1] + " " + v8_flags[2]});
  }
  return command;
}

}  // namespace

WorkloadRun RunWorkload(const Workload& workload, const std::vector<std::string>& recorder,
                        bool is_for_peer, const std::string& folder) {
  const bool is_speedometer = !workload.speedometer.empty();
  const test::PageServer server(
      is_speedometer ? workload.speedometer : TRACELODE_SOURCE_DIR "/bench/pages",
      is_speedometer ? "setInterval(() => location.hash === '#summary' && fetch('/done'), 200);"
                     : "");
  std::vector<std::string> command = recorder;
  const std::string url =
      server.UrlOf(is_speedometer ? "index.html?startAutomatically&iterationCount=1"
                                  : "index.html?depth=" + std::to_string(workload.depth));
  for (std::string& word : CommandOf(workload, url, is_for_peer, folder))
    command.push_back(std::move(word));

  const TreeClock clock;
  test::BackgroundProgram program(command, folder, folder + "/log", test::RunAs::kOrdinaryUser);
  test::Eventually([&] { return server.is_done() || program.HasEnded(); }, 600);
  kill(program.pid(), SIGINT);
  const int status = program.Wait();
  if (workload.runtime == Workload::Runtime::kNode ? status != 0 : !server.is_done()) {
    throw std::runtime_error("the workload did not finish; see " + folder + "/log");
  }
  return {program.own_cpu_seconds(), clock.Seconds() - program.own_cpu_seconds()};
}

}  // namespace tracelode::bench
