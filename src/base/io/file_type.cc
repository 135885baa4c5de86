#include "base/io/file_type.h"

#include <array>
#include <span>

namespace tracelode {
namespace {

using std::string_view_literals::operator""sv;

struct Signature {
  std::string_view name;
  std::string_view magic;
  size_t offset = 0;
};

constexpr std::string_view kCabinetMagic = "MSCF\0\0\0\0"sv;

constexpr auto kUnreadArchives = std::to_array<Signature>({
    {"a 7z archive", "7z\xBC\xAF\x27\x1C"},
    {"a RAR archive", "Rar!\x1A\x07"},
    {"a CAB archive", kCabinetMagic},
    {"a bzip2 archive", "BZh"},
    {"an LZ4 archive", "\x04\x22\x4D\x18"},
    {"a tar archive", "ustar", 257},
});

constexpr auto kOtherFiles = std::to_array<Signature>({
    {"a Windows event log (.evtx)", "ElfFile"},
    {"a big-endian perf.data file", "2ELIFREP"},
    {"a .NET EventPipe trace", "Nettrace"},
    {"a Firefox profile in the binary form JSLB", "\xDC\xDFJSLB"},
    {"a Java Flight Recorder file", "FLR\0"sv},
    {"a Simpleperf trace", "SIMPLEPERF"},
    {"a Callgrind profile", "# callgrind format"},
    {"a log of V8's --prof", "v8-version,"},
    {"a Go profile as text, from debug=1", "heap profile: "},
    {"a Go profile as text, from debug=1", "goroutine profile: "},
    {"a crash dump", "MDMP"},
    {"a PDB symbol file", "Microsoft C/C++ MSF"},
    {"a Windows program", "MZ"},
    {"an ELF program", "\177ELF"},
    {"a Git LFS pointer", "version https://git-lfs"},
    {"a web page", "<!DOCTYPE html"},
    {"a web page", "<!doctype html"},
    {"a web page", "<html"},
    {"JSON text", "{\""},
});

std::optional<std::string_view> Find(std::span<const Signature> signatures, Bytes head) {
  for (const Signature& signature : signatures) {
    if (head.size() >= signature.offset &&
        AsText(head).substr(signature.offset).starts_with(signature.magic)) {
      return signature.name;
    }
  }
  return std::nullopt;
}

}  // namespace

bool IsZip(Bytes head) {
  return AsText(head).starts_with("PK\3\4") || AsText(head).starts_with("PK\5\6");
}

bool IsGzip(Bytes head) {
  return AsText(head).starts_with("\x1F\x8B\x08");
}

bool IsXz(Bytes head) {
  return AsText(head).starts_with("\xFD\x37zXZ\0"sv);
}

bool IsZstd(Bytes head) {
  // pzstd puts a skippable frame first.
  return AsText(head).starts_with("\x28\xB5\x2F\xFD") || AsText(head).starts_with("P*M\x18");
}

bool IsCabinet(Bytes head) {
  return AsText(head).starts_with(kCabinetMagic);
}

std::optional<std::string_view> UnreadArchiveType(Bytes head) {
  return Find(kUnreadArchives, head);
}

std::optional<std::string_view> DescribeOtherFile(Bytes head) {
  return Find(kOtherFiles, head);
}

}  // namespace tracelode
