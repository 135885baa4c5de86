// Seeds for the readers of files.
#include <fmt/core.h>

#include "base/json/json_value.h"
#include "base/text/text.h"
#include "formats/tlode/chunks.h"
#include "formats/tlode/tlode_writer.h"
#include "fuzz/parts.h"
#include "support/etl/scenario.h"
#include "support/etl/system_scenario.h"
#include "support/foreign_files.h"
#include "support/heap_snapshot.h"
#include "support/programs/subprocess.h"
#include "support/sample_files.h"
#include "support/symbols/generated_program.h"

namespace tracelode::fuzz {
namespace {

using test::ByteWriter;

constexpr test::ProgramShape kTinyProgram = {.units = 1, .functions_per_unit = 3};

std::string ContentOf(const std::string& path) {
  return std::string(AsText(OpenSource(path)->Read(0, UINT64_MAX)));
}

std::string DataFile(const std::string& name) {
  return ContentOf(TRACELODE_SOURCE_DIR "/tests/data/" + name);
}

// The form that RunTlode() takes.
std::string WithoutChecksums(std::string_view file) {
  const SharedSource source = SourceOf(file);
  tlode::ChunkReader chunks(*source);
  ByteWriter list;
  while (const std::optional<tlode::Chunk> chunk = chunks.Next())
    list.Raw(chunk->kind).U16(chunk->content.size()).Raw(AsText(chunk->content));
  return list.bytes();
}

}  // namespace

std::string MemoryScenario() {
  return R"(
    1ms vm.present pid=100 address=0x100000 size=0x20000 flags=0x2000
    11ms vm.alloc tid=1 address=0x10000 size=0x8000 flags=0x2000 stack=0x400010
    12ms vm.alloc tid=1 address=0x11000 size=0x2000 flags=0x1000 stack=0x400020
    13ms vm.alloc tid=2 address=0x40000 size=0x1000 flags=0x3000 stack=0x400030,0x1010
    14ms vm.free tid=1 address=0x11000 size=0x1000 flags=0x4000
    15ms vm.alloc tid=1 address=0 size=0x7000000 flags=0x3000 stack=0x400040
    41ms vm.free tid=1 address=0x10000 size=0x8000 flags=0x8000
    16ms heap.alloc tid=1 heap=1 address=0x3000 size=4096 stack=0x400010
    17ms event provider=Tracelode name=Heap tid=1 opcode=23 Heap:u64=1 Parent:u64=0 Interval:u64=0 Address:u64=0x3000 Size:u64=0 Caller:u64=0 HeapName:str=arena ParentName:str=malloc
    17ms heap.realloc tid=1 heap=1 address=0x5000 old=0x3000 size=8192 stack=0x400020
    18ms event provider=Tracelode name=Heap tid=1 opcode=20 Heap:u64=1 Parent:u64=0 Interval:u64=0 Address:u64=0x5010 Size:u64=16 Caller:u64=0x400051 HeapName:str=arena ParentName:str=malloc stack=0x400050
    19ms raw provider=d1d93ef7-e1f2-4f45-9943-03d245fe6c00 id=2 payload=010000006400000010000000000000001000000000000000100000000000000010000000000000001000000000000000100000000000000010000000000000001000000000000000
    42ms heap.destroy tid=1 heap=1
  )";
}

std::string SmallElfFile(const std::string& folder, const std::string& compiler) {
  return ContentOf(test::BuildElfProgram(folder, kTinyProgram, compiler));
}

Seeds ArchiveSeeds(const std::string& folder) {
  FileOutput trace(folder + "/a.tlode");
  trace.Write(DataFile("version1-vm.tlode"));
  trace.Commit();
  FileOutput profile(folder + "/b.heapprofile");
  profile.Write("\xEF\xBB\xBF" + test::HeapProfile("app.js", 4, 2000));
  profile.Commit();
  Seeds seeds;
  for (const char* command :
       {"cat a.tlode", "gzip -nc a.tlode", "xz -c a.tlode", "zstd -c a.tlode",
        "zip -qX - a.tlode b.heapprofile | cat", "zip -qX0 0.zip a.tlode && cat 0.zip",
        "zip -qX -fz 64.zip a.tlode && cat 64.zip",
        "zip -qX0 outer.zip 0.zip && gzip -nc outer.zip", "iconv -t UTF-16LE b.heapprofile"}) {
    seeds.push_back(test::RunShell(folder, command));
  }
  return seeds;
}

Seeds EtlSeeds(const std::string& /*folder*/) {
  const std::string memory = test::RichScenario() + MemoryScenario();
  return {test::EverythingTrace(""),
          test::EverythingTrace("compressed"),
          test::BuildEtl("session buffer=2048\n" + memory),
          test::BuildEtl("session buffer=2048 bits=32 clock=cycles circular\n" +
                         test::WithApp("2ms sample tid=1 stack=0x400010 cpu=1" + MemoryScenario())),
          test::BuildEtl("session buffer=2048\n" +
                         test::WithApp(test::FileScenario() + test::ProcessorScenario() +
                                       test::DesktopScenario())),
          test::EverythingTrace("clock=system") + std::string(kPartBreak) +
              test::BuildEtl(test::WithApp("session buffer=2048\n3ms sample tid=1 ip=0x1010"))};
}

Seeds TlodeSeeds(const std::string& /*folder*/) {
  StringOutput rich;
  tlode::WriteTlode(RichTrace(), rich);
  Seeds seeds = {DataFile("version1.tlode"), WithoutChecksums(rich.text())};
  for (const char* name : {"", "-corrections", "-graph", "-memory", "-pools", "-vm"})
    seeds.push_back(WithoutChecksums(DataFile(fmt::format("version1{}.tlode", name))));
  return seeds;
}

Seeds GeckoSeeds(const std::string& /*folder*/) {
  json::Value profile = json::Parse(test::kGeckoProfile);
  profile["meta"]["startTimeAsClockMonotonicNanosecondsSinceBoot"] = test::kScenarioStartNs;
  json::Value& process = profile["processes"][0];
  process["meta"] = profile["meta"];
  process["counters"] = json::Parse(R"([{"name": "malloc", "samples":
      {"schema": {"time": 0, "count": 1}, "data": [[11, 4096], [15, -1024]]}}])");
  json::Value& thread = process["threads"][0];
  thread["pid"] = 100;
  thread["tid"] = 1;
  thread["samples"]["data"].push_back({3, 2, 9});
  thread["markers"]["data"].push_back(json::Parse(R"([6, 12, 12, 0, {"type": "JS allocation",
      "size": 32, "stack": {"samples": {"schema": {"stack": 0}, "data": [[2]]}}}])"));
  return {test::kGeckoProfile, profile.dump()};
}

Seeds ProcessedSeeds(const std::string& /*folder*/) {
  json::Value ours = json::Parse(test::kProcessedProfile);
  ours["meta"]["importedFrom"] = "Tracelode";
  return {test::kProcessedProfile, ours.dump()};
}

Seeds TraceEventsSeeds(const std::string& /*folder*/) {
  const std::string exported = R"([{"ph": "M", "name": "tracelode_metric", "args": {"name": "cpu"}},
      {"ph": "X", "name": "app!main", "ts": 1, "dur": 2, "args": {"depth": 0, "self": 2}}])";
  return {test::kChromeTrace, exported, test::HeapsV2Trace(),
          "[" + test::HeapsV2Event(1, 100, 70) + "]"};
}

Seeds PprofSeeds(const std::string& /*folder*/) {
  return {test::PprofProfile()};
}

Seeds SpeedscopeSeeds(const std::string& /*folder*/) {
  return {test::kSpeedscopeFile};
}

Seeds FoldedSeeds(const std::string& /*folder*/) {
  return {test::kFoldedStacks, "app (7);[truncated];app!0x10;0x20 1.5\n",
          "worker;[truncated];parse 3\n"};
}

Seeds V8ProfileSeeds(const std::string& /*folder*/) {
  const std::string old_form =
      R"({"head": {"functionName": "f", "id": 1, "hitCount": 1, "children": [
      {"functionName": "g", "id": 2, "hitCount": 1}]}, "samples": [1, 2], "timestamps": [5, 9]})";
  return {test::kCpuProfile, old_form, test::HeapProfile("app.js", 4, 2000)};
}

Seeds HeapSnapshotSeeds(const std::string& /*folder*/) {
  return {test::LeakyPageSnapshot(), test::SnapshotBuilder().Text()};
}

Seeds PdbSeeds(const std::string& folder) {
  Seeds seeds;
  for (const char* architecture : {"x86_64", "i686"}) {
    test::BuildPeProgram(folder, kTinyProgram, architecture, "/Brepro /pdbsourcepath:/src");
    seeds.push_back(ContentOf(folder + "/program.pdb"));
  }
  return seeds;
}

Seeds BinarySeeds(const std::string& folder) {
  Seeds seeds;
  for (const char* architecture : {"x86_64", "aarch64"}) {
    seeds.push_back(ContentOf(
        test::BuildPeProgram(folder, kTinyProgram, architecture, "/Brepro /export:main")));
  }
  for (const char* compiler : {"g++ -g", "clang++-14 -m32 -gdwarf-4 -static", "g++ -s -rdynamic"})
    seeds.push_back(SmallElfFile(folder, compiler));
  return seeds;
}

Seeds SymbolTextSeeds(const std::string& /*folder*/) {
  return {test::kBreakpadFile,
          "ffffffff81000000 T _text\nffffffff81001000 T schedule\nffffffff81001100 t idle.cold\n"
          "ffffffff81001200 D jiffies\nffffffffc0001000 t probe\t[module]\n"};
}

Seeds SourceMapSeeds(const std::string& /*folder*/) {
  const std::string map = R"json({"version": 3, "file": "out.js", "sourceRoot": "src",
      "sources": ["a.ts", "webpack://app/b.ts"], "names": ["first", "second"],
      "sourcesContent": ["function first(größe) {\n  return () => 1;\n}", null],
      "mappings": "AAAA,SAASA,CAAK,oBACP;ACAAC,IAAG",
      "script": "function f(a){return a.map(async()=>1)}\nget(){}\n"})json";
  return {map, R"({"sections": [{"offset": {"line": 2, "column": 100}, "map": )" + map + "}]}"};
}

Seeds UnwinderSeeds(const std::string& /*folder*/) {
  constexpr uint64_t kStack = 0x7000;
  const auto hex = [](std::string_view digits) { return ByteWriter().Hex(digits).bytes(); };
  ByteWriter registers;
  for (int number = 0; number < 16; ++number) registers.U64(number == 6 ? kStack + 16 : kStack);
  ByteWriter stack;
  for (uint64_t frame = 1; frame < 12; ++frame) stack.U64(kStack + 16 * frame).U64(frame * 3);
  Seeds seeds;
  // A frame with a pointer, and one whose address is an expression, as in a PLT.
  for (const char* program : {"410e108602430d060a480c07080b", "0e10460f0b770880003f1a3b2a332422"}) {
    for (const uint64_t start : {2, 5}) {
      seeds.push_back(fmt::format(
          "{1}{0}{2}{0}{3}{0}{4}{0}{5}", kPartBreak, hex("017a5200017810011b0c07089001"),
          hex(std::string("001000004000000000") + program),
          hex("f30f1efa554889e541574883ec18c5f877e8000000007402ffe04883c418415f5dc3cccc"),
          ByteWriter(registers).U64(start).U64(start).U64(3).U64(6).bytes(), stack.bytes()));
    }
  }
  return seeds;
}

Seeds LabelSeeds(const std::string& /*folder*/) {
  return {R"toml([[auto_labels]]
nameTemplate = "{Class}.{method}"
funcPrefixTemplates = ["mozilla::dom::{Class}_Binding::{method}(",
  'blink::(anonymous namespace)::v8_{Class:blink_snake}::{method:pascal}Attribute']
)toml",
          "[[labels]]\r\nname = \"JS\"\r\nkinds = [\"js\"]\r\ntiers = [\"ion\"]\r\n"
          "funcPrefixes = [\"js::\"] # größe\r\n"};
}

Seeds SmallTextSeeds(const std::string& /*folder*/) {
  return {"1.5s",
          "64KiB",
          "JS:*'f https://user@example.com:8080/größe/app.js?a=%20#b:3:14",
          "Ion: f (file:///home/anna/app.js line 4 > eval:3:14)",
          "wasm-function[12]-12-liftoff",
          "_ZN2js3RunIiEEvT_.cold.1",
          "?Paint@Canvas@gfx@@QEAAXH@Z",
          "_RNvCs1234_7mycrate3foo",
          R"(C:\Users\anna\App\x.dll \\host\share\名前)",
          "C:\\cache*https://example.com/symbols;cache*C:\\more",
          "12 (a) b) S 1 12 12 0 -1 4194560 1 0 0 0 1 2 0 0 20 0 1 0 345 1",
          "Name:\tnode\nNSpid:\t12\t1\n",
          "7f00-7f80 r-xp 00001000 08:01 1234   /lib/a b.so (deleted)\n",
          "module 16384 0 - Live 0xffffffffc0000000\n"};
}

Seeds ViewerQuerySeeds(const std::string& /*folder*/) {
  return {"overview",
          "timeline?from=0&to=50000000&buckets=10&threads=0,1&processes=0&markerThreads=1&curves=0",
          "changes?from=1000000&to=47000000&threads=1",
          "rise?curve=0&from=0&to=50000000",
          "markers?limit=5&search=Pa&during=Paint",
          "space?to=20000000&space=0&low=10000&high=50000&parts=100&toScale=1",
          "tree?metric=heap-live&allocator=*&up=1&focus=1&parts=100&depth=3&lines=1",
          "tree?metric=wait&state=blocked&path=p0,1&search=app",
          "functions?metric=vm-committed&sort=total&limit=5",
          "scripts?idle=1",
          "function?function=1",
          "history?function=1&metric=heap-live&buckets=10",
          "stack?stack=1&lines=1"};
}

Seeds SpeedometerArchiveSeeds(const std::string& /*folder*/) {
  std::string list = DataFile("archive-version1/manifest.json");
  for (const char* cycle : {"old/cycle-0001", "new/cycle-0001", "old/cycle-0002", "new/cycle-0002"})
    list += "," + DataFile(fmt::format("archive-version1/{}.json", cycle));
  return {"[" + list + "]"};
}

}  // namespace tracelode::fuzz
