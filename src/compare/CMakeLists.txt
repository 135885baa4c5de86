tracelode_layer(compare USES labels SOURCES
  code_matcher.cc
  comparer.cc
  comparison.cc
  statistics.cc
  tally.cc)
