#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis/stacks/function_lines.h"
#include "annotate/assembly_listing.h"
#include "annotate/module_code.h"

namespace tracelode {

// Finds the machine code that a function's frames lie in, and disassembles it.
class BlockFinder {
 public:
  struct RowPosition {
    size_t block = 0;
    size_t row = 0;
  };

  BlockFinder(const AnnotationRequest& request, size_t most_blocks)
      : request_(request), most_blocks_(most_blocks) {}

  // Give it the heaviest frames first.
  void Add(const FunctionCall& call);
  // Each block has all its rows, with their lines, but no weights.
  std::vector<CodeBlock> Finish();

  // After Finish(). Frames whose code was not found are missing.
  const HashMap<FrameIndex, RowPosition>& rows_of_frames() const { return rows_of_frames_; }
  // Sentences on why they are.
  const std::set<std::string>& notes() const { return notes_; }

 private:
  struct Found {
    ModuleCode* module = nullptr;  // It has either this or `piece`.
    CodePieceIndex piece;
    AddressRange offsets;
    std::vector<FunctionCall> calls;
  };

  void AddGenerated(const FunctionCall& call);
  void AddNative(const FunctionCall& call);
  bool HasRoomFor(Processor processor);
  CodeBlock Decode(const Found& found) const;
  void NameNativeRows(ModuleCode& module, std::vector<CodeBlock>& blocks) const;
  void NameGeneratedRows(const Found& found, CodeBlock& block) const;
  void PlaceCalls(size_t index, CodeBlock& block);

  const AnnotationRequest& request_;
  size_t most_blocks_;
  std::map<ModuleIndex, std::unique_ptr<ModuleCode>> modules_;
  std::vector<Found> found_;
  HashMap<FrameIndex, RowPosition> rows_of_frames_;
  std::set<std::string> notes_;
};

}  // namespace tracelode
