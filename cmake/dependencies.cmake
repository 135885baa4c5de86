find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# Defines the target `name` for a header-only library that owns `entry`, a file or folder of the
# build machine's include path. Only that entry is exposed, because the build machine's C headers
# would break a cross build.
function(tracelode_header_library name entry)
  find_path(${name}_PARENT "${entry}" PATHS /usr/local/include /usr/include
            NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  set(exposed "${PROJECT_BINARY_DIR}/third_party/${name}")
  file(MAKE_DIRECTORY "${exposed}")
  file(CREATE_LINK "${${name}_PARENT}/${entry}" "${exposed}/${entry}" SYMBOLIC)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE "${exposed}")
endfunction()

tracelode_header_library(cli11 CLI)
tracelode_header_library(fmt fmt)
tracelode_header_library(robin_map tsl)

# Debian has no fmt library for mingw-w64. Elsewhere the compiled one keeps builds quick.
if(WIN32)
  target_compile_definitions(fmt INTERFACE FMT_HEADER_ONLY)
else()
  find_library(FMT_LIBRARY fmt REQUIRED)
  target_link_libraries(fmt INTERFACE "${FMT_LIBRARY}")
endif()
