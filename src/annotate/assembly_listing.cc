#include "annotate/assembly_listing.h"

#include <algorithm>
#include <map>
#include <set>

#include "annotate/block_finder.h"
#include "annotate/excerpt.h"
#include "annotate/source_listing.h"
#include "base/containers/search.h"
#include "symbols/sources/source_file.h"

namespace tracelode {
namespace {

struct WeightedCall {
  FunctionCall call;
  int64_t weight = 0;
};

// One for each of the function's frames, the heaviest first.
std::vector<WeightedCall> CallsByWeight(const AnnotationRequest& request) {
  std::map<FrameIndex, WeightedCall> by_frame;
  ForEachPathThrough(request.trace, request.functions, request.paths, request.function,
                     [&](const WeightedPath& path, std::span<const FunctionCall> calls) {
                       for (const FunctionCall& call : calls) {
                         WeightedCall& known =
                             by_frame.try_emplace(call.frame, WeightedCall{call}).first->second;
                         if (&call == &calls.front()) known.weight += path.weight.value;
                       }
                     });
  std::vector<WeightedCall> calls;
  calls.reserve(by_frame.size());
  for (const auto& [frame, call] : by_frame) calls.push_back(call);
  SortBy(calls, [](const WeightedCall& call) { return -call.weight; });
  return calls;
}

// A recursive stack counts once in each row and block that it passes through.
void WeighRows(const AnnotationRequest& request, const BlockFinder& finder,
               AssemblyListing& listing) {
  std::set<RowWeight*> passed;
  const auto weigh = [&](const WeightedPath& path, std::span<const FunctionCall> calls) {
    const bool is_self = path.functions.back() == request.function;
    listing.total += path.weight;
    if (is_self) listing.self += path.weight;
    passed.clear();
    const auto add = [&](RowWeight& weight, bool is_innermost) {
      if (passed.insert(&weight).second) weight.total += path.weight.value;
      if (is_self && is_innermost) weight.self += path.weight.value;
    };
    if (calls.empty()) add(listing.unplaced, /*is_innermost=*/true);
    for (const FunctionCall& call : calls) {
      const bool is_innermost = &call == &calls.front();
      const auto position = finder.rows_of_frames().find(call.frame);
      if (position == finder.rows_of_frames().end()) {
        add(listing.unplaced, is_innermost);
        continue;
      }
      CodeBlock& block = listing.blocks[position->second.block];
      add(block.weight, is_innermost);
      add(block.rows[position->second.row].weight, is_innermost);
    }
  };
  ForEachPathThrough(request.trace, request.functions, request.paths, request.function, weigh);
}

void DropColdRows(std::optional<size_t> context, std::vector<AssemblyRow>& rows) {
  constexpr ptrdiff_t kLongestWholeBlock = 150;
  constexpr size_t kUsualContext = 6;
  const auto own_count =
      std::count_if(rows.begin(), rows.end(), [](const AssemblyRow& row) { return row.is_own; });
  const bool shows_all = !context && own_count <= kLongestWholeBlock;
  std::vector<bool> marked;
  marked.reserve(rows.size());
  for (const AssemblyRow& row : rows)
    marked.push_back(shows_all ? row.is_own : row.weight.total > 0);
  const size_t usual_context = shows_all ? 2 : kUsualContext;
  const std::vector<bool> shown = RowsNear(marked, context.value_or(usual_context));
  std::vector<AssemblyRow> kept;
  for (size_t index = 0; index < rows.size(); ++index) {
    if (shown[index]) kept.push_back(std::move(rows[index]));
  }
  rows = std::move(kept);
}

// Only of the files in which the trace itself has seen the function.
void AddSourceLines(const AnnotationRequest& request, const std::vector<WeightedCall>& calls,
                    AssemblyListing& listing) {
  std::map<StringIndex, FrameIndex> files;
  for (const WeightedCall& entry : calls) {
    if (entry.call.line != 0) files.try_emplace(entry.call.file, entry.call.frame);
  }
  for (const auto& [file, frame] : files) {
    const SourceText source = FindTextOf(request, frame, file);
    if (!source.note.empty()) listing.notes.push_back(source.note);
    const std::vector<std::string_view> lines = SplitSourceLines(source.text);
    for (CodeBlock& block : listing.blocks) {
      for (AssemblyRow& row : block.rows) {
        if (row.file == request.trace.strings[file] && row.line >= source.first_line &&
            row.line - source.first_line < lines.size())
          row.source = ShortenSourceLine(lines[row.line - source.first_line]);
      }
    }
  }
}

}  // namespace

AssemblyListing ListAssembly(const AnnotationRequest& request, size_t most_blocks) {
  const std::vector<WeightedCall> calls = CallsByWeight(request);
  BlockFinder finder(request, most_blocks);
  for (const WeightedCall& entry : calls) finder.Add(entry.call);
  AssemblyListing listing = {.blocks = finder.Finish()};
  listing.notes.assign(finder.notes().begin(), finder.notes().end());
  WeighRows(request, finder, listing);

  std::erase_if(listing.blocks, [](const CodeBlock& block) { return block.weight.total == 0; });
  SortBy(listing.blocks, [](const CodeBlock& block) { return -block.weight.total; });
  for (CodeBlock& block : listing.blocks) DropColdRows(request.context, block.rows);
  if (!listing.blocks.empty()) AddSourceLines(request, calls, listing);
  return listing;
}

}  // namespace tracelode
