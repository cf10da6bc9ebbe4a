core_sources += files(
  'artifact.c',
  'catalogue.c',
  'kit.c',
  'location.c',
  'lock.c',
  'release.c',
  'request.c',
  'target.c',
)
