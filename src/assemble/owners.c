#include "assemble/owners.h"

#include "base/fs.h"

#include <string.h>

static void add_library(GString *names, const char *path)
{
    const char *name = cx_path_name(path), *ending = strstr(name, ".so");
    if (ending && (!ending[3] || ending[3] == '.') &&
        (g_str_has_prefix(name, "lib") || g_str_has_prefix(name, "ld")))
        g_string_append_printf(names, "%s%s", names->len ? " " : "", name);
}

static void set_owner(json_t *owners, const char *package, const char *version,
                      const GString *names)
{
    if (names->len)
        cx_json_set_text(owners, cx_format("%s %s", package, version ? version : ""), names->str);
}

static const char *field_of(char **lines, const char *label)
{
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, label))
            return cx_text_after(*lines, label);
    return NULL;
}

static void add_installed(json_t *owners, const CxTree *root, const char *stanza)
{
    g_auto(GStrv) lines = g_strsplit(stanza, "\n", -1);
    const char *package = field_of(lines, "Package: "), *status = field_of(lines, "Status: ");
    const char *architecture = field_of(lines, "Architecture: ");
    if (!package || !architecture || !status || !g_str_has_suffix(status, " installed"))
        return;
    /* The list has the architecture in its name if several of them can be installed together. */
    bool is_shared = cx_text_equal(field_of(lines, "Multi-Arch: "), "same");
    g_autofree char *list = g_strconcat("var/lib/dpkg/info/", package, is_shared ? ":" : "",
                                        is_shared ? architecture : "", ".list", NULL);
    g_autofree char *text = cx_tree_read(root, list);
    g_autoptr(CxList) paths = cx_list_split(text, "\n");
    g_autoptr(GString) names = g_string_new("");
    CX_EACH (const char *, path, paths)
        add_library(names, path);
    set_owner(owners, package, field_of(lines, "Version: "), names);
}

void cx_owners_add(json_t *owners, const CxArtifact *artifact, const CxTree *tree)
{
    if (artifact->role == CX_ROLE_ROOT) {
        g_autofree char *status = cx_tree_read(tree, "var/lib/dpkg/status");
        g_auto(GStrv) stanzas = g_strsplit(status ? status : "", "\n\n", -1);
        for (char **stanza = stanzas; *stanza; stanza++)
            add_installed(owners, tree, *stanza);
    } else if (artifact->role != CX_ROLE_COMPILER && artifact->role != CX_ROLE_NVCC &&
               g_str_has_suffix(artifact->location, ".deb")) {
        g_autoptr(GString) names = g_string_new("");
        CX_EACH (const CxEntry *, entry, tree->entries)
            add_library(names, entry->path);
        set_owner(owners, artifact->name, artifact->version, names);
    }
}
