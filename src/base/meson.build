core_sources += files(
  'data.c',
  'digest.c',
  'error.c',
  'fs.c',
  'ini.c',
  'json.c',
  'process.c',
  'stage.c',
  'template.c',
  'text.c',
  'tree.c',
)
