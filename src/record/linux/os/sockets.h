#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <string>
#include <utility>

#include "record/linux/os/descriptor.h"
#include "record/linux/os/system_error.h"

namespace tracelode::record {

inline std::pair<Descriptor, Descriptor> MakeSocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    ThrowSystemError("make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// A path that starts with @ is an abstract name.
inline Descriptor ListenAt(const std::string& path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (path.starts_with('@')) address.sun_path[0] = 0;
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    ThrowSystemError("listen on " + path);
  }
  return listener;
}

// The process that made the other end of a connection, or 0.
inline pid_t PeerOf(const Descriptor& connection) {
  ucred peer = {};
  socklen_t size = sizeof(peer);
  getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

}  // namespace tracelode::record
