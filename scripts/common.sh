# Sourced by the scripts, which set $root to the checkout. Everything is installed in $venv.

venv=${GAITRIG_VENV:-$root/.venv}

fail() {
    echo "$0: $*" >&2
    exit 1
}

# Install those of the Debian packages that are missing.
need_debian_packages() {
    if ! command -v apt-get >/dev/null; then
        [ "$(uname)" != Linux ] || echo "$0: if the next step fails, install your system's equivalents of: $*" >&2
        return 0
    fi
    missing=
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    sudo=
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || fail "run this as root, then try again: apt-get install$missing"
        sudo=sudo
    fi
    echo "Installing system packages:$missing"
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >/dev/null
}

find_python() {
    for python in ${PYTHON:+"$PYTHON"} python3.11 python3 python; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return 0
    done
    return 1
}

need_venv() {
    [ ! -x "$venv/bin/pip" ] || return 0
    find_python || fail "Python 3.11 or later was not found. Install it, or name it in PYTHON."
    # Debian's Python comes without the part that puts pip in a new environment.
    "$python" -c 'import ensurepip' 2>/dev/null ||
        need_debian_packages "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    "$python" -m venv "$venv"
}

# Install the checkout, editable, with the extra given, unless that was done since pyproject.toml last changed.
need_project() {
    need_venv
    stamp=$venv/installed-${1:-plain}
    wanted="$root $(cksum <"$root/pyproject.toml")"
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
    if [ -n "${1:-}" ]; then
        "$venv/bin/python" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' ||
            fail "Blender's bpy 4.5 needs Python 3.11 exactly. Remove $venv and name that Python in PYTHON."
    fi
    echo "Installing gaitrig${1:+[$1]} in $venv${1:+ (Blender takes about 1 GB)}"
    (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -e ".${1:+[$1]}")
    echo "$wanted" >"$stamp"
}
