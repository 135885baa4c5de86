tracelode_layer(tables USES analysis SOURCES
  graph_tables.cc
  jsonl.cc
  sql_query.cc
  stack_numbers.cc
  trace_tables.cc)
target_link_libraries(tracelode_tables PRIVATE sqlite_library)
