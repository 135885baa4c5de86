tracelode_layer(base SOURCES
  byte_source.cc
  cabinet_${TRACELODE_PLATFORM}.cc
  desktop_${TRACELODE_PLATFORM}.cc
  file_type.cc
  fingerprint.cc
  folders.cc
  gzip_output.cc
  http_${TRACELODE_PLATFORM}.cc
  inflate.cc
  inputs.cc
  interruption.cc
  json_limits.cc
  json_stream.cc
  json_value.cc
  json_writer.cc
  line_reader.cc
  markup.cc
  output.cc
  parallel.cc
  progress.cc
  system_${TRACELODE_PLATFORM}.cc
  terminal_text.cc
  text.cc
  text_encoding.cc
  units.cc
  url.cc
  version.cc
  xz_${TRACELODE_PLATFORM}.cc
  zip.cc)
target_link_libraries(tracelode_base PUBLIC fmt robin_map Threads::Threads
                                     PRIVATE cabinet_library desktop_library http_library
                                             json_library rapidjson xz_library ZLIB::ZLIB)
if(WIN32)
  target_sources(tracelode_base PRIVATE win32_windows.cc)
endif()
set_source_files_properties(version.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS TRACELODE_VERSION="${PROJECT_VERSION}")
# winsock2.h must come before any windows.h.
set_source_files_properties(desktop_windows.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
