#include "symbols/pdb/pdb_texts.h"

#include <fmt/core.h>

#include "base/text/paths.h"
#include "base/text/text.h"
#include "symbols/pdb/codeview.h"

namespace tracelode::pdb {
namespace {

// The info stream ends in a hash table from names to stream numbers.
SharedSource NamedStream(const MsfFile& msf, std::string_view wanted) {
  constexpr size_t kHeaderSize = 28;
  const std::vector<uint8_t> table = msf.Stream(kInfoStream)->Read(kHeaderSize, UINT32_MAX);
  ByteReader reader(table);
  const Bytes texts = reader.Take(reader.U32());
  const uint32_t count = reader.U32();
  reader.Skip(4);                           // Capacity.
  reader.Skip(uint64_t{reader.U32()} * 4);  // Which slots are used.
  reader.Skip(uint64_t{reader.U32()} * 4);  // Which slots were deleted.
  for (uint32_t i = 0; i < count && reader.ok(); ++i) {
    const std::string_view name =
        ByteReader(SliceOf(texts, reader.U32(), wanted.size() + 1)).CString();
    const uint32_t stream = reader.U32();
    if (name == wanted) return msf.Stream(stream);
  }
  return MemorySource({});
}

}  // namespace

std::vector<uint8_t> ReadLineSubsections(const MsfFile& msf, const CompilandEntry& compiland) {
  return msf.Stream(compiland.stream)->Read(compiland.lines_offset, compiland.lines_size);
}

PdbTexts::PdbTexts(const MsfFile& msf, std::span<const CompilandEntry> compilands, Names& names)
    : msf_(msf),
      compilands_(compilands),
      names_(names),
      strings_(CachedSource(SliceSource(NamedStream(msf, "/names"), 12, UINT64_MAX))),
      ids_(msf) {}

StringIndex PdbTexts::Path(uint32_t file, const CompilandLines& user) {
  auto [path, is_new] = paths_.try_emplace(user.NameOfFile(file));
  if (!is_new) return path->second;
  path.value() = names_.AddText(strings_->ReadText(path->first));
  if (std::string checksum = user.ChecksumOfFile(file); path->second.valid() && !checksum.empty())
    names_.checksums[path->second] = std::move(checksum);
  return path->second;
}

FunctionName PdbTexts::Inlinee(uint32_t id, const CompilandLines& user, SourceLine start) {
  if (CompilandLines::IsImported(id)) id = Resolve(user.Import(id));
  auto [inlinee, is_new] = inlinees_.try_emplace(id);
  if (is_new) inlinee.value() = {names_.AddText(ids_.NameOf(id)), ids_.TypeOf(id)};
  const auto [name, type] = inlinee->second;
  return {name, Definition(name, type, start)};
}

StringIndex PdbTexts::Definition(StringIndex name, uint32_t type, SourceLine start) {
  if (!start.file.valid()) return {};
  auto [known, is_new] = definitions_.try_emplace({name, type, KeyOfFile(start.file)});
  if (is_new)
    known.value() =
        names_.strings.Intern(fmt::format("{}:{}", names_.strings[start.file], start.line));
  return known->second;
}

// Compilands spell the path of one header in several ways.
StringIndex PdbTexts::KeyOfFile(StringIndex path) {
  auto [key, is_new] = file_keys_.try_emplace(path);
  if (is_new) {
    const std::string name = AsciiLower(BaseName(names_.strings[path]));
    key.value() = name.find(".c") == std::string::npos ? names_.strings.Intern(name) : path;
  }
  return key->second;
}

uint32_t PdbTexts::Resolve(ImportedId imported) {
  auto [exports, is_new] = exports_.try_emplace(imported.compiland_name);
  HashMap<uint32_t, uint32_t>& global_ids = exports.value();
  if (is_new) {
    const std::string wanted = AsciiLower(strings_->ReadText(imported.compiland_name));
    for (const CompilandEntry& compiland : compilands_) {
      if (compiland.name.size() != wanted.size() || AsciiLower(compiland.name) != wanted) continue;
      ForEachSubsection(ReadLineSubsections(msf_, compiland), [&](uint32_t kind, Bytes content) {
        for (ByteReader pairs(content); kind == kExportsSubsection && pairs.remaining() >= 8;) {
          const uint32_t local = pairs.U32();
          global_ids[local] = pairs.U32();
        }
      });
      break;
    }
  }
  return global_ids[imported.id];
}

}  // namespace tracelode::pdb
