#!/usr/bin/env bash
# fresh_debian.sh FOLDER proves that ./dev and the .deb install all they need. It makes two new
# Debian 12 systems in FOLDER. One clones this repository's HEAD, runs the README's two commands,
# and installs; the other gets only the .deb. Both then record Node and Chromium, as an ordinary
# user and with no build folder left.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
readonly root work=$1
# The tests also read the folders beside the corpus.
corpus=${TRACELODE_CORPUS:-$root/../shared/etl}

# inside SYSTEM COMMAND. The mounts end with the command. Chromium's sandbox refuses a chroot, so the
# system becomes the root of a mount namespace instead.
inside() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  unshare --mount bash -euc '
    mount --bind "$0" "$0" && cd "$0"
    for folder in proc sys dev; do mount --rbind "/$folder" "$folder"; done
    [[ ! -d $2 ]] || mount --bind -o ro "$2/.." shared
    pivot_root . mnt && umount --lazy /mnt
    exec env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin \
      NODE_EXTRA_CA_CERTS=/etc/this-machine.crt TRACELODE_CORPUS="/shared/$(basename "$2")" bash -euc "cd; $1"' \
    "$work/$1" "$2" "$corpus"
}

make_system() {
  local mirror
  # shellcheck disable=SC2016 # apt fills it in.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Label: Debian' | sed -n 1p)
  debootstrap --variant=minbase bookworm "$work/source" "$mirror" >"$work/debootstrap.log"
  # An installed Debian has the security suite, which is where its browsers are kept current.
  # shellcheck disable=SC2016 # apt fills these in.
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Codename: bookworm-security' |
    sort -u >>"$work/source/etc/apt/sources.list"
  # It reaches its packages in the same way as this machine.
  cp /etc/hosts /etc/resolv.conf "$work/source/etc"
  cp /etc/ssl/certs/ca-certificates.crt "$work/source/etc/this-machine.crt"
  mkdir "$work/source/shared"
  cp -a "$work/source" "$work/package"
}

# shellcheck disable=SC2016 # The new system expands it.
readonly use_it='
  examples=$(realpath "$(dirname "$(command -v tracelode)")/../share/doc/tracelode/examples")
  useradd --create-home user && cd ~user
  as_user() { setpriv --reuid=user --regid=user --clear-groups env HOME="$PWD" "$@"; }
  as_user tracelode record --heap -- node "$examples/phases.js"
  tracelode report trace.tlode | grep fibonacci
  tracelode report trace.tlode --metric heap-total | grep "^heap-total: [1-9]"
  as_user tracelode record -o page.tlode --duration 20s -- chromium --headless \
    --host-resolver-rules="MAP * ~NOTFOUND" "$examples/jank.html"
  tracelode report page.tlode --process file:// | grep forceLayouts'

rm -rf --one-file-system "$work"
mkdir -p "$work"
make_system

git clone --quiet "file://$root" "$work/source/root/tracelode"
commands=$(grep '^\./dev ' "$work/source/root/tracelode/README.md" | head -n 2)
inside source "cd tracelode
  $commands
  cmake --install build >/dev/null
  cpack --config build/CPackConfig.cmake -G DEB -B /root/packages
  cd && rm -r tracelode
  $use_it"

cp "$work"/source/root/packages/*.deb "$work/package/root"
inside package "apt-get -qq update
  apt-get -qq install --yes --no-install-recommends ./tracelode_*.deb nodejs chromium fonts-dejavu-core >/dev/null
  $use_it"

rm -rf --one-file-system "$work"
echo "A new Debian 12 builds, tests, installs and records."
