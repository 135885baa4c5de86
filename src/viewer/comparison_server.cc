#include "viewer/comparison_server.h"

#include "export/diff_flame.h"

namespace tracelode::viewer {
namespace {

void WriteComparison(const Comparison& comparison, JsonWriter& json) {
  const FlamePicture picture = DrawComparison(comparison);
  json.Field("title", picture.title);
  json.Field("by", NameOf(comparison.basis));
  json.Field("isBySelf", comparison.order == FlatOrder::kBySelf);
  json.List("notes", picture.footnotes);
  json.Objects("legend", picture.legend, [&](const FlameKey& key) {
    json.Field("colour", key.colour);
    json.Field("meaning", key.meaning);
  });
  json.Objects("boxes", picture.boxes, [&](const FlameBox& box) {
    json.Field("depth", box.depth);
    json.Field("left", box.left);
    json.Field("width", box.width);
    json.Field("text", box.text);
    json.Field("label", box.label);
    json.Field("weight", box.weight);
    json.Field("colour", box.colour);
  });
  json.Objects("rows", comparison.rows, [&](const ComparedRow& row) {
    const Change& change = comparison.RankedChangeOf(row);
    json.Field("label", row.label);
    json.Field("isFinding", row.is_finding);
    json.Field("change", comparison.FormatChange(change));
    json.Field("percent", FormatShareOf(change));
    json.Field("before", comparison.FormatWeight(change.before.value));
    json.Field("after", comparison.FormatWeight(change.after.value));
  });
}

}  // namespace

PageServer ServeComparison(const Comparison& comparison, uint16_t port) {
  const auto answer = [&comparison](std::string_view question, const Query& /*query*/,
                                    JsonWriter& json) {
    if (question == "comparison") WriteComparison(comparison, json);
    return question == "comparison";
  };
  return {"?diff", answer, port};
}

}  // namespace tracelode::viewer
