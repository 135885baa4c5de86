#include "base/text/text_encoding.h"

#include <utility>

#include "base/text/utf8.h"

namespace tracelode {
namespace {

SharedSource FromUtf16(const ByteSource& units, bool is_big_endian) {
  Spool text;
  std::vector<uint8_t> pending;
  ForEachPiece(units, [&](Bytes piece) {
    for (size_t i = 1; i < piece.size(); i += 2) {
      pending.push_back(piece[is_big_endian ? i : i - 1]);
      pending.push_back(piece[is_big_endian ? i - 1 : i]);
    }
    // The first half of a surrogate pair waits for the next piece.
    const size_t waiting = !pending.empty() && (pending.back() & 0xFC) == 0xD8 ? 2 : 0;
    text.Append(AsBytes(Utf16ToUtf8(Bytes(pending).first(pending.size() - waiting))));
    pending.erase(pending.begin(), pending.end() - static_cast<ptrdiff_t>(waiting));
  });
  return text.Finish();
}

}  // namespace

SharedSource AsUtf8(SharedSource source) {
  const std::vector<uint8_t> head = source->Read(0, 3);
  if (AsText(head) == "\xEF\xBB\xBF") return SliceSource(std::move(source), 3, UINT64_MAX);
  const bool is_big_endian = AsText(head).starts_with("\xFE\xFF");
  if (!is_big_endian && !AsText(head).starts_with("\xFF\xFE")) return source;
  return FromUtf16(*SliceSource(std::move(source), 2, UINT64_MAX), is_big_endian);
}

}  // namespace tracelode
