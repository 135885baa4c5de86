// The call probe's side of launch_protocol.h. If anything fails, the program runs on unchanged.

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <string_view>

#include "probe/calls/launch_protocol.h"
#include "probe/calls/recorder_socket.h"
#include "probe/system.h"

namespace tracelode::probe {
namespace {

// A browser's children may be inside a sandbox, which ends them for making a socket.
bool IsBrowsersChild(int count, char** words) {
  return std::any_of(words, words + count, [](std::string_view word) {
    return word.starts_with("--type=") || word == "-contentproc";
  });
}

bool HasTelltale(std::string_view telltales) {
  std::array<char, PATH_MAX + NAME_MAX + 1> path;
  const int64_t length = SystemCall(SYS_readlink, "/proc/self/exe", path.data(), PATH_MAX);
  const std::string_view program(path.data(), std::max<int64_t>(length, 0));
  const size_t slash = program.rfind('/');
  if (slash == program.npos) return false;
  std::array<char, NAME_MAX + 1> name = {};
  std::copy_n(path.data() + slash + 1, std::min<size_t>(length - slash - 1, NAME_MAX), name.data());
  while (!telltales.empty()) {
    const std::string_view telltale(telltales.data(),
                                    std::min(telltales.find(' '), telltales.size()));
    telltales.remove_prefix(std::min(telltale.size() + 1, telltales.size()));
    if (!telltale.empty() && std::string_view(name.data()).starts_with(telltale)) return true;
    if (!telltale.starts_with('/') || telltale.size() > NAME_MAX) continue;
    *std::copy(telltale.begin(), telltale.end(), path.data() + slash) = 0;
    if (SystemCall(SYS_access, path.data(), F_OK) == 0) return true;
  }
  return false;
}

bool ReceiveAll(int64_t connection, void* buffer, size_t size) {
  return SystemCall(SYS_recvfrom, connection, buffer, size, MSG_WAITALL, nullptr, nullptr) ==
         static_cast<int64_t>(size);
}

void RunAsTold(int64_t connection) {
  LaunchHeader header;
  if (!ReceiveAll(connection, &header, sizeof(header))) return;
  // The program, and two lists that each end in a null.
  const size_t slots = size_t{1} + header.word_count + 1 + header.variable_count + 1;
  const size_t size = slots * sizeof(char*) + header.text_size + 1;
  const int64_t memory =
      SystemCall(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory < 0) return;
  auto* const texts = reinterpret_cast<char**>(memory);
  char* text = reinterpret_cast<char*>(texts + slots);
  const char* const end = text + header.text_size;
  if (ReceiveAll(connection, text, header.text_size)) {
    for (size_t slot = 0; slot + 1 < slots && text < end; ++slot) {
      if (slot == 1 + header.word_count) continue;
      texts[slot] = text;
      text += std::string_view(text).size() + 1;
    }
    SystemCall(SYS_execve, texts[0], texts + 1, texts + 2 + header.word_count);
  }
  SystemCall(SYS_munmap, memory, size);
}

// glibc gives constructors the arguments of main().
[[gnu::constructor]] void AskForLaunch(int count, char** words) {
  const char* variable = std::getenv(kLaunchVariable);
  const std::string_view settings = variable == nullptr ? "" : variable;
  const size_t colon = settings.find(':');
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (colon == settings.npos || settings.size() - colon > sizeof(address.sun_path) ||
      IsBrowsersChild(count, words) || !HasTelltale({settings.data(), colon}))
    return;
  std::copy(settings.begin() + colon + 1, settings.end(), address.sun_path);

  TalkToRecorder(address, /*patience=*/{.tv_sec = 5}, RunAsTold);
}

}  // namespace
}  // namespace tracelode::probe
