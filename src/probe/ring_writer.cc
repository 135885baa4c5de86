#include "probe/ring_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "probe/system.h"

namespace tracelode::probe {
namespace {

// Past its limit on file sizes, the program would be ended by a signal.
bool MayMakeFileOf(size_t size) {
  rlimit limit = {};
  return SystemCall(SYS_getrlimit, RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size;
}

}  // namespace

Connection::Connection(const char* name)
    : socket_(static_cast<int>(
          SystemCall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0))) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  std::memcpy(address.sun_path, name, strnlen(name, sizeof(address.sun_path) - 1));
  if (name[0] == '@') address.sun_path[0] = 0;
  is_open_ = SystemCall(SYS_connect, socket_, &address, sizeof(address)) == 0;
}

Connection::~Connection() {
  if (socket_ >= 0) SystemCall(SYS_close, socket_);
}

ucred Connection::Peer() const {
  ucred peer = {};
  socklen_t length = sizeof(peer);
  SystemCall(SYS_getsockopt, socket_, SOL_SOCKET, SO_PEERCRED, &peer, &length);
  return peer;
}

bool Connection::Send(int descriptor) const {
  char nothing = 0;
  iovec content = {&nothing, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(descriptor))> control{};
  msghdr message = {.msg_iov = &content,
                    .msg_iovlen = 1,
                    .msg_control = control.data(),
                    .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof(descriptor));
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof(descriptor));
  return SystemCall(SYS_sendmsg, socket_, &message, MSG_NOSIGNAL) == 1;
}

int RingWriter::Create(const char* name, size_t slot_count, size_t file_size) {
  if (!MayMakeFileOf(file_size)) return -1;
  const auto file =
      static_cast<int>(SystemCall(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (file < 0) return -1;
  const bool is_sized =
      SystemCall(SYS_ftruncate, file, file_size) == 0 &&
      SystemCall(SYS_fcntl, file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
  const int64_t start = is_sized ? SystemCall(SYS_mmap, nullptr, file_size, PROT_READ | PROT_WRITE,
                                              MAP_SHARED, file, off_t{0})
                                 : -1;
  if (start < 0) {
    SystemCall(SYS_close, file);
    return -1;
  }
  // A child keeps the first page, to say so if it cannot make a ring of its own.
  SystemCall(SYS_madvise, start + kPageSize, file_size - kPageSize, MADV_DONTFORK);

  header_ = reinterpret_cast<RingHeader*>(start);
  header_->magic = kRingMagic;
  header_->start_time = MonotonicTime();
  slots_ = reinterpret_cast<Slot*>(header_ + 1);
  mask_ = slot_count - 1;
  room_until_ = gave_up_at_ = 0;
  return file;
}

bool RingWriter::Connect(const char* socket_path, const RingOptions& options) {
  const Connection connection(socket_path);
  const size_t slot_count = SlotCountFor(options.interval);
  const int file =
      connection.is_open() ? Create("tracelode-probe", slot_count, RingSizeOf(slot_count)) : -1;
  if (file < 0) return false;
  header_->allocator = options.allocator;
  header_->is_forked = options.is_forked;
  header_->parent_pid = static_cast<uint32_t>(SystemCall(SYS_getppid));
  recorder_pid_ = options.expects_sandbox ? 0 : connection.Peer().pid;
  const bool is_sent = connection.Send(file);
  SystemCall(SYS_close, file);
  return is_sent;
}

bool RingWriter::IsRecorderGone() const {
  const int pid = recorder_pid_;
  return pid > 0 && SystemCall(SYS_kill, pid, 0) == -ESRCH;
}

// The program waits for a recorder that is behind, but not for one that has gone or is stuck. The
// patience is counted in naps, so that it does not run out while both are suspended. They get
// longer, or the switches of many threads would keep the recorder from catching up.
[[gnu::noinline]] bool RingWriter::AwaitRoom(uint64_t end) {
  constexpr long kShortestNap = 500'000;
  constexpr long kLongestNap = 20'000'000;
  constexpr int kMostNaps = 250;
  timespec nap = {.tv_nsec = kShortestNap};
  for (int naps = 0; !is_closed();
       ++naps, nap.tv_nsec = std::min(nap.tv_nsec * 3 / 2, kLongestNap)) {
    const uint64_t room_until = header_->consumed.load(std::memory_order_acquire) + mask_ + 1;
    if (room_until_.exchange(room_until, std::memory_order_acq_rel) != room_until) naps = 0;
    if (end <= room_until) return true;
    if (naps == kMostNaps || gave_up_at_ == room_until) {
      gave_up_at_ = room_until;
      ++header_->dropped;
      break;
    }
    if (IsRecorderGone()) header_->is_closed = 1;
    SystemCall(SYS_nanosleep, &nap, nullptr);
  }
  return false;
}

}  // namespace tracelode::probe
