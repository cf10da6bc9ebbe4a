# shellcheck shell=sh
cmake -S . -B build -Wno-dev && cmake --build build && cp build/app .
