// The kinds of call chain that need a newer kernel or a real processor.
#include "support/harness.h"
#include "support/perf_pipe.h"

namespace tracelode::test {
namespace {

constexpr uint64_t kKernelMark = -uint64_t{128};
constexpr uint64_t kUserMark = -uint64_t{512};
constexpr uint64_t kDeferredMark = -uint64_t{640};

TEST(PerfChains, LastBranchRecordsGiveTheCallers) {
  PerfPipe pipe(/*has_calls=*/true);
  pipe.Map(0x400000, "/missing/app");
  pipe.ChainSample({kUserMark, 0x401010, 0x40DEAD}, {{0x402020, 0x403030}});
  EXPECT_EQ(FileOf(pipe.bytes()).Folded(),
            (Counts{{"unknown (100);[truncated];app!0x3031;app!0x2021;app!0x1010", 1}}));
}

TEST(PerfChains, ADeferredChainJoinsAllSamplesWithItsCookie) {
  PerfPipe pipe(/*has_calls=*/false, /*defers=*/true);
  pipe.Map(0x400000, "/missing/app");
  for (const uint64_t cookie : {7, 7, 8})
    pipe.ChainSample({kKernelMark, 0xFFFFFFFF81000010, kDeferredMark, cookie});
  pipe.Note(22, 2, ByteWriter().U64(7).U64(2).U64(0x401010).U64(0x402020));
  EXPECT_EQ(FileOf(pipe.bytes()).Folded(),
            (Counts{{"unknown (100);[truncated];app!0x2020;app!0x1010;0xffffffff81000010", 2},
                    {"unknown (100);[truncated];0xffffffff81000010", 1}}));
}

}  // namespace
}  // namespace tracelode::test
