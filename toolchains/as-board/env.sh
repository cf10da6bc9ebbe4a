# shellcheck shell=sh
# Written by cudaxc. The variables of a build on the board, for use inside the view.

# What a cross build or another toolchain has set does not hold here.
unset CMAKE_TOOLCHAIN_FILE CUDA_ROOT CUDAToolkit_ROOT CC_FOR_BUILD CXX_FOR_BUILD AR_FOR_BUILD \
  PKG_CONFIG_FOR_BUILD HOSTCC HOSTCXX CPP AR AS LD NM RANLIB STRIP PKG_CONFIG CUDAXC_ACTIVE \
  host_alias build_alias MESON

# VIEW_BIN of view/settings.h.
cudaxc_bin=/usr/lib/cudaxc-run-as-board
export PATH="$cudaxc_bin:/usr/local/cuda/bin:$PATH:/usr/local/bin:/usr/local/sbin"
export CC=$cudaxc_bin/cc CXX=$cudaxc_bin/c++ CUDACXX=$cudaxc_bin/nvcc CUDAHOSTCXX=$cudaxc_bin/c++
export CUDA_HOME=/usr/local/cuda CUDA_PATH=/usr/local/cuda CUDAXC_KIT="$CUDAXC_VIEW_KIT"
unset cudaxc_bin

# Python's caches would be taken for installed files.
export PYTHONDONTWRITEBYTECODE=1
