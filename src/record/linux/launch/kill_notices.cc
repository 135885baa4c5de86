#include "record/linux/launch/kill_notices.h"

#include "probe/calls/launch_protocol.h"
#include "record/linux/os/sockets.h"

namespace tracelode::record {

KillNotices::KillNotices(Launch& launch) {
  const std::string path = launch.folder + "/kills";
  listener_ = ListenAt(path);
  launch.environment[probe::kKillVariable] = path;
}

void KillNotices::AddPollEntries(std::vector<pollfd>& entries) const {
  entries.push_back({listener_.get(), POLLIN, 0});
  for (const Notice& notice : notices_) {
    if (notice.pid == kUnknownOsId) entries.push_back({notice.sender.get(), POLLIN, 0});
  }
}

void KillNotices::Serve(const std::function<void(OsId)>& on_notice,
                        const std::function<bool(OsId)>& is_needed) {
  Descriptor sender(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (sender.valid()) notices_.push_back({.sender = std::move(sender)});
  notices_.remove_if([&](Notice& notice) {
    if (notice.pid == kUnknownOsId) {
      int32_t pid = 0;
      const ssize_t count = recv(notice.sender.get(), &pid, sizeof(pid), 0);
      if (count < 0 && errno == EAGAIN) return false;
      if (count != sizeof(pid) || pid <= 0) return true;
      notice.pid = pid;
      on_notice(notice.pid);
    }
    return !is_needed(notice.pid);
  });
}

}  // namespace tracelode::record
