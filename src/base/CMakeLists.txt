tracelode_layer(base SOURCES
  text/glob.cc
  text/paths.cc
  text/utf8.cc
  version.cc
  archive/cabinet_${TRACELODE_PLATFORM}.cc
  archive/gzip_output.cc
  archive/inflate.cc
  archive/xz.cc
  archive/zip.cc
  archive/zstd.cc
  containers/fingerprint.cc
  io/byte_source.cc
  io/file_type.cc
  io/folders.cc
  io/http_${TRACELODE_PLATFORM}.cc
  io/inputs.cc
  io/line_reader.cc
  io/output.cc
  io/progress.cc
  io/protobuf.cc
  json/json_limits.cc
  json/json_stream.cc
  json/json_value.cc
  json/json_writer.cc
  os/desktop_${TRACELODE_PLATFORM}.cc
  os/digest_${TRACELODE_PLATFORM}.cc
  os/interruption.cc
  os/parallel.cc
  os/system_${TRACELODE_PLATFORM}.cc
  text/markup.cc
  text/terminal_text.cc
  text/text.cc
  text/text_encoding.cc
  text/units.cc
  text/url.cc)
target_link_libraries(tracelode_base PUBLIC fmt protozero robin_map Threads::Threads
                                     PRIVATE cabinet_library desktop_library digest_library
                                             http_library json_library rapidjson
                                             xz_library ZLIB::ZLIB zstd_library)
if(WIN32)
  target_sources(tracelode_base PRIVATE os/win32_windows.cc)
endif()
set_source_files_properties(version.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS TRACELODE_VERSION="${PROJECT_VERSION}")
# winsock2.h must come before any windows.h.
set_source_files_properties(os/desktop_windows.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
