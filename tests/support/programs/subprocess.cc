#include "support/programs/subprocess.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <system_error>

namespace tracelode::test {
namespace {

double Seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

void Check(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

}  // namespace

Finished RunProgram(const std::vector<std::string>& command, uint64_t address_space_limit) {
  std::vector<std::string> words = command;
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  std::array<int, 2> ends{};
  Check(pipe(ends.data()) == 0, "pipe");

  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  Check(child >= 0, "fork");
  if (child == 0) {
    const rlimit limit = {address_space_limit, address_space_limit};
    if (address_space_limit != 0) setrlimit(RLIMIT_AS, &limit);
    dup2(ends[1], STDOUT_FILENO);
    close(ends[0]);
    close(ends[1]);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  close(ends[1]);

  Finished finished;
  std::array<char, 65536> chunk{};
  for (ssize_t count = 0; (count = read(ends[0], chunk.data(), chunk.size())) > 0;) {
    finished.out.append(chunk.data(), count);
  }
  close(ends[0]);
  int status = 0;
  rusage usage{};
  Check(wait4(child, &status, 0, &usage) == child, "wait4");

  finished.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  finished.wall_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  finished.cpu_seconds = Seconds(usage.ru_utime) + Seconds(usage.ru_stime);
  finished.peak_resident_bytes = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
  return finished;
}

std::string RunShell(const std::string& folder, const std::string& command) {
  const Finished finished = RunProgram({"bash", "-c", "cd \"$0\" || exit; " + command, folder});
  if (finished.status != 0) throw std::runtime_error("failed: " + command);
  return finished.out;
}

}  // namespace tracelode::test
