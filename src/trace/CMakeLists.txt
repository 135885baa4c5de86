tracelode_layer(trace USES base SOURCES
  address_resolver.cc
  code.cc
  code_index.cc
  code_timeline.cc
  code_tracker.cc
  events.cc
  jit_name.cc
  marker_tracker.cc
  prefix_cache.cc
  problems.cc
  process_tracker.cc
  raw_stack_pool.cc
  stack_tracker.cc
  symbols.cc
  trace.cc
  wait_tracker.cc)
