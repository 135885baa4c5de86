add_subdirectory(common)
add_subdirectory(etl)
add_subdirectory(gecko)
add_subdirectory(jitdump)
add_subdirectory(memory_infra)
add_subdirectory(perf)
add_subdirectory(perfetto)
add_subdirectory(tlode)
add_subdirectory(v8)

tracelode_layer(formats USES etl gecko memory_infra perf perfetto tlode v8 SOURCES
  file_format.cc
  importers.cc
  load_trace.cc)
