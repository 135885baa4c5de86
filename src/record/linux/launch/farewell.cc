#include "record/linux/launch/farewell.h"

#include <sys/wait.h>

#include <csignal>
#include <tuple>

#include "record/linux/os/sockets.h"

namespace tracelode::record {

Farewell::Farewell(int socket, std::string_view bytes) {
  Descriptor far_end;
  std::tie(lifeline_, far_end) = MakeSocketPair();
  pid_ = fork();
  if (pid_ < 0) ThrowSystemError("start a process");
  if (pid_ > 0) return;

  // A signal for the recorder's group, or for its name, must not end this process first.
  setsid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  dup2(far_end.get(), STDIN_FILENO);
  dup2(socket, STDOUT_FILENO);
  closefrom(STDERR_FILENO);
  char unused = 0;
  if (read(STDIN_FILENO, &unused, 1) <= 0)
    send(STDOUT_FILENO, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  _exit(0);
}

Farewell::~Farewell() {
  // A command that was forked and never started still has a copy.
  shutdown(lifeline_.get(), SHUT_RDWR);
  waitpid(pid_, nullptr, 0);
}

}  // namespace tracelode::record
