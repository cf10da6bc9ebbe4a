core_sources += files(
  'compiler.c',
  'ndk.c',
)
