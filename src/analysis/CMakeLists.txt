tracelode_layer(analysis USES trace SOURCES
  call_tree.cc
  counter_curves.cc
  cpu_metric.cc
  extract.cc
  flat_profile.cc
  functions.cc
  heap_metrics.cc
  heap_peaks.cc
  metric.cc
  profile.cc
  scrubber.cc
  selected_frames.cc
  selection.cc
  summary.cc
  time_windows.cc
  wait_metric.cc
  wakers.cc)
