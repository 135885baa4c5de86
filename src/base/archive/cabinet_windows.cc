#include <windows.h>
// This one needs the types of the one above.
#include <fdi.h>

#include <cstdlib>
#include <deque>
#include <new>
#include <string>

#include "base/archive/cabinet.h"

namespace tracelode {
namespace {

using Cursor = CabinetTransfer::Cursor;

// The library gives its callbacks no pointer of ours, and does not close all that it opens.
struct Expansion {
  CabinetTransfer transfer;
  std::deque<Cursor> cursors;
  int files_begun = 0;
  bool is_complete = false;
};
thread_local Expansion* expansion = nullptr;

Cursor& CursorOf(INT_PTR file) {
  return *reinterpret_cast<Cursor*>(file);
}

INT_PTR OpenCursor(char* /*name*/ = nullptr, int /*flags*/ = 0, int /*mode*/ = 0) {
  return reinterpret_cast<INT_PTR>(&expansion->cursors.emplace_back(Cursor{&expansion->transfer}));
}

INT_PTR Notify(FDINOTIFICATIONTYPE event, FDINOTIFICATION* /*details*/) {
  if (event == fdintCOPY_FILE) return expansion->files_begun++ == 0 ? OpenCursor() : 0;
  if (event == fdintCLOSE_FILE_INFO) {
    expansion->is_complete = true;
    return TRUE;
  }
  return event == fdintNEXT_CABINET ? -1 : 0;
}

}  // namespace

StreamEnd ExpandCabinet(const ByteSource& cabinet, const ByteSink& sink) {
  Expansion current = {{cabinet, sink}};
  ERF error{};
  HFDI library = FDICreate([](ULONG size) { return std::malloc(size); },
                           [](void* block) { std::free(block); }, OpenCursor,
                           [](INT_PTR file, void* buffer, UINT size) -> UINT {
                             return expansion->transfer.Read(CursorOf(file), buffer, size);
                           },
                           [](INT_PTR /*file*/, void* buffer, UINT size) -> UINT {
                             return expansion->transfer.Write(buffer, size);
                           },
                           [](INT_PTR /*file*/) { return 0; },
                           [](INT_PTR file, LONG distance, int origin) {
                             expansion->transfer.Seek(CursorOf(file), distance, origin);
                             return static_cast<LONG>(CursorOf(file).position);
                           },
                           cpuUNKNOWN, &error);
  if (library == nullptr) throw std::bad_alloc();

  std::string name = "cabinet";
  std::string folder;
  expansion = &current;
  FDICopy(library, name.data(), folder.data(), 0, Notify, nullptr, nullptr);
  FDIDestroy(library);
  expansion = nullptr;
  return current.transfer.Finish(current.is_complete);
}

}  // namespace tracelode
