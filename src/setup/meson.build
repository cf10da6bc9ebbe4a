core_sources += files(
  'doctor.c',
  'refresh.c',
  'selftest.c',
  'setup.c',
)
