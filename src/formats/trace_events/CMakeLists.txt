tracelode_layer(trace_events USES memory_infra v8 SOURCES
  event_args.cc
  event_import.cc
  exported_calls.cc
  json_trace_reader.cc
  slice_time.cc
  traced_profiles.cc)
