#include <fmt/format.h>

#include "base/text/text.h"
#include "instrument/known_examples.h"
#include "support/byte_writer.h"
#include "support/etl/scenario_line.h"
#include "support/record/wine.h"

namespace tracelode::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::MatchesRegex;

constexpr const char* kJScript = "57277741-3638-4a4b-bdba-0ac6e45da56c";
constexpr const char* kOwnProvider = "fe8bdfce-5f98-5aba-21f3-43358d448d7b";

std::string Command(const char* verb, const char* provider, const std::string& rest) {
  return fmt::format("{} {} {}\n", verb, provider, rest);
}

std::string EnableAll() {
  return Command("enable", kOwnProvider, "5 7 0") + Command("enable", kJScript, "4 3 0");
}

std::string HexBytes(const ByteWriter& bytes) {
  return HexOf(AsBytes(bytes.bytes()));
}

// Runs an example against the mock. With later commands, it is told to wait for them.
class MockedExample : public WineFolder, public Files {
 public:
  MockedExample(const std::string& name, const std::string& commands, const std::string& later = "")
      : Files({PathOf("trace.etl")}) {
    Write("etw-control.txt", commands);
    Write("later.txt", later);
    Shell(fmt::format(R"(
      : > out; timeout 100 wine '{}/{}.exe' {} >> out 2>&1 & program=$!
      while [ -s later.txt ] && ! grep -q waiting out && kill -0 $program; do sleep 0.05; done
      cat later.txt >> etw-control.txt
      wait $program || {{ echo "The program's status was $?." >&2; cat out >&2; false; }})",
                      kMockedPrograms, name, later.empty() ? "" : "--wait"));
  }

  Words Calls() const { return Split(ReadFile(PathOf("etw-calls.txt")), '\n'); }

  // How many events of each id and keyword were written.
  Counts CodeEvents() const {
    Counts counts;
    for (const std::string& call : Calls()) {
      const Words words = Split(call, ' ');
      if (words.size() < 3 || words[1] != kJScript) continue;
      const std::string descriptor = ByteWriter().Hex(words[2]).bytes();
      ++counts[fmt::format("{}:{}", int{descriptor[0]}, int{descriptor[8]})];
    }
    return counts;
  }
};

TEST(WineLibrary, JitHasTheSameNamesAsOnLinux) {
  ExpectTinyJit(MockedExample("tiny_jit", EnableAll()), {"--symbols", kMockedPrograms});
  ExpectTinyJit(MockedExample("tiny_jit", "", EnableAll()), {"--symbols", kMockedPrograms});
}

TEST(WineLibrary, ArenaHasTheSameBytesAsOnLinux) {
  ExpectArena(MockedExample("arena", EnableAll()), false, {"--symbols", kMockedPrograms});
  ExpectArena(MockedExample("arena", "", EnableAll()), true, {"--symbols", kMockedPrograms});
}

// Id, version, channel, level, opcode, task and keyword.
std::string Descriptor(int id, int channel, int level, int opcode, int task, int keyword) {
  return HexBytes(
      ByteWriter().U16(id).U8(0).U8(channel).U8(level).U8(opcode).U16(task).U64(keyword));
}

TEST(WineLibrary, CodeEventsAreThoseOfTheManifest) {
  const MockedExample jit(
      "tiny_jit", "", Command("enable", kJScript, "4 3 0") + Command("capture", kJScript, "4 4 0"));
  const Words calls = jit.Calls();
  const auto event = [](int id, int task, int opcode, int keyword, const std::string& payload) {
    return MatchesRegex(fmt::format("write {} {} 0:{}", kJScript,
                                    Descriptor(id, 0, 4, opcode, task, keyword), payload));
  };
  // Two pointers, the size, the method's id, our flags, "JIT", the source, line, column and name.
  const std::string parse =
      ".{32}" +
      HexBytes(ByteWriter().U64(40).U32(0).U16(0x8200).U16(2).U64(1).U32(10).U32(1).Wide("parse"));
  const std::string decode =
      ".{32}" +
      HexBytes(ByteWriter().U64(40).U32(0).U16(0x9300).U16(2).U64(2).U32(1).U32(1).Wide("decode"));
  const std::string source = HexBytes(ByteWriter().U64(1)) + ".{16}" +
                             HexBytes(ByteWriter().U32(0).Wide("https://app.example/main.js"));
  EXPECT_THAT(calls, Contains(event(9, 1, 10, 1, decode)));
  EXPECT_THAT(calls, Contains(event(10, 1, 11, 1, parse)));
  EXPECT_THAT(calls, Contains(event(5, 3, 10, 2, parse)));
  EXPECT_THAT(calls, Contains(event(6, 3, 11, 4, parse)));
  EXPECT_THAT(calls, Contains(event(39, 4, 12, 2, source)));
  EXPECT_THAT(calls, Contains(event(40, 4, 13, 4, source)));
  EXPECT_THAT(calls, Contains("unregister").Times(2));

  const Words from_launch = MockedExample("tiny_jit", Command("enable", kJScript, "4 1 0")).Calls();
  EXPECT_THAT(from_launch, Contains(event(41, 2, 12, 1, source)));
  EXPECT_THAT(from_launch, Contains(event(42, 2, 13, 1, source)));
}

TEST(WineLibrary, OwnEventsAreTraceLogging) {
  const Words calls = MockedExample("arena", EnableAll()).Calls();
  const std::string traits = HexBytes(ByteWriter().U16(12).Narrow("Tracelode"));
  const auto event = [&](int level, int opcode, int keyword, const ByteWriter& schema,
                         const std::string& values) {
    return MatchesRegex(fmt::format(
        "write {} {} 2:{} 1:{} 0:{}", kOwnProvider, Descriptor(0, 11, level, opcode, 0, keyword),
        traits, HexBytes(ByteWriter().U16(schema.bytes().size() + 3).U8(0).Raw(schema.bytes())),
        values));
  };
  EXPECT_THAT(calls, Contains("information 2 " + traits));
  EXPECT_THAT(
      calls,
      Contains(event(
          4, 1, 1,
          ByteWriter().Narrow("request").Narrow("number").U8(9).Narrow("path").U8(0x82).U8(35),
          HexBytes(ByteWriter().U64(7).Narrow("/café")))));
  EXPECT_THAT(
      calls,
      Contains(event(
          4, 2, 1, ByteWriter().Narrow("request").Narrow("cached").U8(13).Narrow("quality").U8(12),
          HexBytes(ByteWriter().U32(1).U64(0x3FE0000000000000)))));
  EXPECT_THAT(calls, Contains(event(4, 24, 2,
                                    ByteWriter()
                                        .Narrow("Counter")
                                        .Narrow("Value")
                                        .U8(9)
                                        .Narrow("IsBytes")
                                        .U8(13)
                                        .Narrow("Name")
                                        .U8(0x82)
                                        .U8(35),
                                    HexBytes(ByteWriter().U64(6000).U32(1).Narrow("cached")))));
  ByteWriter heap;
  heap.Narrow("HeapAllocate")
      .Narrow("Heap")
      .U8(21)
      .Narrow("Parent")
      .U8(21)
      .Narrow("SampleInterval")
      .U8(10);
  heap.Narrow("Address").U8(21).Narrow("Size").U8(10).Narrow("Caller").U8(21);
  heap.Narrow("HeapName").U8(0x82).U8(35).Narrow("ParentName").U8(0x82).U8(35);
  EXPECT_THAT(calls, Contains(event(5, 20, 4, heap,
                                    ".{16}0{32}.{16}" + HexBytes(ByteWriter().U64(4000)) + ".{16}" +
                                        HexBytes(ByteWriter().Narrow("cache").Narrow("malloc")))));

  // The fact that a provider's GUID is a hash of its name, worked out by other programs.
  EXPECT_THAT(
      TempFolder().Shell("node -e \"process.stdout.write(Buffer.concat([Buffer.from("
                         "'482C2DB2C39047C887F81A15BFC130FB', 'hex'), Buffer.from('TRACELODE', "
                         "'utf16le').swap16()]))\" | sha1sum"),
      MatchesRegex(HexBytes(ByteWriter().Guid(kOwnProvider)).replace(14, 1, ".") + ".*"));
}

TEST(WineLibrary, HonoursLevelAndKeywords) {
  const auto written = [](const std::string& settings) {
    std::string names;
    const std::string calls = fmt::format(
        "{}",
        fmt::join(MockedExample("arena", Command("enable", kOwnProvider, settings)).Calls(), "\n"));
    for (const char* name : {"done", "Counter", "HeapAllocate"}) {
      if (calls.find(HexBytes(ByteWriter().Narrow(name))) != std::string::npos) names += name[0];
    }
    return names;
  };
  EXPECT_EQ(written("5 7 0"), "dCH");
  EXPECT_EQ(written("0 0 0"), "dCH");
  EXPECT_EQ(written("4 7 0"), "dC");
  EXPECT_EQ(written("3 7 0"), "");
  EXPECT_EQ(written("5 5 0"), "dH");
  EXPECT_EQ(written("5 7 2"), "C");
}

TEST(WineLibrary, ListsCodeAsKeywordsAndRequestsSay) {
  const std::string runtime_only = Command("enable", kJScript, "4 1 0");
  // A move is a load and an unload.
  const Counts changes = {{"9:1", 203}, {"10:1", 205}, {"42:1", 3}};
  EXPECT_EQ(MockedExample("tiny_jit", "", runtime_only).CodeEvents(), changes);

  Counts listed = changes;
  listed.insert({{"5:1", 2}, {"39:1", 3}});
  EXPECT_EQ(MockedExample("tiny_jit", "", runtime_only + Command("capture", kJScript, "4 1 0"))
                .CodeEvents(),
            listed);
  EXPECT_EQ(MockedExample("tiny_jit", Command("enable", kJScript, "3 7 0")).CodeEvents(), Counts());
  EXPECT_EQ(MockedExample("tiny_jit", "",
                          runtime_only + Command("disable", kJScript, "0 0 0") +
                              Command("enable", kJScript, "4 7 0"))
                .CodeEvents()["6:4"],
            2);
}

TEST(WineLibrary, TakesV8sUrlFilter) {
  const std::string json =
      R"({"version": "2.0", "description": "\"filtered_urls\"", "filtered_urls": ["none", "https:\/\/\u0061pp\\..*"]})";
  const ByteWriter filter =
      ByteWriter().U16(1).U8(1).Zeros(5).U64(0).U32(24 + json.size()).U32(0).Raw(json);
  ExpectFilteredTinyJit(
      MockedExample("tiny_jit", Command("enable", kOwnProvider, "5 7 0") +
                                    Command("enable", kJScript, "4 3 0 " + HexBytes(filter))));
}

}  // namespace
}  // namespace tracelode::test
