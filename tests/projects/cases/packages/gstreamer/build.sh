# shellcheck shell=sh disable=SC2046
$CC main.c -o app $(pkg-config --cflags --libs gstreamer-1.0)
