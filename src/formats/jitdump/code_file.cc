#include "formats/jitdump/code_file.h"

#include <optional>
#include <utility>

#include "base/containers/search.h"

namespace tracelode::jitdump {
namespace {

class CodeFile : public JitCodeFile {
 public:
  CodeFile(SharedSource file, Processor processor, bool is_from_v8)
      : file_(std::move(file)), processor_(processor), is_from_v8_(is_from_v8) {}

  std::vector<JitLine> ReadLines(uint64_t position, uint64_t code_size,
                                 std::string_view url) const override {
    constexpr uint32_t kLargestTable = uint32_t{16} << 20;
    const auto length = LoadOrZero<uint32_t>(file_->Read(position, 8), 4);
    if (length > kLargestTable) return {};
    const std::vector<uint8_t> record = file_->Read(position, length);

    std::optional<std::vector<JitLine>> lines = Parse(record, code_size, url, /*trust_names=*/true);
    // Node 18 and 20 write stray memory in place of a file name, though of the right length.
    if (is_from_v8_ && (!lines || lines->empty())) {
      lines = Parse(record, code_size, url, /*trust_names=*/false);
    }
    return lines.value_or(std::vector<JitLine>());
  }

  std::vector<uint8_t> ReadCode(uint64_t position, uint64_t size) const override {
    return file_->Read(position, size);
  }

  Processor processor() const override { return processor_; }

 private:
  // Nothing if the record does not add up, and no rows if none is about the function's own file.
  std::optional<std::vector<JitLine>> Parse(Bytes record, uint64_t code_size, std::string_view url,
                                            bool trust_names) const {
    // V8 adds the size of the ELF header that 'perf inject' would put before the code.
    constexpr uint64_t kElfHeaderSize = 64;
    constexpr size_t kMostPadding = 7;
    constexpr uint16_t kSameFileAsBefore = 0x00FF;
    ByteReader reader(SliceOf(record, 16));
    const uint64_t start = reader.U64() + (is_from_v8_ ? kElfHeaderSize : 0);
    std::vector<JitLine> lines;
    std::string_view file;
    bool has_own_line = false;
    size_t names_written = 0;
    size_t second_name = SIZE_MAX;
    for (uint64_t count = reader.U64(); count > 0; --count) {
      const uint64_t offset = reader.U64() - start;
      const uint32_t line = reader.U32();
      // Only V8 has the column there.
      const uint32_t column = reader.U32();
      const bool is_repeated = LoadOrZero<uint16_t>(reader.rest(), 0) == kSameFileAsBefore;
      if (!trust_names && !is_repeated) reader.Skip(url.size());
      const std::string_view name = reader.CString();
      if (!is_repeated) file = name;
      if (!is_repeated && ++names_written == 2) second_name = lines.size();
      if (!reader.ok() || offset > code_size || (!trust_names && !file.empty()))
        return std::nullopt;
      // The others are lines of inlined functions.
      const bool is_own = !trust_names || url.empty() || file == url;
      has_own_line |= is_own;
      lines.push_back(
          {static_cast<uint32_t>(offset), is_own ? line : 0, is_own && is_from_v8_ ? column : 0});
    }
    if (!trust_names && reader.remaining() > kMostPadding) return std::nullopt;
    // Where equal names are abbreviated, a second name is that of another file.
    if (!trust_names && names_written < lines.size()) {
      for (size_t row = second_name; row < lines.size(); ++row) lines[row] = {lines[row].offset};
    }
    if (!has_own_line) lines.clear();
    SortBy(lines, &JitLine::offset);
    return lines;
  }

  SharedSource file_;
  Processor processor_;
  bool is_from_v8_;
};

}  // namespace

std::unique_ptr<JitCodeFile> OpenCodeFile(SharedSource file, Processor processor, bool is_from_v8) {
  return std::make_unique<CodeFile>(std::move(file), processor, is_from_v8);
}

}  // namespace tracelode::jitdump
