add_subdirectory(common)
add_subdirectory(etl)
add_subdirectory(folded)
add_subdirectory(gecko)
add_subdirectory(jitdump)
add_subdirectory(memory_infra)
add_subdirectory(perf)
add_subdirectory(perfetto)
add_subdirectory(pprof)
add_subdirectory(speedscope)
add_subdirectory(tlode)
add_subdirectory(trace_events)
add_subdirectory(v8)

tracelode_layer(formats USES etl folded gecko perf perfetto pprof speedscope tlode trace_events v8
  SOURCES
  file_format.cc
  importers.cc
  load_trace.cc)
