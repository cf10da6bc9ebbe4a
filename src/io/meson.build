core_sources += files(
  'elf.c',
  'fatbin.c',
  'http.c',
  'rpath.c',
  'signature.c',
  'solver.c',
  'unpack.c',
)
