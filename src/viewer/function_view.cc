#include "viewer/function_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/metrics/activity.h"
#include "base/os/system.h"
#include "base/text/text.h"

namespace tracelode::viewer {

FunctionView::FunctionView(const Trace& trace, Grouping grouping, ShownFrames shown)
    : grouping_(grouping),
      shown_(shown),
      functions_(trace, grouping),
      paths_(trace, functions_, shown),
      matching_(functions_.size()) {
  for (const FunctionIndex function : matching_.indexes()) {
    is_script_.Add(tracelode::IsScript(functions_.KindOf(function)));
  }
  const PlaceTable& places = trace.symbols.places;
  const auto is_inlined = [](const SourcePlace& place) { return place.inlined_at.valid(); };
  if (shown != ShownFrames::kAll || std::none_of(places.begin(), places.end(), is_inlined)) return;
  uses_.Resize(functions_.size());
  for (const FrameIndex frame : trace.symbols.of_frame.indexes()) {
    std::vector<FrameLevel> levels = functions_.LevelsAt(frame);
    uses_[levels.back().function].is_called = true;
    levels.pop_back();
    for (const FrameLevel& level : levels) uses_[level.function].is_inlined = true;
  }
}

const Table<FunctionIndex, bool>& FunctionView::Matching(const std::string& text) {
  if (text == searched_) return matching_;
  searched_ = text;
  for (size_t row = lower_case_labels_.size(); row < functions_.size(); ++row) {
    lower_case_labels_.Add(LowerCase(functions_.Describe(FunctionIndex(row)).label));
  }
  const std::string wanted = LowerCase(text);
  for (const FunctionIndex function : matching_.indexes()) {
    matching_[function] =
        !wanted.empty() && lower_case_labels_[function].find(wanted) != std::string::npos;
  }
  return matching_;
}

void FunctionView::WriteFields(FunctionIndex function, JsonWriter& json) const {
  WriteOwnFields(function, json);
  if (matching_[function]) json.Field("matches", true);
}

void FunctionView::WriteOwnFields(FunctionIndex function, JsonWriter& json) const {
  const FunctionInfo info = functions_.Describe(function);
  std::string place(info.url.empty() ? info.file : info.url);
  if (!place.empty() && info.line != 0) place += fmt::format(":{}", info.line);
  if (!place.empty() && info.line != 0 && info.column != 0)
    place += fmt::format(":{}", info.column);
  json.Field("key", std::to_string(function.value()));
  json.Field("name", info.name);
  json.Field("activity", static_cast<int>(ActivityOf(info.kind)));
  if (!info.module.empty()) json.Field("module", info.module);
  if (!place.empty()) json.Field("place", place);
  if (const Uses uses = uses_.GetOrDefault(function); uses.is_inlined) {
    json.Field("inlined", uses.is_called ? "sometimes" : "always");
  }
}

}  // namespace tracelode::viewer
