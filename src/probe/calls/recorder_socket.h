#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "probe/system.h"

namespace tracelode::probe {

// Calls `talk` with a connection to `address`, if one can be made. A read gives up after
// `patience`, since the recorder may have been stopped.
template <typename Talk>
void TalkToRecorder(const sockaddr_un& address, timeval patience, const Talk& talk) {
  const int64_t connection = SystemCall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connection < 0) return;
  SystemCall(SYS_setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  if (SystemCall(SYS_connect, connection, &address, sizeof(address)) == 0) talk(connection);
  SystemCall(SYS_close, connection);
}

}  // namespace tracelode::probe
