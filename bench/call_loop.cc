// Loops of the C library's calls, for the cost of the call probe. The first argument chooses one.
// It prints the nanoseconds that a round takes.

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

std::array<int, 2> there;
std::array<int, 2> back;

// The median of some batches, since the recorder may take the CPU for one.
template <typename Round>
void PrintTimeOf(int rounds, const Round& round) {
  std::array<double, 15> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int count = 0; count < rounds; ++count) {
      if (!round()) std::abort();
    }
    time =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  std::printf("%f\n", times[times.size() / 2] / rounds);
}

void* Echo(void* /*unused*/) {
  for (char byte = 0; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;) {
  }
  return nullptr;
}

bool RunTrue() {
  std::array<char, 10> path = {"/bin/true"};
  const std::array<char*, 2> arguments = {path.data()};
  pid_t child = 0;
  return posix_spawn(&child, path.data(), nullptr, nullptr, arguments.data(), environ) == 0 &&
         wait(nullptr) == child;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view choice = argc > 1 ? argv[1] : "";
  char byte = 0;
  if (choice == "read") {
    const int file = open("/dev/zero", O_RDONLY);
    PrintTimeOf(200'000, [&] { return read(file, &byte, 1) == 1; });
  } else if (choice == "fputs") {
    std::FILE* file = std::fopen("/dev/null", "w");
    PrintTimeOf(1'000'000, [&] { return std::fputs(argv[1], file) >= 0; });
  } else if (choice == "lock") {
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    PrintTimeOf(2'000'000,
                [&] { return pthread_mutex_lock(&lock) == 0 && pthread_mutex_unlock(&lock) == 0; });
  } else if (choice == "ping-pong") {
    pthread_t thread{};
    if (pipe(there.data()) != 0 || pipe(back.data()) != 0) return 1;
    pthread_create(&thread, nullptr, Echo, nullptr);
    PrintTimeOf(3000,
                [&] { return write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1; });
  } else if (choice == "exec") {
    PrintTimeOf(60, RunTrue);
  } else {
    return 2;
  }
}
