AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PATH_PROG([NVCC], [nvcc])
AC_CHECK_LIB([cudart], [cudaMalloc], [], [AC_MSG_ERROR([no CUDA])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
