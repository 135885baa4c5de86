#include "record/linux/probe/ring_inbox.h"

#include <cstring>

namespace tracelode::record {
namespace {

// Nothing if it has not come yet. It is invalid if it never will.
std::optional<Descriptor> ReceiveDescriptor(const Descriptor& connection) {
  char nothing = 0;
  iovec content = {&nothing, 1};
  // Without room for padding, so that a second descriptor is dropped by the kernel.
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  msghdr message = {.msg_iov = &content,
                    .msg_iovlen = 1,
                    .msg_control = control.data(),
                    .msg_controllen = control.size()};
  if (recvmsg(connection.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0) {
    return errno == EAGAIN ? std::nullopt : std::optional(Descriptor());
  }
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  int descriptor = -1;
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == control.size()) {
    std::memcpy(&descriptor, CMSG_DATA(header), sizeof(descriptor));
  }
  return Descriptor(descriptor);
}

}  // namespace

std::vector<RingInbox::Delivery> RingInbox::TakeDeliveries() {
  // Anyone can connect to an abstract socket, and must not use up our descriptors.
  constexpr size_t kMostSilent = 256;
  for (int count = 0; count < SOMAXCONN && is_open(); ++count) {
    Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    ucred peer = {};
    socklen_t length = sizeof(peer);
    if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) break;
    connections_.push_back({peer.pid, std::move(connection)});
  }
  std::vector<Delivery> deliveries;
  connections_.remove_if([&](const Delivery& connection) {
    std::optional<Descriptor> file = ReceiveDescriptor(connection.file);
    const bool is_over = file.has_value();
    if (is_over && file->valid()) deliveries.push_back({connection.pid, std::move(*file)});
    return is_over;
  });
  while (connections_.size() > kMostSilent) connections_.pop_front();
  return deliveries;
}

}  // namespace tracelode::record
