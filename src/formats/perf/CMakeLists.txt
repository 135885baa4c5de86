tracelode_layer(perf USES jitdump unwind SOURCES
  address_space.cc
  binaries.cc
  call_queue.cc
  event_queue.cc
  linux_calls.cc
  perf_header.cc
  perf_reader.cc
  record_order.cc
  records.cc
  session.cc
  side_files.cc
  stack_builder.cc
  tasks.cc)
