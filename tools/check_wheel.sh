#!/usr/bin/env bash
# Installs the wheel, and then the git repository, outside the checkout, and runs the demo from each.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"

"${PYTHON:-python3}" -m venv env
env/bin/python -m pip wheel -q --no-deps -w dist "$project"
env/bin/python -m pip install -q dist/fewmark-*.whl

# Permissions do not hold root back, so the place for compiled code is blocked by a file as well.
package=$(env/bin/python -c 'import fewmark; print(fewmark.__path__[0])')
find "$package" -name __pycache__ -prune -exec rm -r {} \; -exec touch {} \;
chmod -R a-w "$package"
export XDG_CACHE_HOME="$work/cache"
env/bin/fewmark demo --out first 2> first.log || { cat first.log; exit 1; }
grep -q Compiling first.log
env/bin/fewmark demo --out second > /dev/null 2> second.log
if grep Compiling second.log; then exit 1; fi
test -f "$package/py.typed"

chmod -R u+w "$package"
env/bin/python -m pip uninstall -q -y fewmark
rm -rf "$package"
env/bin/python -m pip install -q "git+file://$project"
env/bin/fewmark demo --out from-git > /dev/null
test -s from-git/report.html
echo "The wheel and the git install both run the demo."
