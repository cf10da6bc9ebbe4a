core_sources += files(
  'audit.c',
  'board.c',
  'cuda_version.c',
  'gpu.c',
  'gpu_code.c',
  'host_runpath.c',
  'libc.c',
  'machine.c',
  'missing_library.c',
  'stub_runpath.c',
  'versions.c',
)
