add_subdirectory(cpuprofile)
add_subdirectory(etl)
add_subdirectory(gecko)
add_subdirectory(jitdump)
add_subdirectory(perf)
add_subdirectory(perfetto)
add_subdirectory(tlode)

tracelode_layer(formats USES cpuprofile etl gecko perf tlode SOURCES
  file_format.cc
  load_trace.cc)
