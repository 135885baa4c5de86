// tracelode-relay SOCKET PROGRAM WORD...
//
// Becomes the browser PROGRAM, with a process of its own between that and its DevTools pipe. The
// recorder listens at SOCKET. The relay outlasts it, so a driver never depends on the recorder.

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <functional>
#include <vector>

#include "relay/devtools_relay.h"

namespace tracelode::record {
namespace {

// As the browser numbers its pipe.
constexpr int kBrowserInput = 3;
constexpr int kBrowserOutput = 4;

struct Peer {
  int input = -1;
  int output = -1;
  std::string& unsent;
  void (DevToolsRelay::*take)(std::string_view);
};

// Returns false once the peer has gone.
bool Exchange(const Peer& peer, const pollfd& input, const pollfd& output, DevToolsRelay& relay) {
  if (output.revents != 0) {
    const ssize_t count = write(peer.output, peer.unsent.data(), peer.unsent.size());
    if (count >= 0 || errno != EAGAIN) peer.unsent.erase(0, count);  // All, after an error.
  }
  if (input.revents == 0) return true;
  static std::array<char, 256 << 10> buffer;
  const ssize_t count = read(peer.input, buffer.data(), buffer.size());
  if (count > 0) std::invoke(peer.take, relay, std::string_view(buffer.data(), count));
  return count > 0 || (count < 0 && errno == EAGAIN);
}

void RunRelay(int browser, int recorder, bool has_driver) {
  using Clock = std::chrono::steady_clock;
  // Test runners give a page's teardown about 30 s.
  constexpr std::chrono::seconds kLongestHold(20);
  enum : size_t { kBrowser, kDriver, kRecorder };
  DevToolsRelay relay;
  std::array<Peer, 3> peers = {
      Peer{browser, browser, relay.to_browser, &DevToolsRelay::FromBrowser},
      Peer{has_driver ? kBrowserInput : -1, has_driver ? kBrowserOutput : -1, relay.to_driver,
           &DevToolsRelay::FromDriver},
      Peer{recorder, recorder, relay.to_recorder, &DevToolsRelay::FromRecorder}};
  for (const Peer& peer : peers) fcntl(peer.output, F_SETFL, O_NONBLOCK);

  bool is_driver_gone = false;
  for (Clock::time_point held_since; peers[kBrowser].input >= 0 || !relay.to_driver.empty();) {
    std::array<pollfd, 6> entries = {};
    for (size_t i = 0; i < peers.size(); ++i) {
      entries[2 * i] = {peers[i].input, POLLIN};
      entries[2 * i + 1] = {peers[i].unsent.empty() ? -1 : peers[i].output, POLLOUT};
    }
    const bool was_holding = relay.is_holding();
    poll(entries.data(), entries.size(), was_holding ? 1000 : -1);
    if (!was_holding) held_since = Clock::now();
    for (size_t i = 0; i < peers.size(); ++i) {
      if (Exchange(peers[i], entries[2 * i], entries[2 * i + 1], relay)) continue;
      peers[i].input = -1;
      is_driver_gone |= i == kDriver;
      if (i == kRecorder) relay.OnRecorderGone();
    }
    if (!has_driver) relay.to_driver.clear();
    if (is_driver_gone || Clock::now() - held_since > kLongestHold) relay.Proceed();
    // The browser quits when its pipe closes, as it would without us.
    if (is_driver_gone && relay.to_browser.empty()) shutdown(browser, SHUT_WR);
  }
}

int ConnectTo(std::string_view path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool is_connected =
      connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
  return is_connected ? connection : -1;
}

// Returns the browser's end of its new pipe, or -1.
int StartRelay(const char* socket_path, bool has_driver) {
  const int recorder = ConnectTo(socket_path);
  std::array<int, 2> ends = {};
  if (recorder < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return -1;
  // It forks twice, so that the browser has no child that it does not know.
  const pid_t child = fork();
  if (child == 0) {
    const pid_t relay = fork();
    if (relay != 0) _exit(relay < 0 ? 1 : 0);
    // It goes when the browser does, and a signal to their group must not take it first.
    for (const int number : {SIGPIPE, SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
    for (const int unused : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, ends[1]}) close(unused);
    RunRelay(ends[0], recorder, has_driver);
    _exit(0);
  }
  int status = 0;
  if (child < 0 || (waitpid(child, &status, 0) == child && status != 0)) return -1;
  return fcntl(ends[1], F_DUPFD_CLOEXEC, kBrowserOutput + 1);
}

}  // namespace
}  // namespace tracelode::record

int main(int count, char** arguments) {
  using namespace tracelode::record;
  if (count < 4) return 2;
  std::string pipe_flag = "--remote-debugging-pipe";
  std::vector<char*> words(arguments + 3, arguments + count);
  const bool has_driver = std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return word.starts_with(pipe_flag);
  });
  const bool has_room = fcntl(kBrowserInput, F_GETFD) < 0 && fcntl(kBrowserOutput, F_GETFD) < 0;
  const int pipe = has_driver || has_room ? StartRelay(arguments[1], has_driver) : -1;
  if (pipe >= 0) {
    dup2(pipe, kBrowserInput);
    dup2(pipe, kBrowserOutput);
    if (!has_driver) words.insert(words.begin() + 1, pipe_flag.data());
  }
  words.push_back(nullptr);
  execv(arguments[2], words.data());
  return 127;
}
