AC_INIT([gauge], [1])
AM_INIT_AUTOMAKE([foreign])
LT_INIT([disable-static])
AS_CASE([$host], [aarch64-*], [], [AC_MSG_ERROR([This is $host])])
AC_RUN_IFELSE([AC_LANG_SOURCE([[#include "bits.c"]])], [AC_DEFINE_UNQUOTED([BITS], [$(./conftest)])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
