#include "symbols/pdb/compiland_lines.h"

#include <algorithm>
#include <array>

#include "base/containers/search.h"
#include "symbols/pdb/codeview.h"
#include "symbols/pdb/dbi_stream.h"
#include "symbols/sources/source_file.h"

namespace tracelode::pdb {

CompilandLines::CompilandLines(Bytes subsections) {
  ForEachSubsection(subsections, [&](uint32_t kind, Bytes content) {
    if (kind == kFilesSubsection) files_ = content;
    if (kind == kImportsSubsection) imports_ = content;
    if (kind == kInlineeLinesSubsection) AddDefinitions(ByteReader(content));
    if (kind != kLinesSubsection) return;
    const uint64_t begin =
        SectionOffset{LoadOrZero<uint16_t>(content, 4), LoadOrZero<uint32_t>(content, 0)}.Key();
    blocks_.push_back({begin, begin + LoadOrZero<uint32_t>(content, 8), SliceOf(content, 12)});
  });
  SortBy(blocks_, &Block::begin);
}

void CompilandLines::AddDefinitions(ByteReader table) {
  const bool lists_more_files = table.U32() == 1;
  while (table.remaining() >= 12) {
    const uint32_t inlinee = table.U32();
    definitions_.try_emplace(inlinee, table.Read<FileLine>());
    if (lists_more_files) table.Skip(uint64_t{table.U32()} * 4);
  }
}

FileLine CompilandLines::At(uint64_t address) {
  const Block* block = RowContaining(blocks_, address);
  if (block == nullptr) return {};
  if (block != decoded_) Decode(*block);
  if (rows_.empty()) return {};
  // Of several lines that start at the very address, the first counts, as in LLVM. So does the
  // procedure's first line before its own start: clang gives none there if inlined code comes
  // first.
  const auto row = std::partition_point(rows_.begin(), rows_.end(),
                                        [&](const Row& other) { return other.address < address; });
  const bool starts_here = row != rows_.end() && row->address == address;
  return starts_here || row == rows_.begin() ? row->source : row[-1].source;
}

void CompilandLines::Decode(const Block& block) {
  // These two tell a debugger to step over or into the code.
  constexpr uint32_t kHiddenLine = 0xFEEFEE;
  constexpr uint32_t kOtherHiddenLine = 0xF00F00;
  constexpr size_t kHeaderSize = 12;
  decoded_ = &block;
  rows_.clear();
  for (ByteReader files(block.files); files.remaining() >= kHeaderSize;) {
    const uint32_t file = files.U32();
    const uint32_t count = files.U32();
    ByteReader lines(files.Take(files.U32() - kHeaderSize));  // Columns may follow the lines.
    for (uint32_t i = 0; i < count && lines.remaining() >= 8; ++i) {
      const uint32_t offset = lines.U32();
      const uint32_t line = lines.U32() & 0xFFFFFF;
      const bool is_hidden = line == kHiddenLine || line == kOtherHiddenLine;
      rows_.push_back({block.begin + offset, {file, is_hidden ? 0 : line}});
    }
  }
  SortBy(rows_, &Row::address);
}

std::string CompilandLines::ChecksumOfFile(uint32_t file) const {
  constexpr auto kKinds = std::to_array({DigestKind::kMd5, DigestKind::kSha1, DigestKind::kSha256});
  ByteReader entry(SliceOf(files_, uint64_t{file} + 4));
  const uint8_t size = entry.U8();
  const uint8_t kind = entry.U8();
  const Bytes digest = entry.Take(size);
  if (!entry.ok() || kind == 0 || kind > kKinds.size()) return "";
  return ChecksumText(kKinds[kind - 1], digest);
}

FileLine CompilandLines::DefinitionOf(uint32_t inlinee) const {
  const auto found = definitions_.find(inlinee);
  return found == definitions_.end() ? FileLine() : found->second;
}

ImportedId CompilandLines::Import(uint32_t id) const {
  ByteReader reader(imports_);
  for (uint32_t compilands_before = id >> 20 & 0x7FF; reader.ok(); --compilands_before) {
    const uint32_t name = reader.U32();
    const Bytes ids = reader.Take(uint64_t{reader.U32()} * 4);
    if (compilands_before == 0) return {name, LoadOrZero<uint32_t>(ids, (id & 0xFFFFF) * 4)};
  }
  return {};
}

}  // namespace tracelode::pdb
