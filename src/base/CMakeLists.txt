tracelode_layer(base SOURCES
  byte_source.cc
  cabinet_${TRACELODE_PLATFORM}.cc
  desktop_${TRACELODE_PLATFORM}.cc
  file_type.cc
  fingerprint.cc
  gzip_output.cc
  http_${TRACELODE_PLATFORM}.cc
  inflate.cc
  inputs.cc
  json_writer.cc
  line_reader.cc
  output.cc
  parallel.cc
  progress.cc
  system_${TRACELODE_PLATFORM}.cc
  terminal_text.cc
  text.cc
  units.cc
  url.cc
  zip.cc)
target_link_libraries(tracelode_base PUBLIC fmt robin_map Threads::Threads
                                     PRIVATE cabinet_library desktop_library http_library ZLIB::ZLIB)
