# What `.ci/python`, `.ci/hosts` and `.ci/wheels` share. They source it from the repository's root. It
# installs the tools and the tests' dependencies, torch among them, in a folder removed on exit.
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

# Makes the package importable with no wheel. The argument is the folder that holds `lib_native.so`.
use_package() {
    mkdir "$work/site"
    cp -R "$package/python/maskwright" "$work/site"
    cp "$1/lib_native.so" "$work/site/maskwright/_native.abi3.so"
    export PYTHONPATH="$work/site"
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
all_programs=$(.ci/blocks python "$work/blocks")
# Only `.ci/hosts` has these packages.
hosts='^(from|import) (llama_cpp|mlx_lm)'
# shellcheck disable=SC2086 # Several files.
host_programs=$(grep -lE "$hosts" $all_programs) programs=$(grep -LE "$hosts" $all_programs)
