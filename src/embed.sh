#!/bin/sh
# Writes the C file that builds targets/, toolchains/ and some built files into cudaxc; see
# base/data.c. The file is replaced only if it changes, which it does with any source file.
#
# Usage: embed.sh OUTPUT SOURCE_ROOT PORTABLE BUILT_FILE...
#   PORTABLE  is empty, or a folder whose files are added, in place of built ones of the same name
set -eu
export LC_ALL=C
output=$1 top=$2 portable=$3
shift 3

list() { (cd "$top" && find "$@" -type f ! -name '.*' ! -name '*~' | sort); }
added=$([ -z "$portable" ] || find "$portable" -type f -printf '%P\n' | sort)
digest=$({
  list src targets toolchains | (cd "$top" && xargs sha256sum)
  cat "$@"
  for name in $added; do cat "$portable/$name"; done
} | sha256sum)

count=0 table=
embed() {
  count=$((count + 1))
  # Quoted once for the assembler, and once more for C.
  file=$(printf '%s' "$2" | sed 's/["\\]/\\&/g; s/["\\]/\\&/g')
  printf '__asm__(".pushsection .rodata; start%d: .incbin \\"%s\\"; end%d: .byte 0; .popsection");\n' \
    "$count" "$file" "$count"
  printf 'extern const char start%d[], end%d[];\n' "$count" "$count"
  table="$table    {\"$1\", start$count, end$count},
"
}

{
  for built; do
    echo "$added" | grep -qxF "${built##*/}" || embed "${built##*/}" "$built"
  done
  for name in $added; do embed "$name" "$portable/$name"; done
  for name in $(list targets toolchains); do embed "$name" "$top/$name"; done
  printf 'const struct {\n    const char *path, *start, *end;\n} cx_embedded_files[] = {\n'
  printf '%s    {0, 0, 0}};\n' "$table"
  printf 'const char cx_embedded_digest[] = "%s";\n' "${digest%% *}"
} >"$output.new"
if cmp -s "$output.new" "$output"; then rm "$output.new"; else mv "$output.new" "$output"; fi
