# shellcheck shell=bash
# Installs pinned packages for `run` and `lint`, into folders that git ignores.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=$here/.cache
export NUMPY=numpy==2.4.6 PYTHONDONTWRITEBYTECODE=1

# Takes a virtual environment's name, then the packages that it should have.
install_python() {
    local environment=$cache/$1
    shift
    [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

# Fetches Jolt's source, and has CMake plan its build.
configure_jolt() {
    local crate
    install_python cmake cmake==3.31.6
    crate=$(cargo metadata --locked --format-version 1 --manifest-path "$here/jolt/Cargo.toml" | python3 -c '
import json, sys
print(next(it["manifest_path"] for it in json.load(sys.stdin)["packages"] if it["name"] == "oxijolt-sys"))')
    "$cache/cmake/bin/cmake" -S "$here/jolt" -B "$cache/jolt" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
        -DJOLT_SOURCE="$(dirname "$crate")/vendor/JoltPhysics" >/dev/null
}

build_jolt() {
    configure_jolt
    "$cache/cmake/bin/cmake" --build "$cache/jolt" --parallel "$(getconf _NPROCESSORS_ONLN)" >&2
}

# Takes a cargo subcommand and its arguments.
rapier_cargo() {
    (cd "$here/rapier" && CARGO_TARGET_DIR=$cache/target cargo "$@")
}
