#include "record/linux/launch/target.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <tuple>
#include <vector>

#include "record/linux/os/sockets.h"
#include "record/linux/os/system_error.h"

namespace tracelode::record {
namespace {

std::vector<char*> PointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

// Makes the descriptors 3, 4 and so on. Returns what `kept` has become.
int Renumber(std::vector<int> descriptors, int kept) {
  constexpr int kFirst = 3;
  const int beyond = kFirst + static_cast<int>(descriptors.size());
  kept = fcntl(kept, F_DUPFD_CLOEXEC, beyond);
  for (int& descriptor : descriptors) descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, beyond);
  for (size_t i = 0; i < descriptors.size(); ++i)
    dup2(descriptors[i], kFirst + static_cast<int>(i));
  return kept;
}

}  // namespace

Target::Target(const Launch& launch, const std::optional<Account>& user, bool has_own_session)
    : name_(launch.words.front()) {
  std::vector<std::string> words = launch.words;
  std::vector<std::string> variables;
  variables.reserve(launch.environment.size());
  for (const auto& [name, value] : launch.environment)
    variables.push_back(fmt::format("{}={}", name, value));
  const std::vector<char*> arguments = PointersTo(words);
  const std::vector<char*> environment = PointersTo(variables);

  Descriptor far_end;
  std::tie(control_, far_end) = MakeSocketPair();
  pid_ = fork();
  if (pid_ < 0) ThrowSystemError("start a process");
  if (pid_ > 0) return;

  control_.Close();
  char go = 0;
  if (read(far_end.get(), &go, 1) != 1) _exit(1);
  // In a mere group of its own, it would be stopped for using the terminal.
  if (has_own_session) setsid();
  if (launch.output >= 0) {
    dup2(launch.output, STDOUT_FILENO);
    dup2(launch.output, STDERR_FILENO);
  }
  const int report = Renumber(launch.descriptors, far_end.get());
  if (!user || user->Become()) {
    // A change of user would clear this.
    if (launch.ends_with_recorder) prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvpe(launch.program.c_str(), arguments.data(), environment.data());
  }
  const int cause = errno;
  send(report, &cause, sizeof(cause), MSG_NOSIGNAL);
  _exit(1);
}

Target::~Target() {
  if (!control_.valid()) return;
  control_.Close();
  waitpid(pid_, nullptr, 0);
}

void Target::Start() {
  int cause = 0;
  if (send(control_.get(), "", 1, MSG_NOSIGNAL) != 1) ThrowSystemError("run " + name_);
  // A successful exec closes the other end.
  if (read(control_.get(), &cause, sizeof(cause)) > 0) ThrowSystemError("run " + name_, cause);
  control_.Close();
}

bool Target::HasEnded() {
  int status = 0;
  rusage usage = {};
  if (!end_.is_known() && wait4(pid_, &status, WNOHANG, &usage) != 0) {
    const bool was_killed = WIFSIGNALED(status);
    end_ = {was_killed ? CommandEnd::Kind::kSignalled : CommandEnd::Kind::kExited,
            static_cast<uint32_t>(was_killed ? WTERMSIG(status) : WEXITSTATUS(status))};
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      cpu_time_ += time.tv_sec * kSecond + time.tv_usec * 1000;
    faults_ = usage.ru_minflt + usage.ru_majflt;
  }
  return end_.is_known();
}

int Target::status() const {
  return static_cast<int>(end_.code) + (end_.kind == CommandEnd::Kind::kSignalled ? 128 : 0);
}

}  // namespace tracelode::record
