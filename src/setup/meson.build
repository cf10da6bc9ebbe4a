core_sources += files(
  'doctor.c',
  'edit.c',
  'entry.c',
  'place.c',
  'refresh.c',
  'selftest.c',
  'setup.c',
)
