#include "base/io/inputs.h"

#include <fmt/core.h>

#include <utility>

#include "base/archive/inflate.h"
#include "base/archive/xz.h"
#include "base/archive/zip.h"
#include "base/archive/zstd.h"
#include "base/io/file_type.h"
#include "base/text/paths.h"
#include "base/text/text.h"
#include "base/text/text_encoding.h"

namespace tracelode {
namespace {

// A trace's zip, zipped again by a bug tracker, gzipped by a download. An archive can also hold
// itself, so there has to be a limit.
constexpr int kDeepestNesting = 3;

// Each level of deflate can expand a thousandfold, so nested ones need a common budget.
constexpr uint64_t kLargestExpansion = 2000;
constexpr uint64_t kAlwaysAllowedBytes = uint64_t{64} << 20;

using Expander = std::function<StreamEnd(const ByteSink&)>;

bool IsCompressed(Bytes head) {
  return IsGzip(head) || IsXz(head) || IsZstd(head);
}

StreamEnd Decompress(const ByteSource& source, const ByteSink& sink, Progress& progress) {
  const std::vector<uint8_t> head = source.Read(0, kHeadSize);
  if (IsXz(head)) return ExpandXz(source, sink, progress);
  if (IsZstd(head)) return ExpandZstd(source, sink, progress);
  return Inflate(source, DeflateWrapper::kGzip, sink, progress).end;
}

std::vector<uint8_t> HeadOf(const Expander& expand) {
  std::vector<uint8_t> head;
  expand([&](Bytes bytes) {
    head.insert(head.end(), bytes.begin(), bytes.end());
    return head.size() < kHeadSize;
  });
  head.resize(std::min(head.size(), kHeadSize));
  return AsUtf8(MemorySource(std::move(head)))->Read(0, kHeadSize);
}

class Unpacker {
 public:
  Unpacker(const MemberFilter& wanted, Progress& progress, uint64_t packed_size)
      : wanted_(wanted), progress_(progress), budget_(ExpansionBudget(packed_size)) {}

  void Unpack(Input input, int depth) {
    const std::vector<uint8_t> head = input.source->Read(0, kHeadSize);
    if (!IsZip(head) && !IsCompressed(head)) {
      result_.files.push_back({std::move(input.name), AsUtf8(std::move(input.source))});
    } else if (depth == kDeepestNesting) {
      Skip(input.name, fmt::format("lies inside {} other archives", kDeepestNesting));
    } else if (IsZip(head)) {
      UnpackZip(input, depth);
    } else {
      UnpackCompressed(input, depth);
    }
  }

  UnpackedPath TakeResult() { return std::move(result_); }

 private:
  void UnpackCompressed(const Input& input, int depth) {
    Expand(input.name, input.source->size(), depth,
           [&](const ByteSink& sink) { return Decompress(*input.source, sink, progress_); });
  }

  void UnpackZip(const Input& archive, int depth) {
    const ZipListing listing = ListZip(archive.source);
    if (!listing.has_directory) {
      result_.damage.push_back(fmt::format("{} is cut short or damaged", archive.name));
    }
    for (const ZipMember& member : listing.members) {
      // macOS adds a resource file named after each real one.
      if (member.path.starts_with("__MACOSX/")) continue;
      const std::string name = fmt::format("{}:{}", archive.name, member.path);
      if (const std::optional<std::string> reason = WhyUnreadable(member)) {
        if (wanted_(member.path, {})) Skip(name, *reason);
      } else if (IsWanted(member)) {
        Expand(name, member.stored->size(), depth,
               [&](const ByteSink& sink) { return ExpandZipMember(member, sink, progress_); });
      }
    }
  }

  bool IsWanted(const ZipMember& member) const {
    const std::vector<uint8_t> head = HeadOf([&](const ByteSink& sink) {
      Progress unseen;
      return ExpandZipMember(member, sink, unseen);
    });
    return IsZip(head) || IsCompressed(head) || wanted_(member.path, head);
  }

  void Expand(const std::string& name, uint64_t packed_size, int depth, const Expander& expand) {
    progress_.BeginStage(fmt::format("Unpacking {}", BaseName(name)), packed_size);
    Spool spool;
    const StreamEnd end = expand(SpoolWithin(budget_, spool));
    if (end == StreamEnd::kStopped) {
      Skip(name, fmt::format("expands more than {}-fold", kLargestExpansion));
      return;
    }
    if (end == StreamEnd::kCut) result_.damage.push_back(fmt::format("{} is cut short", name));
    if (end == StreamEnd::kDamaged) result_.damage.push_back(fmt::format("{} is damaged", name));
    Unpack({name, spool.Finish()}, depth + 1);
  }

  void Skip(std::string_view name, std::string_view reason) {
    result_.skipped.push_back(fmt::format("{} {}; unpack it first", name, reason));
  }

  const MemberFilter& wanted_;
  Progress& progress_;
  uint64_t budget_;
  UnpackedPath result_;
};

}  // namespace

std::string_view FileNameOf(const Input& input) {
  std::string_view name = BaseName(input.name);
  if (!IsRegularFile(input.name)) name.remove_prefix(name.rfind(':') + 1);
  for (const std::string_view extension : {".gz", ".xz", ".zst"}) {
    if (AsciiLower(name).ends_with(extension)) name.remove_suffix(extension.size());
  }
  return name;
}

std::vector<uint8_t> UnpackedHeadOf(const std::string& path) {
  const SharedSource source = OpenSource(path);
  const std::vector<uint8_t> head = source->Read(0, kHeadSize);
  return HeadOf([&](const ByteSink& sink) {
    Progress unseen;
    if (IsCompressed(head)) return Decompress(*source, sink, unseen);
    sink(head);
    return StreamEnd::kComplete;
  });
}

uint64_t ExpansionBudget(uint64_t packed_size) {
  return kAlwaysAllowedBytes + packed_size * kLargestExpansion;
}

ByteSink SpoolWithin(uint64_t& budget, Spool& spool) {
  return [&budget, &spool](Bytes bytes) {
    if (bytes.size() > budget) return false;
    budget -= bytes.size();
    spool.Append(bytes);
    return true;
  };
}

UnpackedPath UnpackPath(const std::string& path, const MemberFilter& wanted, Progress& progress) {
  SharedSource source = OpenSource(path);
  Unpacker unpacker(wanted, progress, source->size());
  unpacker.Unpack({path, std::move(source)}, 0);
  return unpacker.TakeResult();
}

}  // namespace tracelode
