#include <fmt/core.h>

#include "support/etl/corpus.h"
#include "support/etl/scenario.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::IsEmpty;

constexpr size_t kBufferHeader = 72;
constexpr size_t kFilledField = 48;
constexpr size_t kSampleBytes = 32;
constexpr size_t kStackBytes = 48;  // With two frames.
constexpr int kBuffers = 4;
constexpr int kSamplesPerBuffer = 5;
constexpr int kSamples = kBuffers * kSamplesPerBuffer;

// After the header and a buffer that describes the process, buffers of samples with stacks.
std::string SampleBuffers(const std::string& session) {
  std::string text = WithApp(fmt::format("session buffer=2048 {}\n0s flush\n", session));
  for (int sample = 1; sample <= kSamples; ++sample) {
    text += fmt::format("{}ms sample tid=1 stack=0x400001,{}\n", sample, 0x400100 + sample);
    if (sample % kSamplesPerBuffer == 0) text += fmt::format("{}ms flush\n", sample);
  }
  return BuildEtl(text);
}

// Whatever is lost, no stack may appear that was not written.
void ExpectOnlyWrittenStacks(const Files& trace) {
  for (const auto& [stack, weight] : trace.Folded()) {
    EXPECT_THAT(stack, testing::MatchesRegex(
                           R"(app\.exe \(100\);(app\.exe!0x1;)?app\.exe!0x1[01][0-9a-f])"));
    EXPECT_EQ(weight, 1);
  }
}

void ExpectSamplesAndDamage(const std::string& etl, int samples) {
  const FileOf trace(etl);
  EXPECT_EQ(trace.Info()["samples"], samples);
  EXPECT_GE(trace.Problems()["damaged_buffers"], 1);
  ExpectOnlyWrittenStacks(trace);
}

void ExpectEveryCutOpens(const std::string& session, size_t step) {
  const std::string etl = SampleBuffers(session);
  const std::vector<size_t> offsets = BufferOffsets(etl);
  int64_t previous = 0;
  for (size_t size = 1; size < etl.size(); size += step) {
    SCOPED_TRACE(size);
    const Outcome outcome = FileOf(etl.substr(0, size)).Try("info", {"--json"});
    if (outcome.status != 0) {
      ASSERT_LT(size, 512U) << "only a cut inside the logfile header may be refused";
      ASSERT_TRUE(IsRefused(outcome, 1, "ETW trace"));
      continue;
    }
    const Json info = Json::parse(outcome.out);
    ASSERT_EQ(FindBy(info["problems"], "kind", "truncated_file")["count"], 1);
    ASSERT_GE(info["samples"], previous);
    previous = info["samples"];
    if (!session.empty()) continue;

    int whole_samples = 0;
    for (int sample = 0; sample < kSamples; ++sample) {
      const size_t end = offsets[2 + sample / kSamplesPerBuffer] + kBufferHeader +
                         sample % kSamplesPerBuffer * (kSampleBytes + kStackBytes) + kSampleBytes;
      whole_samples += end <= size ? 1 : 0;
    }
    ASSERT_EQ(info["samples"], whole_samples);
  }
  EXPECT_GT(previous, kSamples - kSamplesPerBuffer);
}

TEST(Damage, PlainFileCutAnywhere) {
  ExpectEveryCutOpens("", 29);
}

TEST(Damage, CompressedFileCutAnywhere) {
  ExpectEveryCutOpens("compressed", 7);
}

TEST(LongDamage, CutAtEveryByte) {
  ExpectEveryCutOpens("", 1);
  ExpectEveryCutOpens("compressed", 1);
}

TEST(Damage, LyingBufferSizeLosesNothing) {
  for (const char* session : {"", "compressed"}) {
    for (const uint32_t size : {0U, 71U, 3000U, 4096U, 0x00FFFFFFU, 0xFFFFFFFFU}) {
      SCOPED_TRACE(fmt::format("{} {}", session, size));
      std::string etl = SampleBuffers(session);
      Patch(etl, BufferOffsets(etl)[3], size, 4);
      ExpectSamplesAndDamage(etl, kSamples);
    }
  }
}

TEST(Damage, LyingFilledSizeLosesNothing) {
  for (const char* session : {"", "compressed"}) {
    for (const uint32_t filled : {0U, 1000U, 0x00FFFFFFU, 0xFFFFFFFFU}) {
      SCOPED_TRACE(fmt::format("{} {}", session, filled));
      std::string etl = SampleBuffers(session);
      Patch(etl, BufferOffsets(etl)[3] + kFilledField, filled, 4);
      ExpectSamplesAndDamage(etl, kSamples);
    }
  }
}

TEST(Damage, RecordsBeyondTheFilledSizeAreReportedNotRead) {
  std::string etl = SampleBuffers("");
  Patch(etl, BufferOffsets(etl)[3] + kFilledField, kBufferHeader + kSampleBytes + kStackBytes, 4);
  ExpectSamplesAndDamage(etl, kSamples - kSamplesPerBuffer + 1);
}

TEST(Damage, DestroyedBufferCostsOnlyItself) {
  for (const char* session : {"", "compressed"}) {
    for (const char fill : {'\0', '\xFF', 'x'}) {
      for (const size_t spared : {size_t{0}, kBufferHeader}) {
        for (const size_t buffer : {2, 4}) {
          SCOPED_TRACE(fmt::format("{} {} {} {}", session, int{fill}, spared, buffer));
          std::string etl = SampleBuffers(session);
          const std::vector<size_t> offsets = BufferOffsets(etl);
          const size_t length = offsets[buffer + 1] - offsets[buffer] - spared;
          etl.replace(offsets[buffer] + spared, length, length, fill);
          ExpectSamplesAndDamage(etl, kSamples - kSamplesPerBuffer);
        }
      }
    }
  }
}

TEST(Damage, LyingRecordSizeCostsOnlyThatRecord) {
  for (const int size : {0, 7, 56, 120, 0xFFFF}) {
    SCOPED_TRACE(size);
    std::string etl = SampleBuffers("");
    Patch(etl, BufferOffsets(etl)[3] + kBufferHeader + kSampleBytes + 4, size, 2);  // A stack's.
    ExpectSamplesAndDamage(etl, kSamples);
    EXPECT_EQ(FileOf(etl).Info()["samples_with_stack"], kSamples - 1);
  }
}

TEST(Damage, DestroyedFileHeaderLeavesTheEvents) {
  for (const char* session : {"", "compressed"}) {
    const FileOf trace(SampleBuffers(session).replace(0, 512, 512, '\0'));
    EXPECT_EQ(Sum(trace.Folded({"--process", "app"})), kSamples);
    EXPECT_EQ(trace.Problems()["damaged_header"], 1);
  }
}

TEST(Damage, AbsurdTimeInTheFileHeaderLeavesTheEvents) {
  for (const size_t byte : {93, 95}) {
    std::string etl = SampleBuffers("");
    etl[byte] ^= 0x10;
    const FileOf trace(etl);
    EXPECT_EQ(Sum(trace.Folded({"--from", "0", "--to", "1s"})), kSamples);
    EXPECT_EQ(trace.Problems()["damaged_header"], 1);
  }
}

TEST(Damage, RecordsBetweenDamagedPlacesAreKept) {
  std::string etl = SampleBuffers("");
  const size_t buffer = BufferOffsets(etl)[3];
  constexpr size_t kPair = kSampleBytes + kStackBytes;
  etl.replace(buffer, kBufferHeader + kPair, kBufferHeader + kPair, '\0');
  etl.replace(buffer + kBufferHeader + 4 * kPair, kPair, kPair, '\0');
  ExpectSamplesAndDamage(etl, kSamples - 2);
}

TEST_F(Corpus, LyingBufferSizeInARealTraceLosesNothing) {
  const std::string whole = ReadFile(PathOf("live-win10/ShutdownPerfDiagLogger.etl"));
  const std::vector<size_t> offsets = BufferOffsets(whole);
  for (const size_t buffer : {1, 17, 33, 40, 48}) {
    std::string etl = whole;
    Patch(etl, offsets[buffer], 0, 4);
    const Json info = FileOf(etl).Info();
    EXPECT_EQ(info["records"], 17'078) << buffer;
    EXPECT_EQ(FindBy(info["problems"], "kind", "damaged_buffers")["count"], 1) << buffer;
  }
}

TEST(Damage, ZerosAfterTheLastBufferAreNone) {
  EXPECT_THAT(FileOf(SampleBuffers("") + std::string(100'000, '\0')).Problems(), IsEmpty());
}

TEST(Damage, ShortPayloadsAndImpossibleTimesAreCounted) {
  EXPECT_EQ(Scenario(R"(
    1ms raw group=0x0F opcode=46 payload=00
    1ms raw group=0x03 opcode=1 payload=00
    1ms raw provider=57277741-3638-4a4b-bdba-0ac6e45da56c id=9 payload=00
    99999999s sample tid=1 ip=0x10
  )")
                .Problems(),
            (Counts{{"malformed_records", 4}}));
}

}  // namespace
}  // namespace tracelode::test
