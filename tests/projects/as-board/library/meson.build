project('gauge', 'c', 'cuda')
assert(not meson.is_cross_build() and host_machine.cpu_family() == 'aarch64')
cc = meson.get_compiler('c')
gauge = library(
  'gauge',
  'gauge.c',
  c_args: ['-DBITS=' + cc.run(files('bits.c')[0]).stdout(), '-I/opt/robot/include'],
  dependencies: [dependency('cuda', modules: 'cudart'), cc.find_library('robot', dirs: '/opt/robot/lib')],
  install: true,
)
test('runs', executable('gauge', 'main.c', link_with: gauge, install: true))
install_headers('gauge.h')
