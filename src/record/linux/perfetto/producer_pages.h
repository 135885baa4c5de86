#pragma once

#include <cstdint>
#include <span>

#include "formats/perfetto/chunk_assembler.h"
#include "record/linux/os/descriptor.h"
#include "record/linux/os/shared_memory.h"

namespace tracelode::record {

// The memory that a Perfetto producer writes its chunks into, as shared_memory_abi.h lays it out.
class ProducerPages {
 public:
  // Large pages mean few messages. Only those that are used take memory.
  static constexpr size_t kPageBytes = size_t{32} << 10;

  explicit ProducerPages(perfetto::ChunkAssembler& chunks) : chunks_(chunks) {}

  // Returns the file to send to the producer, which is invalid on failure. The rest needs this
  // first.
  Descriptor Create();

  // Passes a chunk on and frees it, if there is such a one and it is complete.
  void Take(uint64_t page, uint64_t number);
  void TakeAll();
  // Passes on what is new in the chunks that the producer still holds.
  void PeekAll();

 private:
  std::span<uint8_t> ChunkAt(uint64_t page, uint64_t number, uint32_t state) const;

  perfetto::ChunkAssembler& chunks_;
  SharedMemory memory_;
};

}  // namespace tracelode::record
