build_type=Release

{% set bin = profile_dir ~ "/bin/" %}
[conf]
tools.cmake.cmaketoolchain:user_toolchain={{ [profile_dir ~ "/conan.cmake"] | tojson }}
tools.build:compiler_executables={{ {"c": bin ~ triple ~ "-gcc", "cpp": bin ~ triple ~ "-g++", "cuda": profile_dir ~ "/cuda/bin/nvcc"} | tojson }}
tools.gnu:pkg_config={{ bin }}{{ triple }}-pkg-config
tools.gnu:host_triplet={{ triple }}
# Packages that were built with another kit are not used.
user.cudaxc:kit={{ identity }}:{{ gpus }}
tools.info.package_id:confs=["user.cudaxc:kit"]

[buildenv]
PATH=+(path){{ profile_dir }}/bin
CUDA_PATH=(path){{ profile_dir }}/cuda
CUDA_HOME=(path){{ profile_dir }}/cuda
AR={{ triple }}-ar
RANLIB={{ triple }}-ranlib
STRIP={{ triple }}-strip
