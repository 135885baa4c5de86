#include "support/harness.h"
#include "trace/code/script_positions.h"

namespace tracelode::test {
namespace {

// A table's place in the file is its index.
struct LineTables : JitCodeFile {
  std::vector<JitLine> ReadLines(uint64_t position, uint64_t /*code_size*/,
                                 std::string_view /*url*/) const override {
    return tables.at(position);
  }
  std::vector<uint8_t> ReadCode(uint64_t /*position*/, uint64_t /*size*/) const override {
    return {};
  }
  Processor processor() const override { return {}; }

  std::vector<std::vector<JitLine>> tables;
};

JitLine At(uint32_t line, uint32_t column) {
  return {.line = line, .column = column};
}

TEST(ScriptPositions, AnInlinedRowGoesToTheOneFunctionThatHasItsWholeRun) {
  LineTables file;
  ScriptPositions positions;
  const auto add = [&](const char* name, std::vector<JitLine> rows) {
    positions.Add({.name = {name}, .file = &file, .line_position = file.tables.size()});
    file.tables.push_back(std::move(rows));
  };
  // "" for a row of outer's own, and "?" for one that has lost its line.
  const auto owners_of = [&](std::vector<JitLine> rows) {
    Trace trace;
    positions.Attribute(ParseJitName("JS:*outer a.js:1:1"), rows, trace);
    std::vector<std::string> owners;
    for (const JitLine& row : rows) {
      const char* otherwise = row.line == 0 ? "?" : "";
      owners.emplace_back(row.inlined.valid() ? trace.strings[trace.jit_functions[row.inlined].name]
                                              : otherwise);
    }
    return owners;
  };
  using testing::ElementsAre;
  add("JS:^outer a.js:1:1", {At(2, 9), At(0, 0), At(2, 3)});
  add("JS:^callee b.js:6:1", {At(8, 5), At(7, 5), At(8, 5), At(2, 3)});
  add("JS:^rival c.js:6:1", {At(7, 5), At(9, 1)});
  EXPECT_THAT(owners_of({At(2, 3), At(7, 5), At(8, 5), At(2, 9), At(30, 1)}),
              ElementsAre("", "callee", "callee", "", "?"));
  EXPECT_THAT(owners_of({At(7, 5), At(9, 1)}), ElementsAre("rival", "rival"));
  EXPECT_THAT(owners_of({At(7, 5)}), ElementsAre("?"));

  add("JS:^later d.js:29:1", {At(30, 1)});
  EXPECT_THAT(owners_of({At(30, 1)}), ElementsAre("later"));
}

}  // namespace
}  // namespace tracelode::test
