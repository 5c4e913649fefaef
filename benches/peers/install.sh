# shellcheck shell=bash
# Installs pinned packages for `run` and `lint`, into folders that git ignores.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=$here/.cache
export PYTHONDONTWRITEBYTECODE=1

NUMPY=numpy==2.4.6

# Takes a virtual environment's name, then the packages that it should have.
install_python() {
    local environment=$cache/$1
    shift
    [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check "$NUMPY" "$@" >&2
}

# Takes a folder, then any packages besides those in its package.json.
install_node() {
    npm install --prefix "$@" --no-package-lock --no-audit --no-fund --loglevel=error >/dev/null
}

# Takes a cargo subcommand and its arguments.
rapier_cargo() {
    (cd "$here/rapier" && CARGO_TARGET_DIR=$cache/target cargo "$@")
}
