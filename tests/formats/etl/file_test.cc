#include <fmt/core.h>

#include <random>

#include "formats/etl/container/xpress.h"
#include "support/etl/scenario.h"
#include "support/etl/xpress_compressor.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::IsEmpty;

constexpr const char* kKernelFile = R"(
  2ms sample tid=1 stack=0x1010
  6ms sample tid=1 stack=0x1010
)";
constexpr const char* kUserEvents = R"(
  1.5ms js.load pid=100 start=0x1000 name=before
  4ms js.load pid=100 start=0x1000 name=after
  5ms event tid=1 pid=100 name=mark
)";

Counts BeforeAndAfter() {
  return {{"app.exe (100);before", 1}, {"app.exe (100);after", 1}};
}

std::optional<std::string> Expand(const std::string& packed, size_t room) {
  std::vector<uint8_t> out(room);
  const etl::XpressResult result = etl::ExpandXpress(AsBytes(packed), out);
  if (!result.is_complete) return std::nullopt;
  return std::string(AsText(Bytes(out).first(result.size)));
}

TEST(EtlFile, EveryHeaderTypeInBothPointerSizes) {
  for (const char* header : {"system", "compact", "perfinfo", "full", "instance", "event"}) {
    for (const int bits : {32, 64}) {
      const Scenario trace(fmt::format(R"(
        0s process.start {0} pid=100 name=app.exe
        0s thread.start {0} pid=100 tid=1
        0s image.present {0} pid=100 base=0x400000 path=app.exe
        1ms sample {0} tid=1 stack=0x400010,0x400020
      )",
                                       fmt::format("header={} bits={}", header, bits)));
      EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10;app.exe!0x20", 1}}))
          << header << bits;
      EXPECT_THAT(trace.Problems(), IsEmpty()) << header << bits;
    }
  }
}

TEST(EtlFile, HardwareCountersBeforeThePayloadAreSkipped) {
  const Scenario trace(WithApp("1ms sample counters=3 tid=1 stack=0x400010"));
  EXPECT_EQ(trace.Folded(), (Counts{{"app.exe (100);app.exe!0x10", 1}}));
}

TEST(EtlFile, OtherProvidersAndWppMessagesAreCounted) {
  const Scenario trace(R"(
    1ms wpp provider=aaaaaaaa-0000-0000-0000-000000000001 id=10 payload=010203
    2ms raw provider=bbbbbbbb-0000-0000-0000-000000000002 id=5 opcode=1
    3ms raw provider=bbbbbbbb-0000-0000-0000-000000000002 id=5 opcode=1
    4ms raw group=1 opcode=99 payload=00
  )");
  const Json info = trace.Info();
  EXPECT_EQ(info["records"], 5);
  EXPECT_EQ(info["providers"][0],
            Json::parse(R"({"id": "bbbbbbbb-0000-0000-0000-000000000002", "name": null,
    "records": 2, "events": [{"id": 5, "opcode": 1, "records": 2}]})"));
  EXPECT_EQ(
      FindBy(info["providers"], "id", "aaaaaaaa-0000-0000-0000-000000000001")["events"][0]["id"],
      10);
  EXPECT_EQ(FindBy(info["providers"], "name", "Windows Kernel/DiskIO")["records"], 1);
  EXPECT_EQ(trace.Problems(), (Counts{{"unread_data", 3}}));
}

TEST(EtlFile, EveryClockHoldsOverDays) {
  for (const char* clock : {"clock=counter frequency=10000000", "clock=counter frequency=1818300",
                            "clock=system", "clock=cycles frequency=3592000000"}) {
    const Scenario trace(fmt::format("session {}\n1.5s event name=a\n259200s event name=b", clock));
    const Json markers = trace.Info({"--markers"})["markers"];
    EXPECT_EQ(markers[0]["start_ns"], 1'500'000'000) << clock;
    EXPECT_EQ(markers[1]["start_ns"], 259'200'000'000'000) << clock;
  }
  EXPECT_EQ(Scenario("session clock=unknown").Problems(), (Counts{{"damaged_header", 1}}));
}

TEST(EtlFile, CpusBeyondTheFirstByteAreApart) {
  const Scenario trace(WithApp(R"(
    10ms switch cpu=1 old=1 new=0
    11ms switch cpu=257 old=0 new=2
    12ms switch cpu=1 old=0 new=0
    20ms ready cpu=257 tid=1
    21ms switch cpu=1 old=0 new=1
  )"));
  EXPECT_EQ(trace.Report({"--wakers"})["wakers"][0]["waker"]["tid"], 2);
}

TEST(EtlFile, CompressedBuffers) {
  const Scenario trace(WithApp("session compressed") + kKernelFile + kUserEvents);
  EXPECT_EQ(trace.Folded(), BeforeAndAfter());
  EXPECT_THAT(trace.Problems(), IsEmpty());
}

TEST(EtlFile, WrappedCircularFileIsReadInTimeOrder) {
  const std::string etl = BuildEtl(R"(
    session circular
    1ms js.load pid=100 start=0x1000 name=before
    2ms sample tid=1 ip=0x1010 key=5
    2ms switches leaving=1ms:1:6,2ms:0
    2ms flush
    3ms switches leaving=3ms:1:6
    4ms js.load pid=100 start=0x1000 name=after
    4ms flush
    6ms sample tid=1 stack=0x1010
    7ms key.rundown key=5 stack=0x1010
    9ms process.rundown pid=100 name=app.exe
    9ms thread.rundown pid=100 tid=1
  )");
  const std::vector<size_t> offsets = BufferOffsets(etl);
  const FileOf wrapped(etl.substr(0, offsets[1]) + etl.substr(offsets[2]) +
                       etl.substr(offsets[1], offsets[2] - offsets[1]));
  EXPECT_EQ(wrapped.Folded(), BeforeAndAfter());
  EXPECT_EQ(Sum(wrapped.Folded({"--metric", "wait"})), 1'000'000);
  EXPECT_EQ(wrapped.Problems()["wrapped_file"], 1);
  EXPECT_EQ(FileOf(etl).Problems()["wrapped_file"], 0);
}

TEST(EtlFile, UnmergedFilesAreOneRecordingInAnyOrderAndOnAnyClock) {
  const Scenario kernel(WithApp(kKernelFile));
  for (const char* session : {"session start=1ms", "session start=1ms clock=system"}) {
    const Scenario user(std::string(session) + kUserEvents);
    for (const Files& both :
         {Files({kernel.path(), user.path()}), Files({user.path(), kernel.path()})}) {
      EXPECT_EQ(both.Folded(), BeforeAndAfter()) << session;
      EXPECT_EQ(both.Info({"--markers"})["markers"][0]["start_ns"], 5'000'000) << session;
      EXPECT_THAT(both.Problems(), IsEmpty());
    }
  }
}

TEST(EtlFile, MergedFileBesideItsPartsCountsOnce) {
  const Scenario kernel(WithApp(kKernelFile));
  const Scenario user(kUserEvents);
  const Scenario merged(WithApp(kKernelFile) + kUserEvents);
  const Files all({kernel.path(), user.path(), merged.path()});
  EXPECT_EQ(all.Folded(), BeforeAndAfter());
  EXPECT_EQ(all.Info()["marker_count"], 1);
  EXPECT_EQ(all.Info()["processes"].size(), 1U);
  EXPECT_GT(all.Problems()["duplicate_events"], 0);
}

TEST(EtlFile, FilesOfDifferentBootsAreAProblem) {
  const Scenario first("");
  const Scenario second("session boot=86400s");
  EXPECT_EQ(Files({first.path(), second.path()}).Problems(), (Counts{{"unrelated_files", 1}}));
}

TEST(EtlFile, LossesInHeadersAreProblems) {
  EXPECT_EQ(Scenario("session events_lost=7 buffers_lost=2").Problems(),
            (Counts{{"lost_events", 7}, {"lost_buffers", 2}}));
  EXPECT_EQ(Scenario("1ms event name=a\n1ms flush flags=0x2").Problems(),
            (Counts{{"lost_buffers", 1}}));
  EXPECT_EQ(Scenario("session unclosed").Problems(), (Counts{{"truncated_file", 1}}));
}

// Both are from section 3.1 of [MS-XCA].
TEST(Xpress, SpecificationExamples) {
  const std::string alphabet = "abcdefghijklmnopqrstuvwxyz";
  EXPECT_EQ(Expand(ByteWriter().Hex("3f000000").Raw(alphabet).bytes(), 26), alphabet);

  std::string repeated;
  for (int i = 0; i < 100; ++i) repeated += "abc";
  EXPECT_EQ(Expand(ByteWriter().Hex("ffffff1f61626317000fff2601").bytes(), 300), repeated);
}

TEST(Xpress, EveryLengthFormAtShortAndLongDistances) {
  std::mt19937 random(1);
  for (const size_t distance : {1, 7, 31, 32, 33, 8192}) {
    for (const size_t length : {3, 9, 10, 24, 25, 279, 280, 65'538, 65'539}) {
      std::string data(distance, 0);
      for (char& byte : data) byte = static_cast<char>(random());
      for (size_t i = 0; i < length; ++i) data.push_back(data[i]);
      EXPECT_TRUE(Expand(CompressXpress(data), data.size()) == data) << distance << " " << length;
    }
  }
}

TEST(Xpress, RefusesToLeaveItsOutput) {
  EXPECT_EQ(Expand(ByteWriter().Hex("ffffff7f610800").bytes(), 100),
            std::nullopt);  // Before the start.
  EXPECT_EQ(Expand(CompressXpress(std::string(101, 'a')), 100), std::nullopt);
}

}  // namespace
}  // namespace tracelode::test
