# What needs Debian. Sourced by CI's scripts and by environment.py, which set $root to the checkout.

venv=${GAITRIG_VENV:-$root/.venv}
zip=$root/dist/gaitrig-$(sed -n 's/^version *= *"\(.*\)".*/\1/p' "$root/blender_manifest.toml").zip

# What Blender's module links, and libegl1 with a software driver for rendering.
BPY_PACKAGES="libgl1 libegl1 libgl1-mesa-dri libsm6 libxfixes3 libxi6 libxrender1 libxkbcommon0"
APT_OPTIONS="-qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300"

fail() {
    echo "$0: $*" >&2
    exit 1
}

# Run a command for so many seconds at most, where the system can see to that.
within() {
    if command -v timeout >/dev/null; then
        timeout --foreground --verbose --kill-after 20 "$@"
    else
        shift
        "$@"
    fi
}

# For whatever downloads.
retry() {
    for pause_s in 5 30; do
        "$@" && return 0
        echo "$0: trying again in $pause_s s: $*" >&2
        sleep $pause_s
    done
    "$@"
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
    retry install_debian_packages $missing
}

install_debian_packages() {
    within 300 $sudo apt-get $APT_OPTIONS update || true # a source that is out of reach may not be needed
    within 900 $sudo env DEBIAN_FRONTEND=noninteractive apt-get $APT_OPTIONS install -y --no-install-recommends "$@" >/dev/null
}

# Debian 13's, run from its folder with its own C library. Debian 13's Blender must not be in that folder: its
# libraries would stand in for those of the wheel.
borrow_python_3_13() {
    install_debian_13 "$1" python3-venv
    libraries=$(dirname "$1"/usr/lib/*/libc.so.6)
    sed -i "s|'/usr/share/python-wheels|'$1/usr/share/python-wheels|" "$1"/usr/lib/python3.13/_sysconfigdata_*.py
    python=$1/usr/bin/python3.13-outside
    printf '#!/bin/sh\nexec "%s" --argv0 "$0" --library-path "%s" "%s" "$@"\n' \
        "$(ls "$libraries"/ld-linux*)" "$libraries" "$1/usr/bin/python3.13" >"$python"
    chmod +x "$python"
}

need_venv() {
    python3 "$root/scripts/environment.py" venv "$venv"
}

# An extra, and the version of Python that it needs.
need_project() {
    python3 "$root/scripts/environment.py" project "$venv" "$@"
}

pip_in_venv() {
    retry within 900 "$venv/bin/python" -m pip --quiet --disable-pip-version-check "$@"
}

# Takes a folder and packages. Needs root.
install_debian_13() {
    folder=$1
    shift
    [ ! -e "$folder/installed" ] || return 0
    need_debian_packages debootstrap
    echo "Installing Debian 13 in $folder, with: $*"
    retry bootstrap_debian_13
    retry within 900 chroot "$folder" env DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 apt-get $APT_OPTIONS \
        -o Dpkg::Options::=--force-unsafe-io -o Dpkg::Use-Pty=0 install -y --no-install-recommends "$@" >/dev/null
    touch "$folder/installed"
}

bootstrap_debian_13() {
    rm -rf --one-file-system "$folder"
    # From where this machine has its own packages, or else from debootstrap's default.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    # What it mounts goes when it ends, however it ends.
    private=$(unshare --mount echo unshare --mount 2>/dev/null || true)
    within 900 $private debootstrap --variant=minbase trixie "$folder" $mirror >/dev/null
}
