#include "base/archive/cabinet.h"

#include <mspack.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

namespace tracelode {
namespace {

using Cursor = CabinetTransfer::Cursor;

struct MspackFiles : mspack_system {
  CabinetTransfer* transfer;
};

Cursor& CursorOf(mspack_file* file) {
  return *reinterpret_cast<Cursor*>(file);
}

void IgnoreMessage(mspack_file* /*file*/, const char* /*format*/, ...) {}

MspackFiles FilesOf(CabinetTransfer& transfer) {
  MspackFiles files{};
  files.transfer = &transfer;
  files.open = [](mspack_system* self, const char* /*name*/, int /*mode*/) {
    return reinterpret_cast<mspack_file*>(new (std::nothrow)
                                              Cursor{static_cast<MspackFiles*>(self)->transfer});
  };
  files.close = [](mspack_file* file) { delete &CursorOf(file); };
  files.read = [](mspack_file* file, void* buffer, int size) {
    return CursorOf(file).transfer->Read(CursorOf(file), buffer, size);
  };
  files.write = [](mspack_file* file, void* buffer, int size) {
    return CursorOf(file).transfer->Write(buffer, size);
  };
  static_assert(MSPACK_SYS_SEEK_START == SEEK_SET && MSPACK_SYS_SEEK_END == SEEK_END);
  files.seek = [](mspack_file* file, off_t distance, int origin) {
    CursorOf(file).transfer->Seek(CursorOf(file), distance, origin);
    return 0;
  };
  files.tell = [](mspack_file* file) -> off_t { return CursorOf(file).position; };
  files.message = IgnoreMessage;
  files.alloc = [](mspack_system* /*self*/, size_t size) { return std::malloc(size); };
  files.free = [](void* block) { std::free(block); };
  files.copy = [](void* from, void* to, size_t size) { std::memmove(to, from, size); };
  return files;
}

}  // namespace

StreamEnd ExpandCabinet(const ByteSource& cabinet, const ByteSink& sink) {
  CabinetTransfer transfer(cabinet, sink);
  MspackFiles files = FilesOf(transfer);
  const std::unique_ptr<mscab_decompressor, decltype(&mspack_destroy_cab_decompressor)> expander(
      mspack_create_cab_decompressor(&files), mspack_destroy_cab_decompressor);
  if (!expander) throw std::bad_alloc();

  bool is_complete = false;
  if (mscabd_cabinet* opened = expander->open(expander.get(), "cabinet")) {
    is_complete = opened->files != nullptr &&
                  expander->extract(expander.get(), opened->files, "content") == MSPACK_ERR_OK;
    expander->close(expander.get(), opened);
  }
  return transfer.Finish(is_complete);
}

}  // namespace tracelode
