core_sources += files(
  'choose.c',
  'compiler.c',
  'decide.c',
  'ndk.c',
  'probe.c',
)
