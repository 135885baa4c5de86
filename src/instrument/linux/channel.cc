#include "instrument/linux/channel.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>

namespace tracelode::instrument {

constinit Channel channel = {};

namespace {

using probe::SystemCall;

// A child inherits these.
struct Holdings {
  int descriptor = -1;
  ino_t inode = 0;
  probe::RingHeader* header = nullptr;
  int64_t code_page = -1;
  uint64_t session_count = 0;
};
constinit Holdings kept;

ino_t InodeOf(int descriptor) {
  struct stat status = {};
  SystemCall(SYS_fstat, descriptor, &status);
  return status.st_ino;
}

uint64_t TakeNumber(ByteReader& text) {
  uint64_t number = 0;
  for (char digit = text.Read<char>(); text.ok() && digit != ' '; digit = text.Read<char>()) {
    if (digit < '0' || digit > '9') text.Fail();
    number = number * 10 + (digit - '0');
  }
  return number;
}

// Anyone can take the name of a socket that has gone.
bool Offer(const Request& request, int descriptor) {
  const probe::Connection connection(request.socket.data());
  const ucred recorder = connection.Peer();
  if (!connection.is_open() || (recorder.uid != 0 && recorder.uid != geteuid())) return false;
  channel.ring.set_recorder_pid(recorder.pid);
  return connection.Send(descriptor);
}

}  // namespace

Request ParseRequest(const probe::RequestText& text) {
  ByteReader reader(AsBytes({text.data(), strnlen(text.data(), text.size())}));
  Request request;
  request.wishes.enabled = static_cast<unsigned>(TakeNumber(reader));
  request.wishes.heap_interval = TakeNumber(reader);
  request.recorder_pid = static_cast<int>(TakeNumber(reader));
  const Bytes socket = reader.Take(AsText(reader.rest()).find(' '));
  reader.Skip(1);
  if (!reader.ok() || socket.size() >= request.socket.size()) return {};
  std::copy(socket.begin(), socket.end(), request.socket.begin());
  for (const char next : AsText(reader.rest())) {
    request.wishes.url_filters.Append(next == '\n' ? '\0' : next);
  }
  return request;
}

Opening OpenChannel(const Request* request) {
  const bool is_wiped = SystemCall(SYS_madvise, &channel, sizeof(channel), MADV_WIPEONFORK) == 0;
  const int descriptor =
      is_wiped ? channel.ring.Create(probe::kChannelName, probe::kChannelSlots, probe::kChannelSize)
               : -1;
  if (descriptor < 0) {
    if (request != nullptr && kept.header != nullptr) ++kept.header->unconnected_children;
    return Opening::kFailed;
  }
  probe::RingHeader* header = channel.ring.header();
  header->is_forked = kept.header != nullptr;
  // That is all that a child has of its parent's ring.
  if (kept.header != nullptr) SystemCall(SYS_munmap, kept.header, probe::kPageSize);
  CloseChannel();
  const bool is_taken = request != nullptr && Offer(*request, descriptor);

  // After the offer, so that a recorder which sees this mapping has been sent the channel.
  kept.code_page = SystemCall(SYS_mmap, nullptr, probe::kPageSize, PROT_READ | PROT_EXEC,
                              MAP_PRIVATE, descriptor, off_t{0});
  kept.descriptor = descriptor;
  kept.inode = InodeOf(descriptor);
  kept.header = header;
  channel.doorbell = reinterpret_cast<probe::Doorbell*>(reinterpret_cast<uint8_t*>(header) +
                                                        probe::kDoorbellOffset);
  return is_taken ? Opening::kTaken : Opening::kWaiting;
}

void CloseChannel() {
  channel.session = 0;
  channel.doorbell = nullptr;
  CloseDescriptor();
  if (kept.code_page >= 0) SystemCall(SYS_munmap, kept.code_page, probe::kPageSize);
  kept.code_page = -1;
  kept.header = nullptr;
}

void CloseDescriptor() {
  // The program may have closed it, and have another file under its number.
  if (kept.descriptor >= 0 && InodeOf(kept.descriptor) == kept.inode) {
    SystemCall(SYS_close, kept.descriptor);
  }
  kept.descriptor = -1;
}

void BeginSession(const Request& request) {
  // This gives all stacks new keys, so that the new recorder is sent their frames.
  probe::ForgetLoadedCode();
  channel.heap_interval = request.wishes.heap_interval;
  channel.session = ++kept.session_count;
}

}  // namespace tracelode::instrument
