#include "probe/calls/kill_notice.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "probe/calls/launch_protocol.h"
#include "probe/calls/recorder_socket.h"
#include "probe/system.h"

namespace tracelode::probe {
namespace {

constinit sockaddr_un kill_address = {.sun_family = AF_UNIX};
constinit std::atomic<bool> gives_kill_notices = false;

// A signal handler may call kill(), so the variable is read beforehand.
[[gnu::constructor]] void FindKillSocket() {
  const char* variable = std::getenv(kKillVariable);
  const std::string_view path = variable == nullptr ? "" : variable;
  if (path.empty() || path.size() >= sizeof(kill_address.sun_path)) return;
  std::copy(path.begin(), path.end(), kill_address.sun_path);
  gives_kill_notices = true;
}

}  // namespace

void GiveKillNotice(int32_t pid) {
  if (!gives_kill_notices) return;
  // Test runners give a teardown about 30 s.
  TalkToRecorder(kill_address, /*patience=*/{.tv_sec = 20}, [&](int64_t connection) {
    SystemCall(SYS_sendto, connection, &pid, sizeof(pid), MSG_NOSIGNAL, nullptr, 0);
    SystemCall(SYS_recvfrom, connection, &pid, sizeof(pid), 0, nullptr, nullptr);
  });
}

void StopKillNotices() {
  gives_kill_notices = false;
}

}  // namespace tracelode::probe
