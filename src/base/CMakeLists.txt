if(WIN32)
  set(system_source system_windows.cc)
else()
  set(system_source system_posix.cc)
endif()

tracelode_layer(base SOURCES
  byte_source.cc
  file_type.cc
  fingerprint.cc
  inflate.cc
  inputs.cc
  json_writer.cc
  output.cc
  parallel.cc
  progress.cc
  terminal_text.cc
  text.cc
  units.cc
  zip.cc
  ${system_source})
target_link_libraries(tracelode_base PUBLIC fmt robin_map Threads::Threads
                                     PRIVATE ZLIB::ZLIB)
