/* Keeps the static program from depending on the machine's own glibc and OpenSSL. Only
 * .ci/build-portable compiles this file. */
#include <langinfo.h>
#include <nss.h>
#include <openssl/crypto.h>

/* Both would load the machine's plug-ins, which were built for its own versions of them. */
__attribute__((constructor)) static void load_no_plug_ins(void)
{
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
}

/* The linker's --wrap puts this in place of nl_langinfo. The files of the C.UTF-8 locale may be
 * absent, and libarchive drops a zip's UTF-8 names in any other character set. */
const char *real_langinfo(nl_item item) __asm__("__real_nl_langinfo");
const char *langinfo(nl_item item) __asm__("__wrap_nl_langinfo");

const char *langinfo(nl_item item)
{
    return item == CODESET ? "UTF-8" : real_langinfo(item);
}
