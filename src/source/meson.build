core_sources += files(
  'apt.c',
  'contents.c',
  'cuda_source.c',
  'layout.c',
  'local.c',
  'plan.c',
  'redist.c',
  'repository.c',
  'toolkit.c',
  'validate.c',
)
