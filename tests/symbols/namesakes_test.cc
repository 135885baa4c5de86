#include <fmt/core.h>

#include "support/symbols/sample_library.h"

// Functions that share a name, and names that share code.
namespace tracelode::test {
namespace {

using testing::ElementsAre;
using testing::MatchesRegex;

// Builds lib.so from a.c and b.c, which each have a static function named helper.
class TwoHelpers : public TempFolder {
 public:
  TwoHelpers(const std::string& flags, int blank_lines) {
    for (const char* name : {"a", "b"}) {
      Write(fmt::format("{}.c", name),
            fmt::format("{1}static int helper(int x) {{ return x * '{0}'; }}\nint call_{0}(int x) "
                        "{{ return helper(x); }}\n",
                        name, std::string(blank_lines, '\n')));
    }
    Shell("gcc -shared -fPIC -Wl,--build-id a.c b.c -o lib.so " + flags);
  }

  std::string Sampled(int in_a, int in_b) const {
    std::vector<uint64_t> offsets(in_a, Offset("helper", 1));
    offsets.insert(offsets.end(), in_b, Offset("helper", 2));
    return SampledElf(PathOf("lib.so"),
                      Shell("readelf -n lib.so | awk '/Build ID/ { printf \"%s\", $3 }'"), offsets);
  }

 private:
  uint64_t Offset(const std::string& name, int which) const {
    return std::stoull(Shell(fmt::format("nm -n lib.so | grep ' {}$' | sed -n {}p", name, which)),
                       nullptr, 16);
  }
};

Words LabelsOf(const Json& report) {
  Words labels;
  for (const Json& function : report["functions"]) labels.push_back(function["label"]);
  return labels;
}

TEST(Namesakes, StaticsAreTwoRowsWithAndWithoutDwarf) {
  const TwoHelpers with_dwarf("-g", 0);
  const FileOf saved(FileOf(with_dwarf.Sampled(3, 1)).Saved());
  EXPECT_EQ(saved.Folded({"--no-symbols"}), (Counts{{"app (100);lib.so!helper (a.c:1)", 3},
                                                    {"app (100);lib.so!helper (b.c:1)", 1}}));
  EXPECT_EQ(FileOf(with_dwarf.Sampled(3, 0)).Folded(), (Counts{{"app (100);lib.so!helper", 3}}));
  const TwoHelpers plain("", 0);
  EXPECT_EQ(FileOf(plain.Sampled(3, 1)).Folded(),
            (Counts{{"app (100);lib.so!helper (a.c)", 3}, {"app (100);lib.so!helper (b.c)", 1}}));
}

TEST(Namesakes, DiffMatchesThemAcrossAnEdit) {
  const TwoHelpers before("-g", 0);
  const TwoHelpers after("-g", 5);
  const Json diff = Json::parse(Tracelode({"diff", FileOf(before.Sampled(3, 1)).path(),
                                           FileOf(after.Sampled(1, 7)).path(), "--json"})
                                    .out);
  ASSERT_EQ(diff["rows"].size(), 2U) << diff;
  EXPECT_EQ(diff["rows"][0]["label"], "lib.so!helper (b.c:6)");
  EXPECT_EQ(diff["rows"][0]["label_before"], "lib.so!helper (b.c:1)");
}

TEST(Namesakes, PdbKeepsOverloadsApartAndMarksFoldedCode) {
  const WindowsLibrary library;
  library.Write("paint.cc",
                "__declspec(dllexport) int work(int x) { return x * 7; }\n"
                "__declspec(dllexport) int work(char* x) { return *x * 9; }\n"
                "__declspec(dllexport) int width() { return 0; }\n"
                "__declspec(dllexport) int height() { return 0; }\n");
  library.Shell(
      "clang++-14 --target=x86_64-pc-windows-msvc -O2 -ffunction-sections -g -gcodeview -c "
      "paint.cc && "
      "lld-link-14 /dll /noentry /debug /nodefaultlib /opt:icf /map:paint.map paint.o");
  const std::string guid = library.Shell(
      "llvm-pdbutil-19 dump --summary paint.pdb | grep GUID | tr -dc '0-9A-F' | tail -c 32");
  Trace trace;
  const ModuleIndex module = trace.modules.Intern({.path = trace.strings.Intern("paint.dll"),
                                                   .debug_file = trace.strings.Intern("paint.pdb"),
                                                   .debug_id = trace.strings.Intern(guid + "1")});
  TimeNs time = 0;
  for (const char* symbol :
       {"work@@YAHH", "work@@YAHH", "work@@YAHH", "work@@YAHPEAD", "work@@YAHPEAD", "width@"})
    AddSample(trace, ++time, {Frame::Native(module, library.OffsetOf(symbol), false)});
  EXPECT_THAT(LabelsOf(FileOf(TlodeBytes(trace)).Report({"--symbols", library.path()})),
              ElementsAre("paint.dll!work (paint.cc:1)", "paint.dll!work (paint.cc:2)",
                          MatchesRegex(R"(paint.dll!(width|height) \[folded\])")));
}

TEST(Namesakes, BreakpadTellsThemByTheirFiles) {
  const TempFolder folder;
  folder.Write(
      "app.sym",
      "MODULE windows x86_64 000000000000000000000000000000011 app.pdb\nFILE 0 a.c\nFILE 1 b.c\n"
      "FUNC 10 10 0 helper\n10 10 1 0\nFUNC 20 10 0 helper\n20 10 1 1\nFUNC m 30 10 0 get\n30 10 2 "
      "1\n");
  const Scenario trace(
      WithApp("0s image.load pid=100 base=0x800000 size=0x1000 path=app.dll pdb=app.pdb\n"
              "1ms sample tid=1 stack=0x800010\n2ms sample tid=1 stack=0x800020\n3ms sample tid=1 "
              "stack=0x800030"));
  EXPECT_THAT(LabelsOf(trace.Report({"--symbols", folder.path()})),
              ElementsAre("app.dll!get [folded]", "app.dll!helper", "app.dll!helper (b.c)"));
}

TEST(FoldedCode, IsMarkedAndALoneExportDoesNotNameIt) {
  const TempFolder folder;
  std::string source =
      "int tunable(void) { return 0; }\nstatic int is_ready(void) { return 0; }\nvoid* all[] = "
      "{is_ready};\n";
  for (int i = 1; i <= 20; ++i)
    source += fmt::format("__attribute__((used)) static int f{0}(void) {{ return {0}; }}\n", i);
  folder.Write("a.c", source);
  folder.Shell(
      "clang-14 -O2 -g -ffunction-sections -shared -fPIC -fuse-ld=lld -Wl,--icf=all,--build-id a.c "
      "-o lib.so");
  const uint64_t offset = std::stoull(folder.Shell("nm lib.so | grep is_ready"), nullptr, 16);
  const FileOf trace(SampledElf(
      folder.PathOf("lib.so"),
      folder.Shell("readelf -n lib.so | awk '/Build ID/ { printf \"%s\", $3 }'"), {offset}));
  EXPECT_THAT(LabelsOf(trace.Report()),
              ElementsAre(MatchesRegex(R"(lib.so!(tunable|is_ready) \[folded\])")));
  EXPECT_EQ(trace.Report()["functions"][0]["folded"], true);
  folder.Shell("strip lib.so");
  EXPECT_THAT(LabelsOf(trace.Report()), ElementsAre("lib.so!" + Hex(offset)));
}

TEST(MiniDebugInfo, NamesWhatTheExportsLack) {
  const TempFolder folder;
  folder.Write(
      "a.c",
      "static int hidden(int x) { return x * 3; }\nint shown(int x) { return hidden(x); }\n");
  folder.Shell("gcc -shared -fPIC a.c -o lib.so");
  const auto offset_of = [&](const std::string& name) {
    return std::stoull(folder.Shell("nm lib.so | grep " + name), nullptr, 16);
  };
  const uint64_t hidden = offset_of("hidden");
  const uint64_t shown = offset_of("shown");
  folder.Shell(
      "objcopy --only-keep-debug lib.so mini && objcopy -S --keep-symbol hidden mini && xz mini && "
      "strip lib.so && objcopy --add-section .gnu_debugdata=mini.xz lib.so");
  EXPECT_THAT(FunctionsAt(folder.PathOf("lib.so"), hidden), ElementsAre("hidden"));
  EXPECT_THAT(FunctionsAt(folder.PathOf("lib.so"), shown), ElementsAre("shown"));
}

TEST(PltStubs, AreNamedAsObjdumpDoes) {
  const TempFolder folder;
  folder.Write("a.c",
               "int first(void), second(void), taken(void);\nvoid* address(void) { return taken; "
               "}\nint all(void) { return first() + second() + taken(); }\n");
  for (const char* flags : {"", "-fcf-protection -Wl,-z,ibtplt,-z,now"}) {
    folder.Shell(fmt::format("gcc -O2 -shared -fPIC a.c -o lib.so {}", flags));
    for (const std::string name : {"first@plt", "second@plt", "taken@plt"}) {
      const uint64_t offset =
          std::stoull(folder.Shell("objdump -d lib.so | grep '<" + name + ">:'"), nullptr, 16);
      EXPECT_THAT(FunctionsAt(folder.PathOf("lib.so"), offset + 1), ElementsAre(name)) << flags;
    }
  }
}

}  // namespace
}  // namespace tracelode::test
