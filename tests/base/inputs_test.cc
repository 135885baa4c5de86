// The archives are made by Info-ZIP, 7-Zip and gzip.
#include <fmt/core.h>

#include "base/io/byte_source.h"
#include "support/etl/scenario.h"
#include "support/harness.h"

namespace tracelode::test {
namespace {

using testing::IsEmpty;

constexpr int kPackedSamples = 2000;

class Inputs : public testing::Test {
 protected:
  Inputs() {
    std::string text = WithApp("");
    for (int sample = 1; sample <= kPackedSamples; ++sample)
      text += fmt::format("{}ms sample tid=1 stack={}\n", sample, 0x400000 + sample);
    folder_.Write("t.etl", BuildEtl(text));
  }

  // Runs a command that makes the file "out".
  Files Make(const std::string& command) {
    folder_.Shell("rm -rf out *.zip *.7z && " + command);
    return Files({folder_.PathOf("out")});
  }

  void ExpectRefused(const std::string& command, const std::string& cause) {
    const Files files = Make(command);
    const Outcome outcome = files.Try("report");
    EXPECT_TRUE(IsRefused(outcome, 1, cause)) << command;
    EXPECT_TRUE(IsRefused(outcome, 1, files.path())) << command;
  }

  TempFolder folder_;
};

TEST_F(Inputs, TraceIsFoundByItsContent) {
  for (const char* command : {
           "cp t.etl out",
           "gzip -c t.etl > out",
           "7z a -txz -so x t.etl > out",
           "(head -c 5000 t.etl | gzip; tail -c +5001 t.etl | gzip) > out",
           "echo notes > a.txt && zip -q a.zip a.txt t.etl && mv a.zip out",
           "zip -q -0 a.zip t.etl && mv a.zip out",
           "zip -q -fz a.zip t.etl && mv a.zip out",
           "zip -q - t.etl | cat > out",
           "cp t.etl 'dir\\TRACE.bin' && zip -q a.zip 'dir\\TRACE.bin' && mv a.zip out",
           "zip -q a.zip t.etl && zip -q b.zip a.zip && gzip -c b.zip > out",
           "mkdir __MACOSX; echo >__MACOSX/._t.etl; zip -qr a t.etl __MACOSX; mv a.zip out",
           "zip -q a.zip t.etl && echo comment | zip -qz a.zip && mv a.zip out",
       }) {
    const Json info = Make(command).Info({"--no-symbols"});
    EXPECT_EQ(info["samples"], kPackedSamples) << command;
    EXPECT_THAT(info["problems"], IsEmpty()) << command;
  }
}

TEST_F(Inputs, CutArchiveGivesItsStart) {
  for (const char* command :
       {"gzip -c t.etl > whole", "zip -q a.zip t.etl && mv a.zip whole",
        "zip -q -0 a.zip t.etl && mv a.zip whole", "zip -q -fz a.zip t.etl && mv a.zip whole",
        "seq 999 > a.txt && zip -q - a.txt t.etl | cat > whole"}) {
    const Files cut =
        Make(fmt::format("{} && head -c $(($(stat -c %s whole) * 2 / 3)) whole > out", command));
    EXPECT_GT(cut.Info()["samples"], kPackedSamples / 2) << command;
    EXPECT_LT(cut.Info()["samples"], kPackedSamples) << command;
    EXPECT_GE(cut.Problems()["damaged_archive"], 1) << command;
    EXPECT_EQ(cut.Problems()["truncated_file"], 1) << command;
  }
}

TEST_F(Inputs, WrongChecksumIsAProblem) {
  const Files changed = Make(
      "zip -q -0 a.zip t.etl && printf x | dd of=a.zip bs=1 seek=5000 conv=notrunc status=none && "
      "mv a.zip out");
  EXPECT_EQ(changed.Problems(), (Counts{{"damaged_archive", 1}}));
}

TEST_F(Inputs, UnusableMemberBesideAUsableOneIsAProblem) {
  const Files mixed = Make("echo x > bad.etl && zip -q a.zip bad.etl t.etl && mv a.zip out");
  EXPECT_EQ(mixed.Problems(), (Counts{{"skipped_archive_member", 1}}));
}

TEST_F(Inputs, UnusableInputGetsOneSentence) {
  ExpectRefused("true", "No such file");
  ExpectRefused("touch out", "is empty");
  ExpectRefused("mkdir out", "is a folder");
  ExpectRefused("ln -s /dev/zero out", "is a device");
  ExpectRefused("seq 100000 > out", "is not an ETW trace");
  ExpectRefused("head -c 100000 /dev/zero > out", "is not an ETW trace");
  ExpectRefused("cp /bin/true out", "is an ELF program");
  ExpectRefused("echo '<!DOCTYPE html><title>Sign in</title>' > out", "is a web page");
  ExpectRefused("head -c 200 t.etl > out", "cut off before its first event");
  ExpectRefused("echo text | gzip > out", "is not an ETW trace");
  ExpectRefused("echo x > a.txt && zip -q a.zip a.txt && mv a.zip out", "holds no ETW trace");
  ExpectRefused("zip -q a.zip t.etl && head -c 40 a.zip > out", "cut short");
}

TEST_F(Inputs, ArchiveThatIsNotReadIsNamed) {
  ExpectRefused("7z a a.7z t.etl && mv a.7z out", "is a 7z archive");
  ExpectRefused("7z a a.7z t.etl && zip -q a.zip a.7z && mv a.zip out", "a.7z is a 7z archive");
  ExpectRefused("tar czf out t.etl", "is a tar archive");
  ExpectRefused("7z a -mm=Deflate64 a.zip t.etl && mv a.zip out", "Deflate64");
  ExpectRefused("zip -q -P secret a.zip t.etl && mv a.zip out", "is encrypted");
  ExpectRefused("gzip -c t.etl | gzip | gzip | gzip > out", "inside 3 other archives");
}

TEST_F(Inputs, NestedBombIsRefused) {
  ExpectRefused("head -c 100M /dev/zero | gzip | gzip > out", "expands more than");
}

TEST(Spool, MovesToAFileWithoutLosingBytes) {
  Spool spool(/*memory_limit=*/4);
  for (const char* piece : {"abc", "def", "g"}) spool.Append(AsBytes(piece));
  const SharedSource source = spool.Finish();
  EXPECT_EQ(AsText(source->Read(0, UINT64_MAX)), "abcdefg");
  EXPECT_EQ(AsText(SliceSource(source, 2, 3)->Read(1, 100)), "de");
  EXPECT_THAT(source->Read(UINT64_MAX, 10), IsEmpty());
}

}  // namespace
}  // namespace tracelode::test
