#include "support/symbols/msf_editor.h"

#include <cstring>
#include <filesystem>
#include <fstream>

#include "support/byte_writer.h"

namespace tracelode::test {

uint64_t NumberAt(const std::string& bytes, size_t offset, size_t size) {
  uint64_t number = 0;
  std::memcpy(&number, bytes.substr(offset, size).data(), size);
  return number;
}

PdbStreams SplitPdb(const std::string& file) {
  const uint64_t page_size = NumberAt(file, 32, 4);
  const auto gather = [&](const std::string& list, size_t& position, uint64_t size) {
    std::string bytes;
    for (; bytes.size() < size; position += 4) {
      bytes += file.substr(NumberAt(list, position, 4) * page_size, page_size);
    }
    return bytes.substr(0, size);
  };
  size_t position = NumberAt(file, 52, 4) * page_size;
  const std::string directory = gather(file, position, NumberAt(file, 44, 4));

  PdbStreams streams(NumberAt(directory, 0, 4));
  position = 4 + 4 * streams.size();
  for (size_t i = 0; i < streams.size(); ++i) {
    streams[i] = gather(directory, position, NumberAt(directory, 4 + 4 * i, 4));
  }
  return streams;
}

void WritePdb(const std::string& path, const PdbStreams& streams, uint64_t page_size,
              uint64_t gap) {
  std::ofstream file(path, std::ios::binary);
  uint64_t next_page = 3 + gap / page_size;
  // Returns the list of the pages.
  const auto store = [&](const std::string& bytes) {
    ByteWriter pages;
    next_page += (bytes.size() + page_size - 1) / page_size;
    for (uint64_t offset = 0, page = next_page - 1; offset < bytes.size();
         offset += page_size, --page) {
      file.seekp(static_cast<std::streamoff>(page * page_size)) << bytes.substr(offset, page_size);
      pages.U32(page);
    }
    return pages.bytes();
  };

  ByteWriter directory;
  directory.U32(streams.size());
  for (const std::string& stream : streams) directory.U32(stream.size());
  for (const std::string& stream : streams) directory.Raw(store(stream));
  const std::string list_pages = store(store(directory.bytes()));

  ByteWriter header;
  header.Raw("Microsoft C/C++ MSF 7.00\r\n\032DS").Zeros(3).U32(page_size).U32(1).U32(next_page);
  header.U32(directory.bytes().size()).U32(0).Raw(list_pages);
  file.seekp(0) << header.bytes();
  file.close();
  std::filesystem::resize_file(path, next_page * page_size);
}

}  // namespace tracelode::test
