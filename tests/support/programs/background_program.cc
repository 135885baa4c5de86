#include "support/programs/background_program.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <thread>

namespace tracelode::test {
namespace {

constexpr uid_t kNobody = 65534;

// The program is opened first, as nobody may be unable to reach it.
[[noreturn]] void Execute(std::vector<char*>& arguments, std::vector<char*>& environment,
                          bool as_nobody) {
  const int program = *arguments[0] == '/' ? open(arguments[0], O_RDONLY | O_CLOEXEC) : -1;
  if (as_nobody && (setgroups(0, nullptr) != 0 || setgid(kNobody) != 0 || setuid(kNobody) != 0))
    _exit(126);
  fexecve(program, arguments.data(), environment.data());
  execvpe(arguments[0], arguments.data(), environment.data());
  _exit(127);
}

std::vector<char*> NullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

BackgroundProgram::BackgroundProgram(const std::vector<std::string>& command,
                                     const std::string& folder, const std::string& log,
                                     RunAs user) {
  namespace fs = std::filesystem;
  for (const std::string& path : {folder, folder + "/tmp", folder + "/home"}) {
    fs::create_directories(path);
    fs::permissions(path, fs::perms::all);
  }
  std::vector<std::string> words = command;
  std::vector<std::string> variables = {"TMPDIR=" + folder + "/tmp", "HOME=" + folder + "/home"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const auto is = [&](const char* name) { return variable.starts_with(name); };
    if (!is("TMPDIR=") && !is("HOME=") && !is("XDG_") && !is("SUDO_") && !is("NODE_"))
      variables.emplace_back(variable);
  }
  std::vector<char*> arguments = NullTerminated(words);
  std::vector<char*> environment = NullTerminated(variables);
  const bool as_nobody = user == RunAs::kOrdinaryUser && geteuid() == 0;
  if (as_nobody && chown((folder + "/home").c_str(), kNobody, kNobody) != 0)
    throw std::runtime_error("chown failed");

  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("fork failed");
  setpgid(pid_, 0);
  if (pid_ > 0) return;
  const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  static_cast<void>(std::signal(SIGINT, SIG_DFL));
  if (chdir(folder.c_str()) != 0) _exit(126);
  Execute(arguments, environment, as_nobody);
}

BackgroundProgram::~BackgroundProgram() {
  // A recorder then ends the browser that it started in another group.
  if (!is_reaped_ && kill(pid_, SIGTERM) == 0) Eventually([&] { return HasEnded(); }, 15);
  kill(-pid_, SIGKILL);
  if (!is_reaped_) waitpid(pid_, nullptr, 0);
}

bool BackgroundProgram::HasEnded() const {
  siginfo_t info = {};
  return is_reaped_ || waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

int BackgroundProgram::Wait() {
  if (!Eventually([&] { return HasEnded(); })) throw std::runtime_error("a program did not end");
  clockid_t clock = 0;
  timespec used = {};
  if (clock_getcpuclockid(pid_, &clock) == 0) clock_gettime(clock, &used);
  own_cpu_seconds_ = static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
  int status = 0;
  waitpid(pid_, &status, 0);
  is_reaped_ = true;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool Eventually(const std::function<bool()>& is_true, int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (!is_true()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace tracelode::test
