#!/bin/bash
# Builds the last commit from a git URL, installs its package, and has an ordinary user load the
# example and do the tutorial with it, far from any checkout. Needs root, and removes the package.
set -euo pipefail

if dpkg-query -W -f '${db:Status-Status}' millrace 2>/dev/null | grep -qx installed; then
  echo "Millrace is installed here, and this test would remove it." >&2 && exit 1
fi
scratch=$(mktemp -d) && chmod 755 "$scratch"
trap 'dpkg --purge millrace >/dev/null 2>&1; rm -rf "$scratch"' EXIT
git clone -q "file://$(git rev-parse --show-toplevel)" "$scratch/source"
"$scratch/source/scripts/package"
cmake --install "$scratch/source/build" --prefix "$scratch/prefix" >/dev/null
dpkg --install "$scratch"/source/build/millrace_*.deb

(
  PROJECT=$scratch/source SITE=$scratch
  # shellcheck source=tests/scenarios/prelude.sh
  . "$PROJECT/tests/scenarios/prelude.sh"
  example contributing 1 >"$PROJECT/tasks/transforms/first_rows.cpp"
  sed -i "/MILLRACE_STEP(filter/i $(example contributing 2)" "$PROJECT/tasks/session/step_registry.cpp"
  "$PROJECT/scripts/build"
  mkdir -p "$PROJECT/try/staging" && cd "$PROJECT/try"
  printf 'v\n1\n2\n3\n' | tee staging/a.csv >staging/b.csv
  example contributing 3 | session '{name: rows, type: read_csv}' >wf.yaml
  ../build/millrace run wf.yaml --home home
  [ "$(sql 'SELECT group_concat(v) FROM sample')" = 1,2,1,2 ]
)
mkdir "$scratch/manual" && cp -r "$scratch/source/tests" "$scratch/manual"
cp "$scratch/source/tests/package/tutorial.sh" "$scratch/manual"
ln -s /usr/share/doc/millrace/docs "$scratch/manual/docs"
rm -rf "$scratch/source"

for prefix in /usr "$scratch/prefix"; do
  site=$(mktemp -d -p "$scratch") && chown nobody "$site"
  setpriv --reuid nobody --regid nogroup --clear-groups \
    env -i -C "$site" HOME="$site" PATH="$prefix/bin:/usr/bin:/bin" PREFIX="$prefix" bash -eu <<'USER'
same() { [ "$1" = "$2" ] || { echo "expected '$1', got '$2'" >&2 && exit 1; }; }
cp -r "$PREFIX"/share/millrace/examples/* .
millrace run workflows/orders.yaml
same '5|3' "$(sqlite3 warehouse.db 'SELECT count(*), count(DISTINCT _file) FROM orders')"
same '' "$(command -v pmcmd)"
echo 'tasks: [{name: a, type: command, shell: pmcmd version | grep Millrace}]' >own.yaml
millrace run -q own.yaml
zgrep -q '^\.SS replay' "$PREFIX/share/man/man1/millrace.1.gz"
python3 -m json.tool "$PREFIX/share/millrace/workflow.schema.json" >/dev/null
. "$PREFIX/share/bash-completion/completions/millrace"
COMP_WORDS=(millrace load --dry) COMP_CWORD=2 && _millrace
same --dry-run "${COMPREPLY[*]}"
USER
done
site=$(mktemp -d -p "$scratch") && chown nobody "$site"
setpriv --reuid nobody --regid nogroup --clear-groups \
  env -i -C "$site" HOME="$site" TMPDIR="$site" PATH=/usr/bin:/bin "$scratch/manual/tutorial.sh"
id millrace >/dev/null
grep -qx User=millrace /usr/lib/systemd/system/millrace.service
echo "The package and cmake --install passed."
