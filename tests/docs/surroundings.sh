# shellcheck shell=bash
# Makes, in the current folder, the files and programs that the manual's commands name. Nothing may
# leave this machine or wait for a person, so some are stand-ins. It needs $SOURCE and $BUILD, and the
# files trace.etl and chrome.pftrace.
export HOME=$PWD
mkdir -p bin microsoft mozilla a b runs
cmake --install "$BUILD" --prefix installed >/dev/null
export PKG_CONFIG_PATH=$PWD/installed/lib/pkgconfig BROWSER=$PWD/bin/visit
program=$PWD/installed/bin/tracelode
cp -r "$SOURCE/examples" .
ln -s "$BUILD" build
ln -s "$SOURCE/src" src
# Playwright is the real one. It runs every test under this folder, so the installed copy goes.
ln -s "$BUILD/runtimes/npm/node_modules" node_modules
rm -f installed/share/doc/tracelode/examples/*.spec.cjs
export npm_config_offline=true npm_config_update_notifier=false

stand_in() {
  printf '#!/bin/bash\n%s\n' "$2" >"$1"
  chmod +x "$1"
}
stand_in dev true
stand_in bin/git "cp -rT '$SOURCE/tests/speedometer/page' Speedometer"
# shellcheck disable=SC2016 # The stand-in expands these.
stand_in bin/visit 'node -e "fetch(process.argv[1]).then(r => r.ok || process.exit(1))" "$1" && kill -INT $PPID'
stand_in bin/chromium "exec '$(command -v chromium)' --headless --no-sandbox --disable-gpu \
  --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' \"\$@\""
stand_in bin/firefox "exec '$(command -v firefox-esr)' --headless \"\$@\""
cp bin/firefox a
cp bin/firefox b
stand_in server "exec '$BUILD/tests/record/programs/mappings' holes"
PATH=$PWD/bin:$PATH

# What would run until Ctrl-C gets that, and what would run for an hour is cut down.
tracelode() {
  local words=("${@/https:\/\/example.org/file://$PWD/examples/phases.html}") patience=100
  case " $* " in
    *' firefox https:'*) words=("${words[@]:0:$#-1}" --profile "$PWD/offline" "${words[-1]}") ;;&
    *https:* | *' --all '*) patience=12 ;;
    *' --metric disk'*) words=("${@/#trace.etl*/disk.etl}") ;;
    *' --pid 1234 '*) words=("${@/1234/$$}") ;;
    *' speedometer --dir '*) words=("${@/#20/2}" --iterations 1 --settle 0s) ;;
  esac
  [[ " $* " != *' speedometer --dir '* || " $* " == *' --cycles '* ]] || words+=(--cycles 2)
  timeout --foreground --preserve-status --signal INT "$patience" "$program" "${words[@]}" ||
    [[ $? == 3 && " $* " == *' --fail-above '* ]]
}
sudo() { "$@"; }

echo 'const start = performance.now(); for (let i = 0; i < 1e8; ++i); performance.measure("load", { start });' |
  tee old.js new.js >app.js
echo 'SELECT count(*) FROM samples' >query.sql
printf '[[labels]]\nname = "Script"\nkinds = ["js"]\n' | tee sp3.toml >labels.toml
zip -q trace.etl.zip trace.etl
for name in kernel user kernel_session user_session runs/first; do cp trace.etl "$name.etl"; done
"$program" export trace.etl --format tlode -o trace.tlode 2>/dev/null
# A metric without events is an error, and trace.etl has no disk read. This has the start and end of one.
"$BUILD/bin/make_etl" >disk.etl <<END
0s process.start pid=100 name=app.exe
0s thread.start pid=100 tid=1
3ms raw group=1 opcode=12 version=3 by=1 payload=00a100000000000001000000
8ms raw group=1 opcode=10 version=3 payload=$(printf %s 0000000000000000 00200000 000000000000000000000000 \
  00c0000000000000 00a1000000000000 50c3000000000000 01000000)
END
"$program" export trace.etl --format chrome -o before.json.gz 2>/dev/null
for name in after Trace-20261201T101500; do cp before.json.gz "$name.json.gz"; done
