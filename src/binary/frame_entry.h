#pragma once

#include <cstdint>
#include <optional>

#include "base/io/byte_reader.h"

// The entries of .eh_frame. Their programs say how to leave a frame, and src/unwind runs them.
// Nothing here allocates, so that the probe can use it.
namespace tracelode {

// .eh_frame_hdr starts with this: version 1, with the encodings that every linker uses. A pointer
// and the count of its rows follow.
constexpr uint32_t kUsualFrameIndex = 0x3B031B01;
constexpr size_t kFrameIndexHeaderSize = 12;

// Both count from the start of the index.
struct FrameIndexRow {
  int32_t code = 0;
  int32_t entry = 0;
};

// What several functions share: DWARF's CIE.
struct CommonFrameEntry {
  uint64_t code_alignment = 0;
  int64_t data_alignment = 0;
  uint64_t return_column = 0;
  uint8_t address_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  Bytes program;
};

// One function: DWARF's FDE.
struct FrameEntry {
  uint64_t begin = 0;
  uint64_t size = 0;
  Bytes program;
};

// For these two, `entry` starts after the length and the id. `address` is where that is loaded.
std::optional<CommonFrameEntry> ParseCommonFrameEntry(ByteReader entry, size_t pointer_size);
std::optional<FrameEntry> ParseFrameEntry(ByteReader entry, uint64_t address,
                                          const CommonFrameEntry& common, size_t pointer_size);

}  // namespace tracelode
