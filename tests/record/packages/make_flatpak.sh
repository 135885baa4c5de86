#!/usr/bin/env bash
# make_flatpak.sh APP-ID PROGRAM
#
# Installs, for the user of $HOME, a real Flatpak that runs a program of this system. Its runtime is
# only links to the system's own files, so nothing is downloaded.
set -euo pipefail
app=$1
program=$2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
runtime=org.example.Host
arch=$(flatpak --default-arch)

mkdir -p "$work"/runtime/{files,usr/{sbin,etc}} "$work"/app/{files/bin,export}
for folder in bin lib lib64 share; do ln -s "/run/host/usr/$folder" "$work/runtime/usr/$folder"; done
cp -r /etc/fonts "$work/runtime/usr/etc"
# Flatpak runs ldconfig before the system's files are mounted, so it must not be behind a link.
rm "$work/runtime/usr/bin"
mkdir "$work/runtime/usr/bin"
cp /usr/sbin/ldconfig "$work/runtime/usr/bin"
ln -s /run/host/usr/bin/sh "$work/runtime/usr/bin/sh"
printf '[Runtime]\nname=%s\n' "$runtime" >"$work/runtime/metadata"

printf '#!/bin/sh\nexec /run/host%s "$@"\n' "$program" >"$work/app/files/bin/start"
chmod +x "$work/app/files/bin/start"
cat >"$work/app/metadata" <<END
[Application]
name=$app
runtime=$runtime/$arch/master
command=start

[Context]
shared=network;
filesystems=host-os:ro;
END

flatpak build-export --runtime "$work/repo" "$work/runtime"
flatpak build-export "$work/repo" "$work/app"
flatpak --user remote-add --no-gpg-verify local "$work/repo"
# It asks the system bus about parental controls. An empty bus of our own has none.
# shellcheck disable=SC2016 # The inner shell expands these.
dbus-run-session -- sh -c 'DBUS_SYSTEM_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS exec "$@"' sh \
  flatpak --user install --noninteractive local "$app"
