core_sources += files(
  'bundle.c',
)
