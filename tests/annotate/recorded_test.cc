#include <fmt/core.h>

#include "support/annotations.h"
#include "support/record/recorded_page.h"

namespace tracelode::test {
namespace {

using testing::HasSubstr;

// The self weights that 'report --lines' gives the function's lines.
std::map<int64_t, int64_t> ReportedLines(const Files& trace, const std::string& name,
                                         Words options = {}) {
  options.emplace_back("--lines");
  const Json report = trace.Report(options);
  std::map<int64_t, int64_t> lines;
  for (const Json& row : report["functions"]) {
    // With a column, it is the function's own place, which stands for no line.
    if (row["name"] == name && row["self"] > 0 && !row.contains("column"))
      lines[row["line"]] = row["self"];
  }
  return lines;
}

std::map<int64_t, int64_t> SelfByLine(const Json& rows) {
  std::map<int64_t, int64_t> lines;
  for (const Json& row : rows) {
    if (row["self"] > 0 && row.contains("line")) lines[row["line"]] += row["self"].get<int64_t>();
  }
  return lines;
}

TEST(RecordAnnotate, ANativeFunctionByTimeAndByBytes) {
  Recorded trace;
  trace.Write("work.c", R"(#include <stdlib.h>
volatile unsigned long sink;
void* volatile kept;
__attribute__((noinline)) void work(void) {
  for (unsigned long i = 1; i < 90000000; i++) sink = sink / i + 3;
  kept = malloc(1000);
  kept = malloc(3000);
}
int main(void) { work(); }
)");
  trace.Shell("gcc -O1 -g work.c -o work");
  ASSERT_EQ(trace.Record({"--heap=all", "--", "./work"}), 0) << trace.Log();
  const Json source = Annotate(trace, "work");
  const Json assembly = Annotate(trace, "work", {"--asm"});
  EXPECT_EQ(source["files"][0]["proof"], "checksum");
  EXPECT_GT(SelfByLine(source["lines"])[5], 20);
  EXPECT_EQ(SelfByLine(source["lines"]), ReportedLines(trace, "work"));
  EXPECT_EQ(SelfByLine(assembly["instructions"]), ReportedLines(trace, "work"));
  EXPECT_EQ(InstructionsOf(assembly),
            ParseObjdump(trace.Shell("objdump --disassemble=work -M intel --insn-width=16 work")));
  EXPECT_EQ(WeightedLines(Annotate(trace, "work", {"--metric", "heap-total"})),
            (Counts{{"6:   kept = malloc(1000);", 1000}, {"7:   kept = malloc(3000);", 3000}}));

  // An edit after the recording, and then the same edit before one.
  trace.Shell("sed -i s/3000/4000/ work.c");
  EXPECT_THAT(Annotate(trace, "work")["files"][0]["note"], HasSubstr("checksum differs"));
  ASSERT_EQ(trace.Record({"--", "./work"}), 0) << trace.Log();
  trace.Shell("touch work");
  EXPECT_THAT(Annotate(trace, "work")["files"][0]["note"], HasSubstr("is newer than"));
}

constexpr const char* kSpinScript = R"(function spin(rounds) {
  let sum = 0;
  for (let i = 1; i < rounds; i++) {
    sum = (sum + i) % 1000003;
  }
  return sum;
}
for (const end = Date.now() + 400; Date.now() < end; ) globalThis.sum = spin(1e5);
)";

TEST(RecordAnnotate, NodesCodeIsWhatItsJitdumpHeld) {
  Recorded trace;
  trace.Write("spin.js", kSpinScript);
  ASSERT_EQ(trace.Record({"--", "node", "--perf-prof", "spin.js"}), 0) << trace.Log();
  const Json source = Annotate(trace, "spin");
  EXPECT_EQ(source["files"][0]["proof"], "checksum");
  EXPECT_GT(WeightedLines(source)["4:     sum = (sum + i) % 1000003;"], 50);
  EXPECT_EQ(SelfByLine(source["lines"]), ReportedLines(trace, "spin"));

  const Json assembly = Annotate(trace, "spin", {"--asm"});
  EXPECT_EQ(SelfByLine(assembly["instructions"]), ReportedLines(trace, "spin"));
  std::string code;
  for (const auto& [address, bytes] : WithoutMnemonics(InstructionsOf(assembly))) {
    for (size_t digit = 0; digit < bytes.size(); digit += 2)
      code += static_cast<char>(std::stoi(bytes.substr(digit, 2), nullptr, 16));
  }
  const std::string jitdump = trace.Shell("cat jit-*.dump");
  EXPECT_NE(jitdump.find(code), std::string::npos);
  EXPECT_LT(ReadFile(trace.path()).size(), jitdump.size() / 10) << "only sampled code is kept";
  trace.Write("code", code);
  EXPECT_EQ(WithoutMnemonics(InstructionsOf(assembly)),
            WithoutMnemonics(ParseObjdump(trace.Shell(fmt::format(
                "objdump -D -z -b binary -m i386:x86-64 --insn-width=16 --adjust-vma={} code",
                assembly["blocks"][0]["address"].get<std::string>())))));

  trace.Shell("rm spin.js");
  EXPECT_EQ(Annotate(trace, "spin")["files"][0]["proof"], "none") << "no text is kept unasked";
}

TEST(RecordAnnotate, ASourceMapLeadsToTheTextThatWasBuilt) {
  SKIP_WITHOUT_NODE_COLUMNS();
  Recorded trace;
  trace.Write("spin.ts", std::string("type Unused = number;\n") + kSpinScript);
  trace.Shell("esbuild spin.ts --bundle --minify --sourcemap --log-level=error --outfile=out.js");
  trace.Shell("sed -i s/1000003/7/ spin.ts");
  const std::string hot_line = "5:     sum = (sum + i) % 1000003;";
  ASSERT_EQ(trace.Record({"--", "node", "out.js"}), 0) << trace.Log();
  EXPECT_GT(WeightedLines(Annotate(trace, "spin"))[hot_line], 50);

  ASSERT_EQ(trace.Record({"--keep-scripts", "--", "node", "out.js"}), 0) << trace.Log();
  trace.Shell("rm spin.ts out.js out.js.map");
  EXPECT_GT(WeightedLines(Annotate(trace, "spin"))[hot_line], 50);
}

TEST(RecordAnnotate, ChromiumGivesItsScriptsAlsoThoseInsideAPage) {
  RecordedPage trace("leaks.js");
  trace.Write(
      "page.html",
      fmt::format(
          "<meta charset=utf-8>\n<p>Hello\n<script>\n// 🛒🛒🛒\n\n{}fetch('/done')</script>",
          kSpinScript));
  trace.RecordUntilDone({"--keep-scripts", "--no-symbols"}, ChromiumCommand(trace.url()));
  ASSERT_EQ(trace.Interrupt(), 0) << trace.Log();
  trace.Shell("rm page.html");
  const Json spin = Annotate(trace, "spin", {"--no-symbols"});
  EXPECT_EQ(spin["files"][0]["proof"], "kept");
  EXPECT_EQ(FindBy(spin["lines"], "line", 6)["text"], "function spin(rounds) {");
  EXPECT_EQ(spin["lines"].size(), 7);
}

}  // namespace
}  // namespace tracelode::test
