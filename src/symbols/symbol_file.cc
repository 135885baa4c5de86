#include "symbols/symbol_file.h"

#include <fmt/core.h>

#include <utility>

#include "base/archive/cabinet.h"
#include "base/archive/inflate.h"
#include "base/error.h"
#include "base/io/file_type.h"
#include "base/io/inputs.h"
#include "base/text/text_encoding.h"
#include "binary/pe_file.h"
#include "symbols/files/breakpad_symbols.h"
#include "symbols/files/elf_symbols.h"
#include "symbols/files/pe_symbols.h"
#include "symbols/pdb/msf_file.h"
#include "symbols/pdb/pdb_symbols.h"

namespace tracelode {
namespace {

[[noreturn]] void RefuseUnknownFormat(Bytes head) {
  if (head.empty()) throw Error("is empty");
  if (AsText(head).starts_with("BSJB"))
    throw Error("is a portable PDB, which names no native code");
  if (AsText(head).starts_with("Microsoft MSFZ")) {
    throw Error("is a compressed (MSFZ) PDB, which Tracelode does not read");
  }
  if (AsText(head).starts_with("Microsoft C/C++ program database 2")) {
    throw Error("is a PDB in the format of Visual C++ 6, which Tracelode does not read");
  }
  if (const std::optional<std::string_view> other = DescribeOtherFile(head)) {
    throw Error(fmt::format("is {}, not a symbol file", *other));
  }
  throw Error("is not a PDB, PE, ELF or Breakpad file");
}

}  // namespace

SharedSource Decompressed(SharedSource source) {
  const std::vector<uint8_t> head = source->Read(0, kHeadSize);
  if (!IsGzip(head) && !IsCabinet(head)) return AsUtf8(std::move(source));

  Spool spool;
  uint64_t budget = ExpansionBudget(source->size());
  const ByteSink sink = SpoolWithin(budget, spool);
  Progress unseen;
  const StreamEnd end = IsGzip(head) ? Inflate(*source, DeflateWrapper::kGzip, sink, unseen).end
                                     : ExpandCabinet(*source, sink);
  if (end == StreamEnd::kStopped) throw Error("expands to more than any real symbol file would");
  if (end != StreamEnd::kComplete) throw Error("is cut short or damaged");
  return AsUtf8(spool.Finish());
}

std::unique_ptr<SymbolFile> OpenSymbolFile(SymbolInput input, uint64_t image_size) {
  if (SharedSource plain = Decompressed(input.source); plain != input.source) {
    input = {input.name, std::move(plain)};
  }
  const std::vector<uint8_t> head = input.source->Read(0, kHeadSize);
  if (pdb::MsfFile::StartsLike(head)) return pdb::OpenPdbSymbols(input.source, image_size);
  if (PeFile::StartsLike(head)) return OpenPeSymbols(input.source);
  if (ElfFile::StartsLike(head)) return OpenElfSymbols(input);
  if (StartsLikeBreakpad(head)) return OpenBreakpadSymbols(input.source);
  RefuseUnknownFormat(head);
}

}  // namespace tracelode
