core_sources += files(
  'emit.c',
  'pkgconfig.c',
  'preset.c',
  'shims.c',
  'stubs.c',
)
