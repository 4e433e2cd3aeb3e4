# What `.ci/python` and `.ci/wheels` share. They source it from the repository's root. It installs the
# tools and the tests' dependencies, torch among them, in a folder that is removed on exit.
# shellcheck shell=sh disable=SC2034 # The scripts use the variables.
root=$PWD
package=$root/crates/maskwright-python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
step() { printf '[%s] %s\n' "$(date +%T)" "$1"; }
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1 PYTHONDONTWRITEBYTECODE=1

# Runs the given blocks with the `python` on the path. A page's blocks are one program.
run_pages() {
    for page in $(printf '%s\n' "$@" | sed 's/-[0-9]*\.python$//' | uniq); do
        printf '%s\n' "$@" | grep "^$page-[0-9]*\.python$" | xargs cat >"$page.py"
        python "$page.py"
    done
}

step "The tools"
# Debian's python3 cannot make an environment until it has this package.
python3 -c 'import ensurepip' 2>/dev/null || .ci/require ensurepip:python3-venv
tools=$work/tools/bin
python3 -m venv "$work/tools"
"$tools/pip" install uv==0.14.0
# uv unpacks torch several times sooner than pip.
"$tools/uv" pip install --quiet --system-certs --no-cache --python "$tools/python" \
    --requirements "$package/tests/requirements.txt"
mkdir "$work/blocks"
programs=$(.ci/blocks python "$work/blocks")
