core_sources += files(
  'cache.c',
  'fetch.c',
  'metadata.c',
  'transfer.c',
  'upkeep.c',
)
