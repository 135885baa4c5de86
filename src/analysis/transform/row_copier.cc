#include "analysis/transform/row_copier.h"

#include <algorithm>

#include "analysis/engines/public_names.h"
#include "base/containers/map_chain.h"
#include "base/text/glob.h"
#include "trace/engines/event_names.h"
#include "trace/engines/graph_texts.h"

namespace tracelode {
namespace {

template <typename IndexType, typename Make>
IndexType CopyOnce(IndexType index, Table<IndexType, IndexType>& copies, const Make& make) {
  if (!index.valid() || copies.GetOrDefault(index).valid()) return copies.GetOrDefault(index);
  const IndexType copy = make();
  return copies.GrowTo(index) = copy;
}

}  // namespace

bool RowCopier::HasPublicName(const Thread& thread) const {
  return thread.name == from_.processes[thread.process].name ||
         IsEngineThreadName(from_.strings[thread.name]);
}

// A page chooses the names of its own markers, and Gecko names a request by its URL.
bool RowCopier::HasPublicName(const Marker& marker) const {
  const std::string_view name = from_.strings[marker.name];
  const bool is_of_engine = marker.category == SliceCategory::kRequest
                                ? name == kRequestSlice
                                : marker.category == CategoryOfChromiumEvent(name) ||
                                      marker.category == CategoryOfGeckoMarker(name);
  if (marker.category != SliceCategory::kNone &&
      (is_of_engine || from_.strings[marker.provider] == kWindowsEvents))
    return true;
  return std::any_of(kept_markers_.begin(), kept_markers_.end(),
                     [&](const std::string& glob) { return MatchesGlob(name, glob); });
}

bool RowCopier::HasPublicName(const Heap& heap) const {
  return IsEngineHeapName(from_.strings[heap.name]);
}

bool RowCopier::HasPublicName(const Counter& counter) const {
  return IsOwnCounterName(from_.strings[counter.name]);
}

bool RowCopier::HasPublicName(const GraphSnapshot& snapshot) const {
  return from_.strings[snapshot.name] == "end" || from_.strings[snapshot.name] == "heap limit";
}

Process RowCopier::SelectedPartOf(ProcessIndex index) const {
  Process process = from_.processes[index];
  if (!selection_.Includes(index)) process.command_line = {};
  return process;
}

AllocationSite RowCopier::SelectedPartOf(SiteIndex index) const {
  AllocationSite site = from_.heap.sites[index];
  if (!selection_.IsCarvedUp(site)) site.pool_of = {};
  return site;
}

SiteIndex RowCopier::CopyAsOutside(SiteIndex index) {
  AllocationSite site = SelectedPartOf(index);
  site.is_outside = true;
  return SiteIndex(Add<schema::AllocationSites>(site));
}

std::shared_ptr<const HeapGraph> RowCopier::Copy(const std::shared_ptr<const HeapGraph>& graph) {
  if (scrubber_ == nullptr) return graph;
  const auto scrub_code = [&](std::string_view text) {
    // V8's own names have slashes that are no part of a path.
    const size_t last_part = text.rfind(" / ");
    const size_t start = last_part == std::string_view::npos ? 0 : last_part + 3;
    if (text.substr(0, start).find("://") != std::string_view::npos) return scrubber_->Text(text);
    return std::string(text.substr(0, start)) + scrubber_->Location(text.substr(start));
  };
  const auto copy = std::make_shared<HeapGraph>(*graph);
  // Nothing proves that a property's name is code, and not a key that the program was given.
  RemoveProgramData(
      *copy,
      {.code = scrub_code,
       .url = [&](std::string_view url) { return scrubber_->Location(url); },
       .property = [&](std::string_view name) { return scrubber_->Numbered("name", name); }});
  return copy;
}

FieldRange RowCopier::Copy(FieldRange fields) {
  if (scrubber_ != nullptr) return {};
  const FieldRange copy = {static_cast<uint32_t>(to_.markers.fields.size()), fields.count};
  for (MarkerField field : std::span(from_.markers.fields).subspan(fields.first, fields.count)) {
    field.key = CopyText(field.key);
    if (auto* text = std::get_if<StringIndex>(&field.value)) *text = CopyText(*text);
    to_.markers.fields.push_back(field);
  }
  return copy;
}

ModuleIndex RowCopier::Copy(ModuleIndex index) {
  return CopyOnce(index, modules_, [&] {
    Module module = from_.modules[index];
    module.path = CopyText(module.path, &Scrubber::FileName);
    module.debug_file = CopyText(module.debug_file, &Scrubber::FileName);
    module.debug_id = CopyText(module.debug_id);
    module.build_id = CopyText(module.build_id);
    const ModuleIndex copy = to_.modules.Intern(module);
    const ModuleSymbols symbols = from_.symbols.of_module.GetOrDefault(index);
    to_.symbols.of_module.GrowTo(copy) = {symbols.detail,
                                          scrubber_ ? StringIndex() : CopyText(symbols.source)};
    return copy;
  });
}

JitFunctionIndex RowCopier::Copy(JitFunctionIndex index) {
  const auto copy_texts = [&](JitFunction function) {
    // A regular expression is named by its text.
    function.name = CopyText({.privacy = schema::Privacy::kChosenName, .noun = "regexp"},
                             function.name, function.kind != CodeKind::kRegExp);
    function.url = CopyText(function.url, &Scrubber::Location);
    return function;
  };
  const JitFunctionIndex copy = to_.jit_functions.Intern(copy_texts(from_.jit_functions[index]));
  if (const auto original = from_.symbols.originals.find(index);
      original != from_.symbols.originals.end()) {
    to_.symbols.originals[copy] = copy_texts(original->second);
  }
  CopyScript(index, copy);
  CopyChecksum({}, from_.jit_functions[index].url);
  CopyChecksum({}, from_.SourceOf(index).url);
  return copy;
}

CodePieceIndex RowCopier::Copy(CodePieceIndex index) {
  if (scrubber_ != nullptr) return {};
  return CopyOnce(index, code_, [&] {
    CodePiece code = from_.program_text.code[index];
    code.function = Copy(code.function);
    for (CodePiece::Line& row : code.lines) {
      if (row.inlined.valid()) row.inlined = Copy(row.inlined);
    }
    return to_.program_text.code.Add(std::move(code));
  });
}

void RowCopier::CopyScript(JitFunctionIndex function, JitFunctionIndex copy) {
  const auto found = from_.program_text.scripts.find(function);
  if (scrubber_ != nullptr || found == from_.program_text.scripts.end()) return;
  const KeptScript& script = found->second;
  const StringIndex text =
      CopyOnce(script.text, script_texts_, [&] { return CopyText(script.text); });
  to_.program_text.scripts[copy] = {CopyText(script.url), text, script.first_line};
}

void RowCopier::CopyChecksum(ModuleIndex module, StringIndex file) {
  const auto found = from_.program_text.checksums.find({module, file});
  if (scrubber_ != nullptr || found == from_.program_text.checksums.end()) return;
  const StringIndex checksum = CopyText(found->second);
  const auto known =
      to_.program_text.checksums.try_emplace({Copy(module), CopyText(file)}, checksum).first;
  // Joined runs may have had different versions.
  if (known->second != checksum) known.value() = {};
}

FrameIndex RowCopier::Copy(FrameIndex index) {
  return CopyOnce(index, frames_, [&] {
    Frame frame = from_.frames[index];
    if (frame.type() == Frame::Type::kNative) {
      frame = Frame::Native(Copy(frame.module()), frame.position(), frame.is_return_address());
    } else if (frame.type() == Frame::Type::kJit) {
      frame =
          Frame::Jit(Copy(frame.jit_function()), frame.tier(), frame.jit_line(), frame.jit_column())
              .InCode(Copy(frame.code()), frame.code_offset());
    }
    const FrameIndex copy = to_.frames.Intern(frame);
    const PlaceIndex place = Copy(from_.symbols.of_frame.GetOrDefault(index));
    if (place.valid()) to_.symbols.of_frame.GrowTo(copy) = place;
    for (PlaceIndex level = from_.symbols.of_frame.GetOrDefault(index); level.valid();
         level = from_.symbols.places[level].inlined_at)
      CopyChecksum(from_.frames[index].module(), from_.symbols.places[level].file);
    if (const auto line = from_.symbols.original_lines.find(index);
        line != from_.symbols.original_lines.end())
      to_.symbols.original_lines[copy] = line->second;
    return copy;
  });
}

PlaceIndex RowCopier::Copy(PlaceIndex innermost) {
  const PlaceTable& places = from_.symbols.places;
  return MapChain(
      innermost, places_, [&](PlaceIndex index) { return places[index].inlined_at; },
      [&](PlaceIndex index, PlaceIndex inlined_at) {
        const SourcePlace& place = places[index];
        return to_.symbols.places.Intern(
            {CopyText(place.function), CopyText(place.file, &Scrubber::Location), place.line,
             inlined_at, place.start, CopyText(place.definition, &Scrubber::Location),
             place.is_folded});
      });
}

StackIndex RowCopier::Copy(StackIndex stack) {
  return MapChain(
      stack, stacks_, [&](StackIndex node) { return from_.stacks.parent(node); },
      [&](StackIndex node, StackIndex parent) {
        return to_.stacks.Extend(parent, Copy(from_.stacks.last(node)));
      });
}

StringIndex RowCopier::CopyText(StringIndex index,
                                std::string (Scrubber::*scrub)(std::string_view)) {
  const std::string_view text = from_.strings[index];
  return scrubber_ ? to_.strings.Intern((*scrubber_.*scrub)(text)) : to_.strings.Intern(text);
}

StringIndex RowCopier::CopyText(const schema::Text& role, StringIndex text, bool has_public_name) {
  if (scrubber_ == nullptr || !text.valid()) return CopyText(text);
  if (role.privacy == schema::Privacy::kPrivate) return {};
  if (role.privacy == schema::Privacy::kOrdinary || has_public_name) return CopyText(text);
  return to_.strings.Intern(scrubber_->Numbered(role.noun, from_.strings[text]));
}

}  // namespace tracelode
