#include "probe/ring_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "probe/system.h"

namespace tracelode::probe {
namespace {

class OwnDescriptor {
 public:
  explicit OwnDescriptor(int64_t number) : number_(static_cast<int>(number)) {}
  OwnDescriptor(const OwnDescriptor&) = delete;
  OwnDescriptor& operator=(const OwnDescriptor&) = delete;
  ~OwnDescriptor() {
    if (number_ >= 0) SystemCall(SYS_close, number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

bool ConnectTo(const OwnDescriptor& connection, const char* path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
  return SystemCall(SYS_connect, connection.get(), &address, sizeof(address)) == 0;
}

bool SendDescriptor(const OwnDescriptor& connection, int descriptor) {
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
  return SystemCall(SYS_sendmsg, connection.get(), &message, MSG_NOSIGNAL) == 1;
}

// Past its limit on file sizes, the program would be ended by a signal.
bool MayMakeFileOf(size_t size) {
  rlimit limit = {};
  return SystemCall(SYS_getrlimit, RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size;
}

}  // namespace

bool RingWriter::Connect(const char* socket_path, const RingOptions& options) {
  const size_t size = RingSizeFor(options.interval);
  const OwnDescriptor connection(
      SystemCall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!MayMakeFileOf(size) || !ConnectTo(connection, socket_path)) return false;

  const OwnDescriptor file(
      SystemCall(SYS_memfd_create, "tracelode-probe", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (SystemCall(SYS_ftruncate, file.get(), size) != 0 ||
      SystemCall(SYS_fcntl, file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) !=
          0) {
    return false;
  }
  const int64_t start =
      SystemCall(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), off_t{0});
  if (start < 0) return false;
  // A child keeps the first page, to say so if it cannot make a ring of its own.
  SystemCall(SYS_madvise, start + kPageSize, size - kPageSize, MADV_DONTFORK);

  header_ = reinterpret_cast<RingHeader*>(start);
  header_->magic = kRingMagic;
  header_->start_time = MonotonicTime();
  header_->has_own_malloc = options.has_own_malloc;
  header_->is_forked = options.is_forked;
  slots_ = reinterpret_cast<Slot*>(header_ + 1);
  mask_ = SlotCountFor(options.interval) - 1;

  ucred recorder = {};
  socklen_t length = sizeof(recorder);
  SystemCall(SYS_getsockopt, connection.get(), SOL_SOCKET, SO_PEERCRED, &recorder, &length);
  recorder_pid_ = options.expects_sandbox ? 0 : recorder.pid;
  return SendDescriptor(connection, file.get());
}

// The program waits for a recorder that is behind, but not for one that has gone or is stuck. The
// patience is counted in naps, so that it does not run out while both are suspended.
bool RingWriter::AwaitRoom(uint64_t end) {
  constexpr timespec kNap = {.tv_nsec = 500'000};
  constexpr int kMostNaps = 10'000;
  for (int naps = 0; !is_closed(); ++naps) {
    const uint64_t room_until = header_->consumed.load(std::memory_order_acquire) + mask_ + 1;
    if (room_until_.exchange(room_until, std::memory_order_acq_rel) != room_until) naps = 0;
    if (end <= room_until) return true;
    if (naps == kMostNaps || gave_up_at_ == room_until) {
      gave_up_at_ = room_until;
      ++header_->dropped;
      break;
    }
    // The pid is 0 if the recorder is outside this process's namespace, or may not be asked for.
    if (recorder_pid_ > 0 && SystemCall(SYS_kill, recorder_pid_, 0) == -ESRCH)
      header_->is_closed = 1;
    SystemCall(SYS_nanosleep, &kNap, nullptr);
  }
  return false;
}

}  // namespace tracelode::probe
