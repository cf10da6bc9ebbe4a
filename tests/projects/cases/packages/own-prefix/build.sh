# shellcheck shell=sh
set -e
prefix=$PWD/../install
cmake -S dep -B build-dep -DCMAKE_INSTALL_PREFIX="$prefix" && cmake --build build-dep --target install
CMAKE_PREFIX_PATH=$prefix cmake -S . -B by-environment
cmake -S . -B by-root -Ddep_ROOT="$prefix"
cmake -S . -B by-append -DLATE="$prefix"
cmake -S . -B build -DCMAKE_INSTALL_PREFIX="$prefix" && cmake --build build && cp build/app .
