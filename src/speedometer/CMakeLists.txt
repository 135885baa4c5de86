tracelode_layer(speedometer USES export formats record serve SOURCES
  archive.cc
  benchmark_server.cc
  browser.cc
  caveats.cc
  cycle.cc
  gap_sections.cc
  gaps.cc
  label_gaps.cc
  main_thread_time.cc
  profile_files.cc
  results.cc
  run_cycles.cc
  score_files.cc
  scored_intervals.cc
  summary_page.cc)
target_link_libraries(tracelode_speedometer PRIVATE json_library)
tracelode_embed(speedometer driver.js summary.css)
