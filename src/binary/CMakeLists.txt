tracelode_layer(binary USES base SOURCES
  call_frame_table.cc
  code_end.cc
  eh_frame.cc
  elf_file.cc
  frame_entry.cc
  function_ranges.cc
  pe_file.cc
  plt_stubs.cc)
