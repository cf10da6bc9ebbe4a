# shellcheck shell=sh
cmake -S . -B build -Wno-dev -DCMAKE_PREFIX_PATH=/opt/robot && cmake --build build && cp build/app .
