#include "viewer/space_answers.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/memory/vm_replay.h"

namespace tracelode::viewer {
namespace {

// A hole, like pages, or several of those that are too small to draw apart.
struct SpaceCell {
  AddressRange addresses;
  double width = 0;
  uint64_t reserved = 0;  // With the committed bytes, and without images.
  uint64_t committed = 0;
  uint64_t images = 0;
  size_t piece_count = 0;
  const SpacePiece* largest = nullptr;
};

// Without scale, a page is 1 wide, a megabyte 81 and a terabyte 841. On scale, nearly all of a
// 64-bit space is one hole.
double WidthOf(uint64_t bytes, bool is_to_scale) {
  const double pages = static_cast<double>(bytes) / kVmPageSize;
  return is_to_scale ? pages : std::pow(1 + std::log2(std::max(pages, 1.0)), 2);
}

std::vector<SpaceCell> CellsOf(const SpaceView& view, AddressRange shown, bool is_to_scale) {
  std::vector<SpaceCell> cells;
  uint64_t reached = shown.begin;
  const auto add_hole_up_to = [&](uint64_t end) {
    // Random addresses leave hundreds of vast holes, which would crowd out what is in use.
    constexpr uint64_t kWidestHole = uint64_t{16} << 20;
    if (end <= reached) return;
    const uint64_t size = is_to_scale ? end - reached : std::min(end - reached, kWidestHole);
    cells.push_back({{reached, end}, WidthOf(size, is_to_scale)});
  };
  for (const SpacePiece& piece : view.pieces) {
    const AddressRange part = {std::max(piece.addresses.begin, shown.begin),
                               std::min(piece.addresses.end, shown.end)};
    if (part.empty()) continue;
    add_hole_up_to(part.begin);
    const bool is_image = piece.pages.reserver.origin == VmOrigin::kImage;
    cells.push_back({.addresses = part,
                     .width = WidthOf(part.size(), is_to_scale),
                     .reserved = is_image ? 0 : part.size(),
                     .committed = !is_image && piece.pages.is_committed ? part.size() : 0,
                     .images = is_image ? part.size() : 0,
                     .piece_count = 1,
                     .largest = &piece});
    reached = part.end;
  }
  add_hole_up_to(shown.end);
  return cells;
}

void Absorb(SpaceCell& cell, const SpaceCell& next) {
  cell.addresses.end = next.addresses.end;
  cell.width += next.width;
  cell.reserved += next.reserved;
  cell.committed += next.committed;
  cell.images += next.images;
  cell.piece_count += next.piece_count;
  const auto size_of = [](const SpacePiece* piece) {
    return piece == nullptr ? 0 : piece->addresses.size();
  };
  if (size_of(next.largest) > size_of(cell.largest)) cell.largest = next.largest;
}

// Joins thin neighbours, and widens what stays thin, so that nothing is invisible.
std::vector<SpaceCell> Coarsen(const std::vector<SpaceCell>& cells, int64_t parts) {
  double whole = 0;
  for (const SpaceCell& cell : cells) whole += cell.width;
  const double thinnest = whole / static_cast<double>(parts);
  const bool has_room_for_all = cells.size() <= static_cast<size_t>(parts) / 8;
  std::vector<SpaceCell> coarse;
  for (const SpaceCell& cell : cells) {
    if (!has_room_for_all && !coarse.empty() && coarse.back().width < thinnest &&
        cell.width < thinnest) {
      Absorb(coarse.back(), cell);
    } else {
      coarse.push_back(cell);
    }
  }
  for (SpaceCell& cell : coarse) cell.width = std::max(cell.width, thinnest) / thinnest;
  return coarse;
}

// As text, since a JavaScript number has 53 bits.
void WriteAddresses(AddressRange addresses, JsonWriter& json) {
  json.Field("low", fmt::format("{:x}", addresses.begin));
  json.Field("high", fmt::format("{:x}", addresses.end));
  json.Field("size", addresses.size());
}

void WriteCell(const Trace& trace, const SpaceCell& cell, JsonWriter& json) {
  WriteAddresses(cell.addresses, json);
  json.Field("width", std::round(cell.width * 100) / 100);
  json.Field("reserved", cell.reserved);
  json.Field("committed", cell.committed);
  json.Field("images", cell.images);
  json.Field("pieces", cell.piece_count);
  if (cell.largest == nullptr) return;
  const RegionMap::Pages& pages = cell.largest->pages;
  json.Key("owner").BeginObject();
  json.Field("since", std::max<TimeNs>(pages.since, 0));
  json.Field("thread", trace.ThreadLabel(pages.reserver.thread));
  json.Field("stack", pages.reserver.stack);
  json.Field("isDiscarded", pages.is_discarded);
  if (pages.is_committed && pages.committer.stack != pages.reserver.stack) {
    json.Field("commitStack", pages.committer.stack);
  }
  json.EndObject();
}

}  // namespace

void SpaceAnswers::Write(const Query& query, JsonWriter& json) {
  constexpr int64_t kMostParts = 20'000;
  SelectionRequest request = query.Request(trace_);
  if (request != request_) {
    views_ = ViewAddressSpaces(trace_, Selection(trace_, request), std::nullopt);
    request_ = std::move(request);
  }
  json.Objects("spaces", views_, [&](const SpaceView& view) {
    json.Field("id", view.space.process);
    json.Field("label", trace_.ProcessLabel(view.space.process));
  });
  if (views_.empty()) {
    return json.Field("note", trace_.vm.spaces.empty()
                                  ? ExplainLackOfVmData(trace_)
                                  : "No selected process has recorded regions at this time.");
  }

  const auto wanted = query.Row<ProcessIndex>("space", trace_.processes.size());
  const auto found = std::find_if(views_.begin(), views_.end(), [&](const SpaceView& view) {
    return view.space.process == wanted;
  });
  const SpaceView& view = found == views_.end() ? views_.front() : *found;
  AddressRange shown = view.limits;
  // A zoom belongs to the process in which it was made.
  if (!wanted.valid() || found != views_.end()) {
    shown = {std::max(query.Address("low").value_or(0), shown.begin),
             std::min(query.Address("high").value_or(UINT64_MAX), shown.end)};
  }
  json.Key("space").BeginObject();
  WriteTotals(view, json);
  json.Objects("cells",
               Coarsen(CellsOf(view, shown, query.Flag("toScale")),
                       query.Number("parts", 1, kMostParts, 4000)),
               [&](const SpaceCell& cell) { WriteCell(trace_, cell, json); });
  json.EndObject();
}

void SpaceAnswers::WriteTotals(const SpaceView& view, JsonWriter& json) const {
  constexpr size_t kMostBlamed = 10;
  json.Field("id", view.space.process);
  json.Field("time", view.time);
  json.Field("reserved", view.reserved);
  json.Field("committed", view.committed);
  json.Field("images", view.images);
  json.Field("free", view.free);
  json.Field("largestFree", view.largest_hole.size());
  json.Field("largestFreeAt", fmt::format("{:x}", view.largest_hole.begin));
  json.Field("regionCount", view.reserved_regions);
  json.Field("holeCount", view.holes.size());
  json.Field("failedCallCount", view.failed_call_count);
  json.Field("knowsFailedCalls", view.knows_failed_calls());
  json.Objects("blame", std::span(view.blame).first(std::min(view.blame.size(), kMostBlamed)),
               [&](const Blame& blame) {
                 json.Field("stack", blame.owner.stack);
                 json.Field("regions", blame.regions);
                 json.Field("bytes", blame.bytes);
                 json.Field("splitBytes", blame.split_bytes);
               });
  json.Objects("failedCalls", view.failed_calls, [&](const FailedCall& failed) {
    json.Field("stack", failed.call.owner.stack);
    json.Field("time", failed.call.time);
    json.Field("call", NameOf(failed.call.action));
    json.Field("error", NameOfVmError(failed.call.error));
    json.Field("size", failed.call.addresses.size());
    json.Field("largestFree", failed.largest_hole);
  });
}

}  // namespace tracelode::viewer
