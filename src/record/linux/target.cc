#include "record/linux/target.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <vector>

namespace tracelode::record {
namespace {

std::vector<char*> PointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

Target::Target(const Launch& launch, const std::optional<Account>& user, bool has_own_group)
    : name_(launch.words.front()) {
  std::vector<std::string> words = launch.words;
  std::vector<std::string> variables;
  variables.reserve(launch.environment.size());
  for (const auto& [name, value] : launch.environment)
    variables.push_back(fmt::format("{}={}", name, value));
  const std::vector<char*> arguments = PointersTo(words);
  const std::vector<char*> environment = PointersTo(variables);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    ThrowSystemError("make a socket");
  const Descriptor far_end(ends[0]);
  control_ = Descriptor(ends[1]);
  pid_ = fork();
  if (pid_ < 0) ThrowSystemError("start a process");
  if (pid_ > 0) return;

  control_.Close();
  char go = 0;
  if (read(far_end.get(), &go, 1) != 1) _exit(1);
  if (has_own_group) setpgid(0, 0);
  if (!user || user->Become())
    execvpe(launch.program.c_str(), arguments.data(), environment.data());
  const int cause = errno;
  send(far_end.get(), &cause, sizeof(cause), MSG_NOSIGNAL);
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
  if (!status_ && waitpid(pid_, &status, WNOHANG) != 0) {
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return status_.has_value();
}

}  // namespace tracelode::record
