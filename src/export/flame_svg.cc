#include "export/flame_svg.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text/markup.h"
#include "base/text/terminal_text.h"

namespace tracelode {
namespace {

constexpr std::string_view kFlameScript =
#include "flame_svg.js.inc"
    ;

constexpr size_t kPictureWidth = 1200;
constexpr size_t kRowHeight = 17;
constexpr size_t kHeadingHeight = 76;
constexpr size_t kFootnoteColumns = 170;

void WriteLegend(const std::vector<FlameKey>& legend, Output& out) {
  out.Write(R"(<text x="8" y="44">)");
  for (const FlameKey& key : legend) {
    out.Write(fmt::format(R"(<tspan fill="{}">█</tspan> {}&#8195;)", key.colour,
                          MarkupText(key.meaning)));
  }
  out.Write("</text>\n");
}

// A nested svg element clips its text, whatever the font and the zoom.
void WriteBox(const FlameBox& box, Output& out) {
  out.Write(fmt::format(
      R"(<svg x="{:.5f}%" y="{}" width="{:.5f}%" height="{}"><title>{}&#10;{}</title>)"
      R"(<rect width="100%" height="100%" fill="{}"/><text x="3" y="12">{}</text></svg>)"
      "\n",
      100 * box.left, kHeadingHeight + box.depth * kRowHeight, 100 * box.width, kRowHeight,
      MarkupText(box.label), MarkupText(box.weight), box.colour, MarkupText(box.text)));
}

}  // namespace

void WriteFlameSvg(const FlamePicture& picture, Output& out) {
  out.Write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
  WriteFlameElement(picture, out);
}

void WriteFlameElement(const FlamePicture& picture, Output& out) {
  size_t rows = 0;
  for (const FlameBox& box : picture.boxes) rows = std::max(rows, box.depth + 1);
  std::vector<std::string> footnotes;
  for (const std::string& note : picture.footnotes) {
    for (std::string& line : Wrap(note, kFootnoteColumns)) footnotes.push_back(std::move(line));
  }

  out.Write(fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="12">
<style>#boxes rect {{ stroke: #fff }} #boxes .match rect {{ fill: #000 }} #boxes .match text {{ fill: #fff }}</style>
<rect width="100%" height="100%" fill="#fff"/>
<text x="8" y="22" font-size="16" font-weight="bold">{}</text>
<text id="status" x="8" y="65" fill="#555"/>
)",
      kPictureWidth, kHeadingHeight + (rows + footnotes.size() + 1) * kRowHeight,
      MarkupText(picture.title)));
  WriteLegend(picture.legend, out);
  out.Write("<g id=\"boxes\">\n");
  for (const FlameBox& box : picture.boxes) WriteBox(box, out);
  out.Write("</g>\n");
  for (const std::string& line : footnotes) {
    out.Write(fmt::format("<text x=\"8\" y=\"{}\" fill=\"#555\">{}</text>\n",
                          kHeadingHeight + ++rows * kRowHeight + 4, MarkupText(line)));
  }
  out.Write(fmt::format("<script><![CDATA[\n{}]]></script>\n</svg>\n", kFlameScript));
}

}  // namespace tracelode
