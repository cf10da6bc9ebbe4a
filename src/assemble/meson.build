core_sources += files(
  'assembly.c',
  'cuda.c',
  'platform.c',
  'sysroot.c',
)
