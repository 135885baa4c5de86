// Prints the nanoseconds that an empty call takes, and then a marker: the median over bursts that
// fit the ring, and the mean of a run without pauses.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <tracelode/tracelode.hpp>
#include <vector>

namespace {

[[gnu::noinline]] void EmptyCall() {
  asm volatile("");
}

template <typename Call>
[[gnu::noinline]] double NanosecondsEach(int count, const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < count; ++step) call();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         count;
}

template <typename Call>
double InBursts(int burst, int bursts, const Call& call) {
  std::vector<double> times;
  for (int count = 0; count < bursts; ++count) {
    times.push_back(NanosecondsEach(burst, call));
    usleep(20'000);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const int burst = std::atoi(argv[1]);
  const int bursts = std::atoi(argv[2]);
  const int unbroken = std::atoi(argv[3]);
  const tracelode::Host host;
  const auto mark = [] { TRACELODE_MARK("frame"); };
  const auto mark_with_fields = [] {
    TRACELODE_MARK_WITH("collect", tracelode_int("freed", 4096), tracelode_text("why", "idle"));
  };
  const double empty = InBursts(burst, bursts, [] { EmptyCall(); });
  const double plain = InBursts(burst, bursts, mark);
  const double with_fields = InBursts(burst, bursts, mark_with_fields);
  std::printf("[%f, %f, %f, %f]\n", empty, plain, with_fields, NanosecondsEach(unbroken, mark));
}
