tracelode_layer(export USES compare pprof tlode SOURCES
  chrome_trace.cc
  diff_flame.cc
  export_format.cc
  export_input.cc
  firefox/categories.cc
  firefox/marker_writer.cc
  firefox/memory_writer.cc
  firefox/profile_writer.cc
  firefox/shared_tables.cc
  flame_graph.cc
  flame_svg.cc
  folded.cc
  html_page.cc
  pprof.cc
  speedscope.cc)
tracelode_embed(export flame_svg.js html_page.css)
