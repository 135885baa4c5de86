# The libraries that 'record' preloads: the probe of --heap and --vm, and the call probe. They run
# inside other programs, so they are built the same way in every preset, and need nothing but the C
# library.
set(CMAKE_BUILD_TYPE "")
set(CMAKE_CXX_FLAGS "-O2 -g1 -DNDEBUG")
set(CMAKE_MODULE_LINKER_FLAGS "")

tracelode_publish_headers(probe include_root)
add_library(tracelode_probe_ring INTERFACE)
target_include_directories(tracelode_probe_ring INTERFACE "${include_root}")

# The recorder looks for them here, from its own folder.
set(folder lib/tracelode)

# add_probe(<name> <installed folder> <version script> <source>...)
function(add_probe name destination exports)
  add_library(${name} MODULE ${ARGN}
    ../binary/frame_entry.cc
    ../unwind/call_frame_program.cc
    loaded_rules.cc
    next_function.cc
    own_stack.cc)
  target_include_directories(${name} PRIVATE "${include_root}"
    "${PROJECT_BINARY_DIR}/layers/base"
    "${PROJECT_BINARY_DIR}/layers/binary"
    "${PROJECT_BINARY_DIR}/layers/unwind")
  target_compile_options(${name} PRIVATE
    -fno-exceptions -fno-rtti -fno-plt -fvisibility=hidden -ftls-model=initial-exec)
  target_link_options(${name} PRIVATE LINKER:--as-needed LINKER:-z,now LINKER:-z,defs
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports}")
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${destination}"
    LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${exports}"
    UNITY_BUILD ON # So that its hot path is inlined across files.
    UNITY_BUILD_BATCH_SIZE 0)
  install(TARGETS ${name} DESTINATION ${destination})
endfunction()

add_probe(tracelode_probe ${folder} exports.map
  allocator_wrappers.cc
  c_functions.cc
  connection.cc
  deep_binding.cc
  heap_events.cc
  linked_module.cc
  malloc_regions.cc
  operators.cc
  redirection.cc
  ring_writer.cc
  shutdown.cc
  stack_sender.cc
  vm_functions.cc)
target_compile_options(tracelode_probe PRIVATE -fno-omit-frame-pointer -fsized-deallocation)

# The call probe goes into every program, so its path holds the dynamic linker's $PLATFORM. That
# gives a 32-bit program an empty library, and musl, which knows no such token, none.
add_probe(tracelode_calls ${folder}/x86_64 calls/exports.map calls/call_timer.cc calls/node_guard.cc
  calls/deno_guard.cc calls/kill_notice.cc calls/relaunch.cc calls/wrappers.cc)
target_compile_options(tracelode_calls PRIVATE -fomit-frame-pointer)

# Node loads this one itself. V8 keeps its callbacks after Node has closed it.
add_library(tracelode_node MODULE node/addon.cc node/heap_limit.cc)
target_include_directories(tracelode_node PRIVATE "${include_root}")
target_compile_options(tracelode_node PRIVATE -fno-exceptions -fno-rtti -fvisibility=hidden)
target_link_options(tracelode_node PRIVATE LINKER:--as-needed LINKER:-z,defs LINKER:-z,nodelete
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/node/exports.map")
set_target_properties(tracelode_node PROPERTIES PREFIX "" OUTPUT_NAME tracelode SUFFIX .node
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
install(TARGETS tracelode_node DESTINATION ${folder})

add_library(tracelode_calls_32 MODULE calls/nothing.cc)
target_compile_options(tracelode_calls_32 PRIVATE -m32 -nostdinc)
target_link_options(tracelode_calls_32 PRIVATE -m32 -nostdlib)
set_target_properties(tracelode_calls_32 PROPERTIES
  OUTPUT_NAME tracelode_calls
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}/i686"
  UNITY_BUILD OFF)
install(TARGETS tracelode_calls_32 DESTINATION ${folder}/i686)

function(add_platform_alias alias platform)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  file(CREATE_LINK ${platform} "${PROJECT_BINARY_DIR}/${folder}/${alias}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/${folder}/${alias}" DESTINATION ${folder})
endfunction()
add_platform_alias(haswell x86_64)
add_platform_alias(xeon_phi x86_64)
add_platform_alias(i586 i686)
