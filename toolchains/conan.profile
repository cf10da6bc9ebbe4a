build_type=Release

{% set bin = profile_dir ~ "/bin/" %}
[conf]
tools.cmake.cmaketoolchain:user_toolchain={{ [profile_dir ~ "/toolchain.cmake"] | tojson }}
tools.build:compiler_executables={{ {"c": bin ~ triple ~ "-gcc", "cpp": bin ~ triple ~ "-g++", "cuda": profile_dir ~ "/cuda/bin/nvcc"} | tojson }}
tools.gnu:pkg_config={{ (bin ~ triple ~ "-pkg-config") | tojson }}
tools.gnu:host_triplet={{ triple }}
# Packages that were built with another kit are not used.
user.cudaxc:kit={{ (identity ~ ":" ~ gpus) | tojson }}
tools.info.package_id:confs=["user.cudaxc:kit"]
{% if isolated %}
# Conan opens CMake's search to the build machine's folders. This closes it again.
tools.cmake.cmaketoolchain:extra_variables*={"CMAKE_FIND_ROOT_PATH_MODE_LIBRARY": "ONLY", "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE": "ONLY", "CMAKE_FIND_ROOT_PATH_MODE_PACKAGE": "ONLY", "CMAKE_FIND_ROOT_PATH": "${CMAKE_FIND_ROOT_PATH};${CMAKE_CURRENT_LIST_DIR};${CMAKE_PREFIX_PATH};${CMAKE_LIBRARY_PATH};${CMAKE_INCLUDE_PATH}"}
{% endif %}

[buildenv]
PATH=+(path){{ profile_dir }}/bin
CUDA_PATH=(path){{ profile_dir }}/cuda
CUDA_HOME=(path){{ profile_dir }}/cuda
AR={{ triple }}-ar
RANLIB={{ triple }}-ranlib
STRIP={{ triple }}-strip
