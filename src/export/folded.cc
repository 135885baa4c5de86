#include "export/folded.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/containers/arena.h"
#include "base/text/terminal_text.h"

namespace tracelode {
namespace {

using Rank = Index<struct RankTag>;

// The texts of processes and functions, as a line can hold them. Different functions can have one
// text, and their stacks then belong on one line.
class Labels {
 public:
  Labels(const Trace& trace, const Functions& functions)
      : trace_(trace),
        functions_(functions),
        of_process_(trace.processes.size()),
        of_function_(functions.size()) {}

  StringIndex Of(ProcessIndex process) {
    if (!of_process_[process].valid()) of_process_[process] = Intern(trace_.ProcessLabel(process));
    return of_process_[process];
  }

  StringIndex Of(FunctionIndex function) {
    StringIndex& label = of_function_[function];
    if (!label.valid()) label = Intern(functions_.Describe(function).label);
    return label;
  }

  std::string_view operator[](StringIndex label) const { return texts_[label]; }

  // Each label's place in alphabetical order.
  Table<StringIndex, Rank> Ranks() const {
    std::vector<StringIndex> sorted;
    for (const StringIndex label : IndexRange<StringIndex>(texts_.size())) sorted.push_back(label);
    std::sort(sorted.begin(), sorted.end(),
              [&](StringIndex a, StringIndex b) { return texts_[a] < texts_[b]; });
    Table<StringIndex, Rank> ranks(sorted.size());
    for (size_t rank = 0; rank < sorted.size(); ++rank) ranks[sorted[rank]] = Rank(rank);
    return ranks;
  }

 private:
  StringIndex Intern(std::string_view label) {
    std::string text = label.empty() ? "[unnamed]" : Printable(label);
    std::replace(text.begin(), text.end(), ';', ':');
    return texts_.Intern(text);
  }

  const Trace& trace_;
  const Functions& functions_;
  StringPool texts_;
  Table<ProcessIndex, StringIndex> of_process_;
  Table<FunctionIndex, StringIndex> of_function_;
};

struct Line {
  std::span<const StringIndex> labels;
  int64_t weight = 0;
};

void SortLines(std::vector<Line>& lines, const Table<StringIndex, Rank>& ranks) {
  std::sort(lines.begin(), lines.end(), [&](const Line& a, const Line& b) {
    const auto [in_a, in_b] =
        std::mismatch(a.labels.begin(), a.labels.end(), b.labels.begin(), b.labels.end());
    if (in_b == b.labels.end()) return false;
    return in_a == a.labels.end() || ranks[*in_a] < ranks[*in_b];
  });
}

}  // namespace

void WriteFolded(const ExportInput& input, Output& out) {
  Labels labels(input.trace, input.functions);
  Arena<StringIndex> storage;
  std::vector<Line> lines;
  std::vector<StringIndex> path;
  for (const WeightedStack& entry : input.profile.stacks) {
    if (entry.weight.value == 0) continue;  // Heap blocks of no size.
    path.clear();
    input.functions.ForEachIn(entry.stack,
                              [&](FunctionIndex function) { path.push_back(labels.Of(function)); });
    path.push_back(labels.Of(input.trace.threads[entry.thread].process));
    std::reverse(path.begin(), path.end());
    lines.push_back({storage.Copy(path), entry.weight.value});
  }
  SortLines(lines, labels.Ranks());

  std::string text;
  for (auto line = lines.begin(); line != lines.end();) {
    const std::span<const StringIndex> frames = line->labels;
    int64_t weight = 0;
    for (; line != lines.end() &&
           std::equal(frames.begin(), frames.end(), line->labels.begin(), line->labels.end());
         ++line) {
      weight += line->weight;
    }
    text.clear();
    for (const StringIndex label : frames) text.append(labels[label]).push_back(';');
    text.back() = ' ';
    text.append(std::to_string(weight)).push_back('\n');
    out.Write(text);
  }
}

}  // namespace tracelode
