// The stand-in for the call probe in a 32-bit program, whose dynamic linker would complain of a
// 64-bit library. It holds no code.
