#include <fmt/core.h>

#include "base/text/text.h"
#include "report/annotation_report.h"
#include "report/json_parts.h"

namespace tracelode {
namespace {

void WriteRowWeight(RowWeight weight, JsonWriter& json) {
  json.Field("self", weight.self);
  json.Field("total", weight.total);
}

template <typename Listing>
void WriteCommonParts(const Listing& listing, JsonWriter& json) {
  json.Key("unplaced").BeginObject();
  WriteRowWeight(listing.unplaced, json);
  json.EndObject();
  json.List("remarks", listing.notes);
}

// As text, since JSON's numbers lose the low bits of a kernel's address.
std::string AddressText(uint64_t address) {
  return fmt::format("{:#x}", address);
}

void WriteInstruction(const AssemblyRow& row, size_t block, JsonWriter& json) {
  json.BeginObject();
  json.Field("block", block);
  json.Field("address", AddressText(row.instruction.address));
  json.Field("bytes", HexOf(row.instruction.bytes));
  json.Field("text", row.instruction.text);
  WriteRowWeight(row.weight, json);
  json.Field("own", row.is_own);
  if (row.line != 0) {
    json.Field("file", row.file);
    json.Field("line", row.line);
  }
  if (row.source) json.Field("source", *row.source);
  if (!row.inlined.empty()) json.Field("inlined", row.inlined);
  if (row.instruction.target) json.Field("target", AddressText(*row.instruction.target));
  if (!row.callee.empty()) json.Field("callee", row.callee);
  json.EndObject();
}

}  // namespace

void WriteListing(const SourceListing& listing, JsonWriter& json) {
  WriteCommonParts(listing, json);
  json.Objects("files", listing.files, [&](const SourceExcerpt& excerpt) {
    json.Field("file", excerpt.file);
    json.Field("proof", NameOf(excerpt.proof));
    json.Field("read_from", TextOrNull(excerpt.origin));
    json.Field("note", TextOrNull(excerpt.note));
  });
  json.Key("lines").BeginArray();
  for (const SourceExcerpt& excerpt : listing.files) {
    for (const SourceRow& row : excerpt.rows) {
      json.BeginObject();
      json.Field("file", excerpt.file);
      json.Field("line", row.line);
      WriteRowWeight(row.weight, json);
      json.Field("text", row.text);
      json.EndObject();
    }
  }
  json.EndArray();
}

void WriteListing(const AssemblyListing& listing, JsonWriter& json) {
  WriteCommonParts(listing, json);
  json.Objects("blocks", listing.blocks, [&](const CodeBlock& block) {
    json.Field("owner", block.owner);
    json.Field("tier", TextOrNull(block.tier == Tier::kUnknown ? "" : NameOf(block.tier)));
    json.Field("processor", NameOf(block.processor));
    json.Field("address", AddressText(block.addresses.begin));
    json.Field("size", block.addresses.size());
    WriteRowWeight(block.weight, json);
  });
  json.Key("instructions").BeginArray();
  for (size_t block = 0; block < listing.blocks.size(); ++block) {
    for (const AssemblyRow& row : listing.blocks[block].rows) WriteInstruction(row, block, json);
  }
  json.EndArray();
}

}  // namespace tracelode
