tracelode_layer(unwind USES binary SOURCES
  call_frame_program.cc
  module_rules.cc
  stack_walker.cc
  x86_64_frames.cc
  x86_64_instruction.cc)
