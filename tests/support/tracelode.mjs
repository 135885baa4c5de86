// Runs the built program for the tests that need a browser or a JavaScript consumer.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MIB = 1 << 20;

const programs = process.env.TRACELODE_BIN ?? path.join(ROOT, 'build/bin');
export const PROGRAM = path.join(programs, 'tracelode');

export const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tracelode-test-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true }));
let fileCount = 0;

export function newPath(extension) {
  return path.join(folder, `${++fileCount}.${extension}`);
}

/** Returns the standard output, and throws unless the status is 0. */
export function run(program, words, options = {}) {
  return execFileSync(program, words, {
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: 256 * MIB,
    ...options,
  });
}

export function report(...words) {
  return JSON.parse(run(PROGRAM, ['report', '--json', ...words]));
}

export function exported(format, ...words) {
  const file = newPath({ svg: 'svg', html: 'html', pprof: 'pb.gz' }[format] ?? 'json');
  run(PROGRAM, ['export', '--format', format, '-o', file, ...words]);
  return file;
}

/** An .etl file in which app.exe (100) has the threads 1 and 2. */
export function scenario(text) {
  const input = `0s interval period=1ms
    0s process.start pid=100 name=app.exe
    0s thread.start pid=100 tid=1 name=main
    0s thread.start pid=100 tid=2 name=worker
    ${text}`;
  const file = newPath('etl');
  fs.writeFileSync(file, run(path.join(programs, 'make_etl'), [], { input, encoding: null }));
  return file;
}

/** The words that record examples/leaks.js, which keeps 80 MiB in keepBuffers. */
export function recordLeaks(file, ...options) {
  const leaks = path.join(ROOT, 'examples/leaks.js');
  // Only optimised code has lines, and on a busy machine it could come too late.
  const node = [process.execPath, '--no-concurrent-recompilation'];
  return ['record', '--heap', '--vm', '-o', file, ...options, '--', ...node, leaks];
}

/** Node 18 does not optimise keepBuffers, which then has no lines. */
export const LEAK_HAS_LINES = parseInt(process.versions.node) >= 20;

export const PV_X64 = path.join(
  process.env.TRACELODE_CORPUS ?? path.join(ROOT, '../shared/etl'),
  'pv-x64/net.4.5.2.x64.etl.zip',
);

/** Options for a test that reads PV_X64. In CI, its absence is a failure. */
export const NEEDS_CORPUS = { skip: process.env.CI !== 'true' && !fs.existsSync(PV_X64) };

/** A name that would set a flag if any of it became markup. */
export const MARKUP = '<img/src=x/onerror=globalThis.ran=1>]]></script>&amp;';
