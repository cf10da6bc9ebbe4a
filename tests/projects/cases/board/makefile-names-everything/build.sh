# shellcheck shell=sh
make
