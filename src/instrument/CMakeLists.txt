# The library behind include/tracelode. It needs only the C library, so it also builds on its own:
#   cmake -S src/instrument -B out && cmake --build out && cmake --install out
cmake_minimum_required(VERSION 3.20)
if(NOT DEFINED Tracelode_VERSION)
  include(../../cmake/version.cmake)
  project(Tracelode VERSION ${TRACELODE_VERSION} LANGUAGES CXX)
endif()
include(CMakePackageConfigHelpers)
get_filename_component(sources "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
get_filename_component(public_headers "${sources}/../include" ABSOLUTE)

# It runs inside other programs, so it is built the same way in every preset.
if(NOT MSVC)
  set(CMAKE_BUILD_TYPE "")
  string(PREPEND CMAKE_CXX_FLAGS "-O2 -g1 -DNDEBUG ")
endif()

add_library(tracelode_instrument STATIC hosts.cc)
add_library(Tracelode::instrument ALIAS tracelode_instrument)
if(WIN32)
  target_sources(tracelode_instrument PRIVATE
    url_filters.cc windows/code_events_windows.cc windows/own_events_windows.cc
    windows/providers_windows.cc)
  set(system_library advapi32)
elseif(APPLE)
  target_sources(tracelode_instrument PRIVATE macos/signposts.cc markers_only.cc)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(tracelode_instrument PRIVATE
    linux/channel.cc linux/events.cc linux/listener.cc
    ../binary/frame_entry.cc ../unwind/call_frame_program.cc
    ../probe/loaded_rules.cc ../probe/own_stack.cc ../probe/ring_writer.cc ../probe/stack_sender.cc)
  # Other thread-local data is allocated at its first use.
  target_compile_options(tracelode_instrument PRIVATE -ftls-model=initial-exec -fno-plt)
else()
  target_sources(tracelode_instrument PRIVATE markers_only.cc unsupported.cc)
endif()
if(NOT MSVC)
  target_compile_options(tracelode_instrument PRIVATE
    -fno-exceptions -fno-rtti -fno-omit-frame-pointer -fasynchronous-unwind-tables)
endif()
target_link_libraries(tracelode_instrument PUBLIC ${system_library})
target_include_directories(tracelode_instrument PRIVATE "${sources}" PUBLIC "${public_headers}")
set_target_properties(tracelode_instrument PROPERTIES
  CXX_STANDARD 20
  CXX_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
  OUTPUT_NAME tracelode
  ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  UNITY_BUILD ON # So that its hot path is inlined across files.
  UNITY_BUILD_BATCH_SIZE 0)

# These two find the files from their own place, so an installation can be moved.
if(system_library)
  set(system_flags " -l${system_library}")
endif()
set(archive "${CMAKE_STATIC_LIBRARY_PREFIX}tracelode${CMAKE_STATIC_LIBRARY_SUFFIX}")
configure_file(tracelode.pc.in tracelode.pc @ONLY)
configure_file(TracelodeConfig.cmake.in TracelodeConfig.cmake @ONLY)
write_basic_package_version_file(TracelodeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS tracelode_instrument ARCHIVE DESTINATION lib)
install(DIRECTORY "${public_headers}/" DESTINATION include)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tracelode.pc" DESTINATION lib/pkgconfig)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/TracelodeConfig.cmake"
              "${CMAKE_CURRENT_BINARY_DIR}/TracelodeConfigVersion.cmake"
        DESTINATION lib/cmake/Tracelode)
install(FILES windows/tracelode.wprp DESTINATION share/tracelode)
