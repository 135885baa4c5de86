# The library that 'record --heap' and '--vm' preload. It runs inside other programs, so it is built
# the same way in every preset, and needs nothing but the C library.
set(CMAKE_BUILD_TYPE "")
set(CMAKE_CXX_FLAGS "-O2 -g1 -DNDEBUG")
set(CMAKE_MODULE_LINKER_FLAGS "")

tracelode_publish_headers(probe include_root)
add_library(tracelode_probe_ring INTERFACE)
target_include_directories(tracelode_probe_ring INTERFACE "${include_root}")

add_library(tracelode_probe MODULE
  ../binary/frame_entry.cc
  ../unwind/call_frame_program.cc
  c_functions.cc
  connection.cc
  heap_events.cc
  loaded_rules.cc
  next_allocator.cc
  operators.cc
  own_stack.cc
  ring_writer.cc
  stack_sender.cc
  vm_functions.cc)
target_include_directories(tracelode_probe PRIVATE "${include_root}"
  "${PROJECT_BINARY_DIR}/layers/base"
  "${PROJECT_BINARY_DIR}/layers/binary"
  "${PROJECT_BINARY_DIR}/layers/unwind")
target_compile_options(tracelode_probe PRIVATE
  -fno-exceptions -fno-rtti -fno-plt -fno-omit-frame-pointer -fsized-deallocation -fvisibility=hidden
  -ftls-model=initial-exec)
target_link_options(tracelode_probe PRIVATE
  LINKER:--as-needed LINKER:-z,now LINKER:-z,defs
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
# The recorder looks for it here, from its own folder.
set_target_properties(tracelode_probe PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/tracelode"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  UNITY_BUILD ON # So that its hot path is inlined across files.
  UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS tracelode_probe DESTINATION lib/tracelode)
