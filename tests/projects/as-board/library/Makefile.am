AM_CPPFLAGS = -I/opt/robot/include -I/usr/local/cuda/include
lib_LTLIBRARIES = libgauge.la
libgauge_la_SOURCES = gauge.c
libgauge_la_LIBADD = -L/opt/robot/lib -lrobot -L/usr/local/cuda/lib64 -lcudart
include_HEADERS = gauge.h
bin_PROGRAMS = gauge
gauge_SOURCES = main.c
gauge_LDADD = libgauge.la
