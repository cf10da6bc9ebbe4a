/* A listing of files and symbolic links: an unpacked archive, a scanned folder, a kit, or a view
 * that gives files from several of those new names. Folders are implied by the paths. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    char *path;   /* Relative and normal. */
    char *link;   /* The target of a symbolic link; NULL for a file. */
    char *source; /* Where a file's bytes lie. */
    char *sha256; /* NULL for a file that was only scanned. */
    guint64 size;
    gint64 mtime;  /* In seconds. */
    guint64 stamp; /* Of a scanned file: changes with its bytes, even if size and time stay. */
    bool executable;
    bool shareable; /* Read-only and cudaxc's own, so it may be hard-linked. */
    bool generated; /* In a kit: written by cudaxc, not taken from a source. */
} CxEntry;

typedef struct {
    GPtrArray *entries; /* CxEntry, in the order in which their paths were added */
    GHashTable *by_path;
} CxTree;

CxTree *cx_tree_new(void);
void cx_tree_free(CxTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CxTree, cx_tree_free)

/* Adds a copy of the entry under this path, in place of any entry there. */
void cx_tree_put(CxTree *tree, const char *path, const CxEntry *entry);
void cx_tree_put_link(CxTree *tree, const char *path, const char *target);
const CxEntry *cx_tree_get(const CxTree *tree, const char *path);

/* The path with every link in it followed, as if the tree were the root of the file system: no
 * link leads outside. The result need not exist. NULL for a loop. */
char *cx_tree_resolve(const CxTree *tree, const char *path);
/* The file that the path leads to, or NULL. */
const CxEntry *cx_tree_file(const CxTree *tree, const char *path);
/* The text of that file; NULL if it is missing, unreadable or over 16 MiB. */
char *cx_tree_read(const CxTree *tree, const char *path);

typedef enum {
    CX_SCAN_AS_ROOT,  /* Links stay links, to be resolved inside the tree. */
    CX_SCAN_FOLLOWED, /* Links are followed on this machine, except those to a file beside them. */
} CxScan;

/* Adds the file or folder `source` under the name `path`. Kits inside it are passed over, and what
 * cannot be read is left out with a warning. */
void cx_tree_scan(CxTree *tree, const char *source, const char *path, CxScan mode);
/* The same, without the folders inside it whose paths in the tree `enters` refuses. */
void cx_tree_scan_only(CxTree *tree, const char *source, const char *path, CxScan mode,
                       bool (*enters)(const char *path));

/* The listing is a versioned text form of a tree whose files lie under `dir`. */
char *cx_tree_dump(const CxTree *tree);
CX_CHECKED CxTree *cx_tree_parse(const char *listing, const char *dir, GError **error);
CX_CHECKED CxTree *cx_tree_load(const char *listing_path, const char *dir, GError **error);
