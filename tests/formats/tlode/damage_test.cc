// Builds its chunks from docs/internals/tlode.md, not with the writer.
#include <fmt/core.h>

#include "base/archive/inflate.h"
#include "large_trace.h"
#include "support/byte_writer.h"
#include "support/harness.h"
#include "support/symbols/msf_editor.h"
#include "support/symbols/sample_library.h"

namespace tracelode::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Key;

struct StoredChunk {
  std::string kind;
  size_t offset = 0;
  size_t size = 0;
  std::string content;
};

std::vector<StoredChunk> ChunksOf(const std::string& file) {
  std::vector<StoredChunk> chunks;
  for (size_t offset = 12; offset < file.size(); offset += chunks.back().size) {
    std::string content = file.substr(offset + 28, NumberAt(file, offset + 12, 4));
    chunks.push_back({file.substr(offset + 4, 4), offset, 28 + content.size()});
    std::vector<uint8_t> expanded(NumberAt(file, offset + 16, 4));
    if (expanded.size() > content.size() && InflateExactly(AsBytes(content), expanded))
      content = AsText(expanded);
    chunks.back().content = content;
  }
  return chunks;
}

std::string PlainChunk(const std::string& kind, const std::string& content) {
  ByteWriter chunk;
  chunk.Raw("\xF7TLc")
      .Raw(kind)
      .U32(0)
      .U32(content.size())
      .U32(content.size())
      .U32(ExtendCrc32(0, AsBytes(content)));
  return chunk.U32(ExtendCrc32(0, AsBytes(chunk.bytes()))).Raw(content).bytes();
}

std::string SmallTlode() {
  return Scenario(RichScenario()).Saved();
}

std::string TlodeOfManyChunks() {
  const TempFolder folder;
  const Files trace({folder.PathOf("busy.etl")});
  bench::WriteLargeTrace({.samples = 40'000, .repeated_stacks = 500, .jit_methods = 100},
                         trace.path());
  return trace.Saved();
}

TEST(TlodeDamage, CutFileOpensUpToItsLastWholeChunk) {
  const std::string whole = TlodeOfManyChunks();
  const Counts all = FileOf(whole).Folded();
  int64_t samples = 0;
  int sample_chunks = 0;
  for (const StoredChunk& chunk : ChunksOf(whole)) {
    const FileOf cut(whole.substr(0, chunk.offset + chunk.size - 1));
    const Counts stacks = cut.Folded();
    EXPECT_EQ(cut.Problems(), (Counts{{"truncated_tlode", 1}}));
    EXPECT_EQ(Sum(stacks), samples) << chunk.kind;
    for (const auto& [stack, weight] : stacks) ASSERT_LE(weight, all.at(stack));
    if (chunk.kind != "SAMP") continue;
    ByteReader header(AsBytes(chunk.content));
    header.Varint();
    samples += static_cast<int64_t>(header.Varint());
    ++sample_chunks;
  }
  EXPECT_EQ(samples, 40'000);
  EXPECT_GT(sample_chunks, 2);
}

TEST(TlodeDamage, EveryCutAndEveryChangedByteIsReported) {
  const std::string whole = SmallTlode();
  for (size_t position = 1; position < whole.size(); ++position) {
    const FileOf cut(whole.substr(0, position));
    if (position < 12) {
      ASSERT_TRUE(IsRefused(cut.Try("info"), 1, "cut off inside its header"));
      continue;
    }
    ASSERT_THAT(cut.Problems(), Contains(Key("truncated_tlode"))) << position;
    std::string changed = whole;
    changed[position] ^= 0x10;
    ASSERT_THAT(FileOf(changed).Problems(), Contains(Key("damaged_chunks"))) << position;
  }
}

TEST(TlodeDamage, LostChunkNeverChangesAName) {
  const std::string whole = TlodeOfManyChunks();
  const Json sound = FileOf(whole).Report()["functions"];
  std::map<std::string, int64_t> totals;
  for (const Json& function : sound) totals[function["label"]] = function["total"];

  std::set<std::string> kinds;
  for (const StoredChunk& chunk : ChunksOf(whole)) {
    if (!kinds.insert(chunk.kind).second) continue;
    std::string changed = whole;
    changed[chunk.offset + 5] ^= 1;
    const Json report = FileOf(changed).Report();
    EXPECT_EQ(report["total"] == 40'000, chunk.kind != "SAMP") << chunk.kind;
    for (const Json& function : report["functions"]) {
      const std::string label = function["label"];
      if (label == "[truncated]" || label.find("[lost]") != std::string::npos) continue;
      ASSERT_LE(function["total"], totals.at(label)) << chunk.kind;
    }
  }
}

TEST(TlodeDamage, UnknownChunksAndColumnsAreSkippedAndReported) {
  const std::string whole = SmallTlode();
  std::string later = whole.substr(0, 12) + PlainChunk("NOVL", "a table of a later version");
  for (const StoredChunk& chunk : ChunksOf(whole)) {
    later += PlainChunk(chunk.kind, chunk.content + (chunk.kind == "SAMP" ? "\5\1\1\1\1\1" : ""));
  }
  const FileOf file(later);
  EXPECT_EQ(file.Folded(), FileOf(whole).Folded());
  EXPECT_EQ(file.Problems()["unknown_chunks"], 2);
  EXPECT_THAT(ProblemMessage(file.Info(), "unknown_chunks"), HasSubstr("NOVL, columns of SAMP"));

  Patch(later, 8, 2, 4);
  EXPECT_TRUE(IsRefused(FileOf(later).Try("info"), 1, "of format version 2"));
}

TEST(TlodeDamage, RowsNeedAllTheirColumns) {
  // Three markers, and only a column of times.
  const FileOf file(SmallTlode().substr(0, 12) +
                    PlainChunk("MARK", ByteWriter().Hex("000303000000").bytes()) +
                    PlainChunk("DONE", ""));
  EXPECT_EQ(file.Info()["marker_count"], 0);
  EXPECT_EQ(file.Problems(), (Counts{{"damaged_chunks", 1}}));
}

}  // namespace
}  // namespace tracelode::test
