#include "formats/perfetto/chunk_assembler.h"
#include "formats/perfetto/packet_reader.h"
#include "support/byte_writer.h"
#include "support/harness.h"
#include "support/jit_lookup.h"

namespace tracelode::test {
namespace {

using testing::ElementsAre;

enum ChunkFlag { kFromPrevious = 1, kIntoNext = 2, kUnpatched = 4 };

std::vector<uint8_t> ChunkOf(uint32_t id, int flags, const Words& fragments) {
  ByteWriter chunk;
  chunk.U32(id).U16(1).U16(fragments.size() | flags << 10);
  // Sizes are padded to four bytes.
  for (const std::string& fragment : fragments) chunk.U32(0x808080 | fragment.size()).Raw(fragment);
  return {chunk.bytes().begin(), chunk.bytes().end()};
}

class PerfettoChunks : public testing::Test {
 public:
  Words packets;
  perfetto::ChunkAssembler chunks{
      [this](uint16_t, Bytes packet) { packets.emplace_back(AsText(packet)); }};
};

TEST_F(PerfettoChunks, APacketWaitsForItsPartsAndPatches) {
  chunks.AddComplete(ChunkOf(1, kFromPrevious, {"ond", "third"}));
  chunks.AddComplete(ChunkOf(0, kIntoNext | kUnpatched, {"first", "s??"}));
  chunks.Flush();
  EXPECT_THAT(packets, ElementsAre("first"));
  chunks.Patch(1, 0, 14, AsBytes("ec"));
  chunks.Patch(1, 0, 15, AsBytes("beyond the chunk"));
  chunks.EndPatching(1, 0);
  chunks.Flush();
  EXPECT_THAT(packets, ElementsAre("first", "second", "third"));
  EXPECT_EQ(chunks.losses(), 0U);
}

TEST_F(PerfettoChunks, WhatWasPeekedAtIsNotPassedOnAgain) {
  chunks.Peek(ChunkOf(0, 0, {"a", "being written"}));
  chunks.Peek(ChunkOf(0, 0, {"a", "b", "being written"}));
  chunks.AddComplete(ChunkOf(0, 0, {"a", "b", "c", ""}));
  chunks.Flush();
  EXPECT_THAT(packets, ElementsAre("a", "b", "c"));
}

TEST_F(PerfettoChunks, AMissingChunkIsCountedAndJoinsNothingWrongly) {
  chunks.AddComplete(ChunkOf(0, kIntoNext, {"a", "start"}));
  chunks.AddComplete(ChunkOf(2, kFromPrevious, {"end of another", "b"}));
  chunks.Finish();
  EXPECT_THAT(packets, ElementsAre("a", "b"));
  EXPECT_EQ(chunks.losses(), 1U);
}

TEST(V8Packets, NamesMovesAndLosses) {
  const auto names = std::make_shared<LiveCodeResolver>();
  perfetto::PacketReader reader({.monotonic = 1000, .boot = 5000}, names);
  const auto read = [&](uint32_t sequence, const MessageWriter& packet) {
    reader.Read(sequence, AsBytes(packet.bytes()));
  };
  const auto code = [](uint64_t function, uint64_t start) {
    return MessageWriter().Add(3, function).Add(4, 5).Add(5, start).Add(6, 16);
  };
  const MessageWriter interned =
      MessageWriter()
          .Add(31, MessageWriter().Add(1, 7).Add(3, std::string_view("\xB1\x03", 2)))
          .Add(32, MessageWriter().Add(1, 9).Add(2, 7));

  read(2, MessageWriter().Add(8, 5020).Add(58, 6).Add(
              103, MessageWriter().Add(3, 0x1000).Add(4, 0x2000).Add(5, 16)));
  read(1, MessageWriter().Add(8, 1010).Add(99, code(9, 0x1000)).Add(12, interned));
  reader.ApplyMoves();
  EXPECT_EQ(reader.losses(), 0U);
  read(1, MessageWriter().Add(8, 1030).Add(13, 1).Add(42, 1).Add(99, code(9, 0x2000)));
  reader.Read(1, AsBytes("\x0A\x7F"));
  EXPECT_EQ(reader.losses(), 3U);

  Trace trace;
  EXPECT_EQ(JitNameAt(*names, trace, 0x1000, 15), "α");
  EXPECT_EQ(JitNameAt(*names, trace, 0x2000, 25), "α");
  EXPECT_EQ(JitNameAt(*names, trace, 0x2000, 35), "[lost]");
}

}  // namespace
}  // namespace tracelode::test
