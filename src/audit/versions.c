/* A cross compiler's glibc and libstdc++ are often newer than the board's, whose loader then stops
 * with "version `GLIBC_2.34' not found". */
#include "audit/rule.h"

#include <string.h>

static const char *describe(const CxImport *import)
{
    return import->symbols->len
               ? cx_format("%s (%s)", import->version, cx_audit_some(import->symbols))
               : import->version;
}

bool cx_rule_judges_version(const CxImport *import)
{
    return g_str_has_prefix(import->version, "GLIBC_") ||
           g_str_has_prefix(import->library, "libstdc++") ||
           g_str_has_prefix(import->library, "libgcc_s");
}

static void check_versions(CxAudit *audit, const CxChecked *file, bool of_glibc)
{
    g_autoptr(CxList) lacking = cx_list_new();
    const char *limit = NULL;
    CX_EACH (const CxImport *, import, file->elf->imports) {
        bool is_ours = cx_rule_judges_version(import) &&
                       of_glibc == g_str_has_prefix(import->version, "GLIBC_");
        const CxLoaded *loaded = is_ours ? cx_audit_library(audit, NULL, import->library) : NULL;
        const CxElf *library = loaded ? loaded->elf : NULL;
        if (!library || cx_list_has(library->versions, import->version))
            continue;
        cx_list_add(lacking, describe(import));
        const char *prefix =
            cx_format("%.*s_", (int)strcspn(import->version, "_"), import->version);
        const char *newest = cx_elf_newest_version(library, prefix);
        if (!limit)
            limit = newest ? cx_format("%s ends at %s%s", import->library, prefix, newest)
                           : cx_format("%s has no such version", import->library);
    }
    if (limit)
        cx_audit_error(
            audit, file,
            "it needs %s, but the board's %s, so the loader will stop with \"version not "
            "found\"; build it with this kit, whose sysroot has the board's libraries",
            cx_list_join(lacking, ", "), limit);
}

static void check_glibc(CxAudit *audit, const CxChecked *file)
{
    check_versions(audit, file, true);
}

static void check_libstdcxx(CxAudit *audit, const CxChecked *file)
{
    check_versions(audit, file, false);
}

static const char *cannot_judge(const CxKit *kit)
{
    return kit->android_abi ? "Android has neither glibc nor libstdc++"
                            : cx_rule_needs_sysroot(kit);
}

const CxRule cx_rule_glibc = {"glibc", cannot_judge, check_glibc};
const CxRule cx_rule_libstdcxx = {"libstdcxx", cannot_judge, check_libstdcxx};
