#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

// Writes .etl files. It shares no constant or layout with the reader.
namespace tracelode::test {

enum class HeaderKind { kSystem, kCompact, kPerfInfo, kFull, kInstance, kEvent };

struct EtlRecord {
  HeaderKind header = HeaderKind::kSystem;
  size_t pointer_size = 8;
  int64_t ticks = 0;
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint8_t group = 0;     // For the first three header kinds.
  std::string provider;  // For the others. If empty, the class GUID of `group`.
  uint16_t id = 0;
  uint8_t opcode = 0;
  uint8_t version = 0;
  uint8_t hardware_counters = 0;
  std::string activity;
  std::map<uint16_t, std::string> extended_items;
  std::string payload;
};

// Without the padding that follows it in a buffer.
std::string Encode(const EtlRecord& record);

struct EtlSession {
  uint32_t buffer_size = 8192;
  uint32_t cpu_count = 2;
  uint32_t os_build = 19045;
  uint32_t clock_type = 1;
  int64_t frequency = 10'000'000;
  int64_t start_ticks = 0;
  uint64_t boot_filetime = 133'500'000'000'000'000;
  uint64_t start_filetime = 0;
  size_t pointer_size = 8;
  bool is_compressed = false;
  bool is_circular = false;
  bool is_closed = true;
  uint32_t events_lost = 0;
  uint32_t buffers_lost = 0;
};

// Packs records into per-CPU buffers, and passes on each as it fills.
class EtlWriter {
 public:
  using BufferSink = std::function<void(const std::string&)>;

  EtlWriter(const EtlSession& session, BufferSink sink)
      : session_(session), sink_(std::move(sink)) {}

  void Add(uint16_t cpu, std::string_view encoded_record);
  void Flush(uint16_t cpu, uint16_t extra_flags = 0);
  void FlushAll();

  // The file's first buffer. It counts the buffers so far, and always has the same size.
  std::string HeaderBuffer() const;

 private:
  std::string MakeBuffer(uint16_t cpu, const std::string& records, uint16_t flags,
                         uint16_t type) const;

  EtlSession session_;
  BufferSink sink_;
  std::map<uint16_t, std::string> pending_;
  uint32_t buffers_written_ = 1;
};

}  // namespace tracelode::test
