#include <fmt/core.h>

#include <random>

#include "support/corpus.h"
#include "support/harness.h"
#include "support/scenario.h"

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

// One of every kind of event.
std::string EverythingTrace(const std::string& session) {
  return BuildEtl(WithApp(fmt::format(R"(
    session buffer=4096 {}
    0s interval period=1ms
    0s volume device=\Device\X\ drive=C:\
    1ms source.load pid=100 id=1 url=a.js engine=v8
    1ms js.load pid=100 start=0x1000 source=1 line=1 column=1 name='JS:*f a.js:1:1' engine=v8
    1ms clr.load pid=100 start=0x2000 type=T name=M cpu=1
    2ms sample tid=1 stack=0x400010,0x1010 kernel=0xfffff80000000010
    3ms sample tid=2 ip=0x2010 key=5 cpu=1
    4ms switch old=1 new=2 stack=0x400010
    5ms ready tid=1 by=2 stack=0x400020
    6ms switch old=2 new=1 key=5
    7ms switches cpu=1 leaving=6.1ms:2:6,6.2ms:0,6.9ms:2:41
    8ms event provider=Google.Chrome tid=1 name=T Phase:str=Begin Id:u64=1 Timestamp:us=8ms stack=0x1010
    8ms event provider=Mozilla.FirefoxTraceLogger tid=1 name=F StartTime:ticks=1ms EndTime:ticks=5ms Phase:u8=1
    8ms event tid=1 name=E opcode=1 points:d8027800057900c403=0100ffff02000100 when:11=0000000000000001
    8ms wpp provider=aaaaaaaa-0000-0000-0000-000000000001 id=1 payload=00
    9ms key.rundown key=5 stack=0x400010,0x2010
    9ms js.rundown pid=100 start=0x1080 name=g
    9ms process.end pid=100 name=app.exe
  )",
                                      session)));
}

// The sanitizers and the test's time limit do most of the checking.
void ExpectMutationsAreSurvived(const std::string& original, int rounds) {
  const std::vector<Words> commands = {{"info", "--json", "--markers"},
                                       {"info", "--threads", "--modules", "--markers"},
                                       {"report", "--tree", "--json"},
                                       {"report", "--open-waits"},
                                       {"report", "--wakers"}};
  const auto extremes = std::to_array<uint64_t>(
      {0, 1, 0x7F, 0xFFFF, 0x7FFFFFFF, 0xFFFFFFFF, INT64_MAX, UINT64_MAX, uint64_t{1} << 63});
  std::mt19937_64 random(7);
  for (int round = 0; round < rounds; ++round) {
    std::string bytes = original;
    for (uint64_t changes = 1 + random() % 8; changes > 0;) {
      const size_t width = size_t{1} << random() % 4;
      const size_t offset = random() % (bytes.size() - 8) / width * width;
      if (original.compare(offset, 8, std::string(8, '\xFF')) == 0) continue;  // Filler.
      Patch(bytes, offset, random() % 2 == 0 ? random() : extremes[random() % extremes.size()],
            width);
      --changes;
    }
    const Words& command = commands[round % commands.size()];
    const Outcome outcome = FileOf(bytes).Try(command[0], {command.begin() + 1, command.end()});
    if (outcome.status != 0) {
      ASSERT_TRUE(IsRefused(outcome, 1, "trace.etl")) << "round " << round;
    } else if (command.back() == "--json" || command[1] == "--json") {
      ASSERT_TRUE(Json::accept(outcome.out)) << "round " << round;
    }
  }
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

TEST(Damage, RandomChangesAreSurvived) {
  ExpectMutationsAreSurvived(EverythingTrace(""), 600);
  ExpectMutationsAreSurvived(EverythingTrace("compressed"), 300);
}

TEST(LongDamage, RandomChangesAreSurvived) {
  ExpectMutationsAreSurvived(EverythingTrace(""), 20'000);
  ExpectMutationsAreSurvived(EverythingTrace("compressed"), 5'000);
}

using LongCorpus = Corpus;

TEST_F(LongCorpus, RandomChangesAreSurvived) {
  for (const char* name : {"pv-small/SelfDescribingSingleEvent.etl",
                           "pv-small/primitive-types.etl.zip", "classic32/image_data_32_v2.etl"}) {
    ExpectMutationsAreSurvived(ReadFile(PathOf(name)), 2'000);
  }
}

}  // namespace
}  // namespace tracelode::test
