tracelode_layer(compare USES labels SOURCES
  breakdown.cc
  code_matcher.cc
  comparer.cc
  comparison.cc
  edits.cc
  run_checker.cc
  statistics.cc
  tally.cc)
