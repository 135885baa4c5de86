#include <fstream>

#include "formats/jitdump/jitdump_reader.h"
#include "formats/jitdump/text_logs.h"
#include "support/byte_writer.h"
#include "support/harness.h"
#include "support/jit_lookup.h"

namespace tracelode::test {
namespace {

constexpr TimeNs kOneSecond = 1'000'000'000;

class Jitdump : public testing::Test {
 protected:
  // Adds to the file, and reads what is new.
  void Append(const std::string& bytes) {
    std::ofstream(folder_.PathOf("jit-1.dump"), std::ios::app | std::ios::binary) << bytes;
    if (!reader_) reader_.emplace(TryOpenGrowingFile(folder_.PathOf("jit-1.dump")), 0);
    reader_->Read(names_);
  }
  void List(const std::string& line, TimeRange written) {
    ASSERT_TRUE(jitdump::AddPerfMapLine(line, written, names_));
  }
  std::string At(uint64_t address, TimeNs time) { return JitNameAt(names_, trace_, address, time); }
  bool IsCut() const { return reader_->is_cut(); }

 private:
  TempFolder folder_;
  std::optional<jitdump::Reader> reader_;
  LiveCodeResolver names_;
  Trace trace_;
};

TEST_F(Jitdump, CodeLastsUntilOtherCodeOverlapsIt) {
  Append(DumpHeader() + DumpLoad(10 * kOneSecond, 0x1000, 0x100, "old") +
         DumpLoad(20 * kOneSecond, 0x1000, 0x40, "new"));
  EXPECT_EQ(At(0x1010, 5 * kOneSecond), "?");
  EXPECT_EQ(At(0x1010, 9 * kOneSecond), "old");  // Reported a moment late.
  EXPECT_EQ(At(0x1010, 20 * kOneSecond - 1), "old");
  EXPECT_EQ(At(0x1010, 20 * kOneSecond), "new");
  EXPECT_EQ(At(0x1080, 19 * kOneSecond), "old");
  EXPECT_EQ(At(0x1080, 21 * kOneSecond), "?");
}

TEST_F(Jitdump, MovesAndLineTables) {
  const ByteWriter lines = ByteWriter()
                               .U64(0x1000)
                               .U64(3)
                               .U64(0x1000)
                               .U32(7)
                               .U32(0)
                               .Narrow("/a.js")
                               .U64(0x1010)
                               .U32(8)
                               .U32(0)
                               .Narrow("\xFF")
                               .U64(0x1020)
                               .U32(99)
                               .U32(0)
                               .Narrow("/inlined.js");
  Append(DumpHeader() + DumpRecord(2, 1, lines) + DumpLoad(1, 0x1000, 0x40, "JS:*f /a.js:6:1") +
         DumpRecord(1, 5, ByteWriter().Zeros(16).U64(0x1000).U64(0x9000).U64(0x40).U64(0)));
  EXPECT_EQ(At(0x100F, 2), "f:7");
  EXPECT_EQ(At(0x1010, 2), "f:8");
  EXPECT_EQ(At(0x1020, 2), "f");
  EXPECT_EQ(At(0x9010, 6), "f:8");
}

// V8 counts from 64 bytes before the code. Node 20 spoils each name, and Node 18 only the first.
TEST_F(Jitdump, LineTablesWithStrayMemoryForNames) {
  const std::string stray("V_\0\0\x16\0", 6);
  const auto lines = [&](uint64_t start, const std::string& second_name) {
    ByteWriter table = ByteWriter().U64(start).U64(3);
    table.U64(start + 64).U32(7).U32(0).Raw(stray);
    table.U64(start + 64 + 16).U32(8).U32(0).Raw(second_name);
    table.U64(start + 64 + 32).U32(9).U32(0).Raw(stray);
    return DumpRecord(2, 1, table) + DumpLoad(1, start, 0x40, "JS:*f /a.js:6:1");
  };
  Append(DumpHeader().replace(16, 4, "\xEF\xBE\xAD\xDE") + lines(0x1000, stray) +
         lines(0x2000, std::string("\xFF\0", 2)));
  for (const uint64_t start : {0x1000, 0x2000}) {
    EXPECT_EQ(At(start + 15, 2), "f:7");
    EXPECT_EQ(At(start + 16, 2), "f:8");
  }
  EXPECT_EQ(At(0x1020, 2), "f:9");
  EXPECT_EQ(At(0x2020, 2), "f") << "it was inlined from another file";
}

TEST_F(Jitdump, IsReadAsItGrowsAndACutRecordGivesItsName) {
  const std::string file =
      DumpHeader() + DumpLoad(1, 0x1000, 16, "first") + DumpLoad(2, 0x2000, 16, "second");
  const size_t name_end = file.find("second") + 7;
  for (size_t size = 1; size <= file.size(); ++size) {
    Append(file.substr(size - 1, 1));
    EXPECT_EQ(At(0x2000, 3), size >= name_end ? "second" : "?") << size;
    if (size == name_end - 1) {
      EXPECT_TRUE(IsCut());
      EXPECT_EQ(At(0x1000, 3), "first");
    }
  }
  Append(DumpLoad(3, 0x100000, 400'000, "large") + DumpLoad(4, 0x3000, 16, "third"));
  EXPECT_EQ(At(0x100000 + 399'999, 5), "large");
  EXPECT_EQ(At(0x3000, 5), "third");
  EXPECT_FALSE(IsCut());
}

TEST_F(Jitdump, PerfMapEntriesAtOneAddressAreToldApartOnlyByTime) {
  List("1000 10 a", {0, 10});
  List("0x1000 10 b", {100, 110});
  EXPECT_EQ(At(0x1000, 5), "a");
  EXPECT_EQ(At(0x1000, 99), "a");
  EXPECT_EQ(At(0x1000, 105), "??");
  EXPECT_EQ(At(0x1000, 110), "b");

  for (const char* line : {"2000 10 c", "2000 10 d", "3000 10 same name", "3000 10 same name"})
    List(line, {});
  EXPECT_EQ(At(0x2000, 5), "??");
  EXPECT_EQ(At(0x3000, 5), "same name");
}

TEST_F(Jitdump, APerfMapThatWasBufferedNamesWhatHadOneOwner) {
  for (const char* line : {"1000 10 only", "2000 10 one", "2000 10 other"})
    List(line, {60 * kOneSecond, 61 * kOneSecond});
  EXPECT_EQ(At(0x1000, kOneSecond), "only");
  EXPECT_EQ(At(0x2000, kOneSecond), "??");
}

TEST(JitdumpDamage, LyingSizesCostLittle) {
  LiveCodeResolver names;
  int accepted = 0;
  for (int line = 0; line < 10'000; ++line)
    accepted += jitdump::AddPerfMapLine("1000 1000000 f", {}, names) ? 1 : 0;
  EXPECT_THAT(accepted, testing::AllOf(testing::Gt(10), testing::Lt(200)));
}

TEST_F(Jitdump, PerfMapGoesFirstOnlyWhereItIsAhead) {
  Append(DumpHeader() + DumpLoad(5, 0x1000, 16, "dumped") + DumpLoad(50, 0x2000, 16, "latest"));
  List("1000 10 dumped", {0, 10});
  List("1000 10 still buffered", {100, 110});
  EXPECT_EQ(At(0x1000, 40), "dumped");
  EXPECT_EQ(At(0x1000, 120), "still buffered");
}

TEST(InheritedCode, ReachesAGrandchild) {
  std::shared_ptr<LiveCodeResolver> names;
  for (const char* line : {"1000 10 first", "2000 10 second", "3000 10 third"}) {
    const auto child = std::make_shared<LiveCodeResolver>();
    if (names) child->Inherit(names, 5);
    ASSERT_TRUE(jitdump::AddPerfMapLine(line, {}, *child));
    names = child;
  }
  Trace trace;
  EXPECT_EQ(JitNameAt(*names, trace, 0x1000, 10), "first");
}

}  // namespace
}  // namespace tracelode::test
