#include "unit.h"

#include "base/digest.h"
#include "base/ini.h"
#include "base/listing.h"
#include "base/process.h"
#include "base/scan.h"
#include "base/template.h"
#include "base/tree.h"

#include <unistd.h>

static int sign(int number)
{
    return (number > 0) - (number < 0);
}

TEST(versions_order_as_their_numbers_do)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 100 * ROUNDS; round++) {
        GString *texts[2];
        gint64 keys[2] = {0, 0};
        for (int side = 0; side < 2; side++) {
            int fields = g_rand_int_range(random, 1, 6);
            texts[side] = g_string_new("");
            for (int i = 0; i < 5; i++) {
                int number = g_rand_int_range(random, 0, g_rand_boolean(random) ? 3 : 120);
                keys[side] = keys[side] * 1000 + (i < fields ? number + 1 : 0);
                if (i < fields)
                    g_string_append_printf(texts[side], "%s%d", i ? "." : "", number);
            }
        }
        assert_int_equal(sign(cx_version_compare(texts[0]->str, texts[1]->str)),
                         (keys[0] > keys[1]) - (keys[0] < keys[1]));
        g_string_free(texts[0], TRUE);
        g_string_free(texts[1], TRUE);
    }
    assert_true(cx_version_within("12.4.1", "12.4", "12.10"));
    assert_false(cx_version_within("12.9.0", NULL, "12.9"));
}

TEST(only_near_names_are_suggested)
{
    g_autoptr(CxList) names = cx_list_words("cublas, cufft; nvrtc");
    assert_string_equal(cx_list_suggest(names, "CUBLASS"), "; did you mean 'cublas'?");
    assert_string_equal(cx_list_suggest(names, "opencv"), "");
}

TEST(paths)
{
    assert_string_equal(cx_path_relative("usr/lib/x", "usr/include/a.h"), "../../include/a.h");
    assert_string_equal(cx_path_relative(".", "usr/lib"), "usr/lib");
    assert_string_equal(cx_path_relative("/a/b", "/a/b"), ".");
    assert_string_equal(cx_path_below("/a/b/c", "/a/b"), "c");
    assert_null(cx_path_below("/a/bc", "/a/b"));
}

TEST(digest_of_the_standards_example)
{
    g_autofree char *hex = cx_digest_of_bytes("abc", 3);
    assert_string_equal(hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    g_autofree char *upper = g_ascii_strup(hex, -1);
    assert_string_equal(cx_digest_parse(upper), hex);
    assert_null(cx_digest_parse("../ba78"));
}

TEST(ini_as_typed)
{
    const char *text =
        "\xEF\xBB\xBF[ One  Two ]\r\nMy_Key = a,  # note\r\n  b#c\r\n\rq =\xC2\xA0'x y'";
    g_autoptr(CxIni) ini = cx_ini_parse(text, strlen(text), "f", NULL);
    assert_string_equal(cx_ini_get(cx_ini_section(ini, "one two"), "my-key"), "a,b#c");
    assert_string_equal(cx_ini_get(cx_ini_section(ini, "one two"), "q"), "x y");
    GError *error = NULL;
    assert_null(cx_ini_parse("[a]\n[A]", 7, "f", &error));
    assert_says(&error, "f:2: [a] is also on line 1");
}

TEST(template_sections)
{
    g_autoptr(json_t) values =
        json_pack("{s[ss]sbs[{ss}]ss}", "list", "a", "b", "no", 0, "rows", "k", "v", "top", "t");
    g_autofree char *text = cx_template_render("{{#list}}\n<{{.}}>\n{{/list}}\n{{#no}}x{{/"
                                               "no}}{{^no}}y{{/no}}{{#rows}}{{k}}{{top}}{{/rows}}",
                                               values, CX_QUOTE_NAME, NULL);
    assert_string_equal(text, "<a>\n<b>\nyvt");
}

/* Whatever is not refused must come back unchanged from the real reader of that language. */
static void assert_round_trips(const char *template, CxQuote quote, const char *reader)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(CxScratch) dir = cx_scratch_new(NULL);
    g_autoptr(GString) file = g_string_new("");
    g_autoptr(GString) expected = g_string_new("");
    int written = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const char *value = awkward_text(random);
        g_autoptr(json_t) values = json_pack("{ssss}", "value", value, "n", cx_format("%d", round));
        g_autofree char *line = cx_template_render(template, values, quote, NULL);
        if (line) {
            g_string_append(file, line);
            g_string_append_printf(expected, "<%s>\n", value);
            written++;
        }
    }
    assert_true(written > ROUNDS / 4);
    put_file(dir, "file", file->str);
    g_autoptr(CxList) command = cx_process_command("/bin/sh", "-c", reader, NULL);
    g_autofree char *output = cx_process_run(dir, command, NULL);
    assert_non_null(output);
    assert_string_equal(output, expected->str);
}

TEST(quoting_for_the_shell)
{
    assert_round_trips("printf '<%s>\\n' '{{value}}'\n", CX_QUOTE_SHELL, "sh file");
}

TEST(quoting_for_cmake)
{
    assert_round_trips("set(x wrong)\nmessage(\"<{{value}}>\")\n", CX_QUOTE_CMAKE, "cmake -P file");
}

TEST(quoting_for_meson)
{
    assert_round_trips(
        "v{{n}} = '''<{{value}}>'''\n", CX_QUOTE_MESON,
        "export LC_ALL=C.UTF-8; (echo [properties]; cat file) >native.ini; "
        "(echo \"project('p')\"; sed \"s/ .*//; s/.*/message(meson.get_external_property('&'))/\" "
        "file) "
        ">meson.build; meson setup b --native-file native.ini | sed -n 's/^Message: //p'");
}

TEST(quoting_for_pkg_config)
{
    assert_round_trips(
        "-D{{n}}=<{{value}}>\n", CX_QUOTE_PKG_CONFIG,
        "while read -r flag; do printf 'Name: a\\nDescription: a\\nVersion: 1\\nCflags: %s\\n' "
        "\"$flag\" >a.pc; pkg-config --cflags ./a.pc | xargs printf '%s\\n'; done <file | sed "
        "'s/^[^=]*=//'");
}

TEST(no_language_takes_a_new_line)
{
    g_autoptr(json_t) values = json_pack("{ss}", "v", "a\nb");
    for (CxQuote quote = CX_QUOTE_SHELL; quote <= CX_QUOTE_NAME; quote++)
        assert_null(cx_template_render("{{v}}", values, quote, NULL));
}

TEST(links_never_leave_a_tree)
{
    g_autoptr(CxTree) tree = cx_tree_new();
    cx_tree_put(tree, "usr/lib/libz.so.1", &(CxEntry){.size = 7});
    cx_tree_put_link(tree, "lib", "usr/lib");
    cx_tree_put_link(tree, "usr/lib/libz.so", "/lib/libz.so.1");
    cx_tree_put_link(tree, "up", "../../../lib/../lib/libz.so");
    cx_tree_put_link(tree, "loop", "loop");
    assert_int_equal(cx_tree_file(tree, "up")->size, 7);
    assert_null(cx_tree_resolve(tree, "loop"));
}

TEST(index_keeps_any_name_and_notices_a_cut)
{
    g_autoptr(CxTree) tree = cx_tree_new();
    cx_tree_put(tree, "a\tb\n\xff\\", &(CxEntry){.size = 5000000000, .executable = true});
    cx_tree_put_link(tree, "l", "x\\");
    g_autofree char *index = cx_listing_dump(tree);
    g_autoptr(CxTree) read = cx_listing_parse(index, "/r", NULL);
    g_autofree char *again = cx_listing_dump(read);
    assert_string_equal(again, index);
    assert_string_equal(cx_tree_get(read, "a\tb\n\xff\\")->source, "/r/a\tb\n\xff\\");
    index[strlen(index) - 4] = '\0';
    assert_null(cx_listing_parse(index, "/r", NULL));
    assert_null(cx_listing_parse("cudaxc-tree 1\nl\t../x\ty\nend\n", "/r", NULL));
}

static void note_path(const CxEntry *entry, void *paths)
{
    cx_list_add(paths, entry->path);
}

static CxList *read_in_parts(const char *path)
{
    g_autoptr(CxList) paths = cx_list_new();
    for (CxListingPart part = {0, cx_listing_count_parts(path)}; part.number < part.count;
         part.number++)
        if (!cx_listing_each(path, "/r", part, note_path, paths, NULL))
            return NULL;
    return g_steal_pointer(&paths);
}

/* The first name grows by a byte a round, so that a part ends at every place of a line. */
TEST(a_listings_parts_hold_each_entry_once)
{
    enum { ENTRIES = 20000, LINE_SIZE = 12 };
    g_autoptr(CxScratch) dir = cx_scratch_new(NULL);
    for (int width = 1; width <= LINE_SIZE; width++) {
        g_autoptr(CxTree) tree = cx_tree_new();
        for (int i = 0; i < ENTRIES; i++)
            cx_tree_put_link(tree, cx_format("%0*d", i ? 6 : width, i), "to");
        g_autofree char *text = cx_listing_dump(tree);
        const char *path = put_file(dir, "listing", text);
        assert_int_equal(cx_listing_count_parts(path), 3);
        g_autoptr(CxList) paths = read_in_parts(path);
        assert_int_equal(paths->len, ENTRIES);
        CX_EACH (const CxEntry *, entry, tree->entries)
            assert_string_equal(entry->path, paths->pdata[entry_at]);
        text[strlen(text) - strlen("end\n")] = '\0';
        assert_null(read_in_parts(put_file(dir, "listing", text)));
    }
}

TEST(scan_follows_links_but_not_loops)
{
    g_autoptr(CxScratch) dir = cx_scratch_new(NULL);
    put_file(dir, "d/file", "x");
    assert_int_equal(symlink("file", cx_format("%s/d/beside", dir)) +
                         symlink("..", cx_format("%s/d/up", dir)),
                     0);
    g_autoptr(CxTree) tree = cx_tree_new();
    cx_tree_scan(tree, dir, "top", CX_SCAN_FOLLOWED);
    assert_int_equal(tree->entries->len, 2);
    assert_string_equal(cx_tree_get(tree, "top/d/beside")->link, "file");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_order_as_their_numbers_do),
        cmocka_unit_test(only_near_names_are_suggested),
        cmocka_unit_test(paths),
        cmocka_unit_test(digest_of_the_standards_example),
        cmocka_unit_test(ini_as_typed),
        cmocka_unit_test(template_sections),
        cmocka_unit_test(quoting_for_the_shell),
        cmocka_unit_test(quoting_for_cmake),
        cmocka_unit_test(quoting_for_meson),
        cmocka_unit_test(quoting_for_pkg_config),
        cmocka_unit_test(no_language_takes_a_new_line),
        cmocka_unit_test(links_never_leave_a_tree),
        cmocka_unit_test(index_keeps_any_name_and_notices_a_cut),
        cmocka_unit_test(a_listings_parts_hold_each_entry_once),
        cmocka_unit_test(scan_follows_links_but_not_loops),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
