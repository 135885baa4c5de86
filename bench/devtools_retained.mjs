// Prints how far the retained sizes of 'tracelode objects' are from those of DevTools' own reader.
//
//   node devtools_retained.mjs TRACELODE DEVTOOLS_FRONTEND SNAPSHOT...
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const [program, frontend, ...snapshots] = process.argv.slice(2);
const LARGEST_DIFFERENCE = 0.01;
const SMALLEST_CLASS = 10_000;

async function importReader() {
  const source = path.join(frontend, 'front_end/entrypoints/heap_snapshot_worker/HeapSnapshot.ts');
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tracelode-bench-'));
  const bundle = path.join(folder, 'reader.js');
  fs.writeFileSync(path.join(folder, 'package.json'), '{"type": "module"}');
  const options = ['--bundle', '--format=esm', '--platform=node', '--log-level=error'];
  // DevTools' build generates that one.
  const locales = [
    ['LOCALES', ['en-US']],
    ['BUNDLED_LOCALES', ['en-US']],
    ['DEFAULT_LOCALE', 'en-US'],
    ['REMOTE_FETCH_PATTERN', ''],
    ['LOCAL_FETCH_PATTERN', ''],
  ];
  const lines = locales.map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
  fs.writeFileSync(path.join(folder, 'locales.js'), lines.join('\n'));
  execFileSync('esbuild', [source, ...options, '--external:./locales.js', `--outfile=${bundle}`]);
  const reader = await import(bundle);
  fs.rmSync(folder, { recursive: true });
  return reader;
}

function asBigArray(numbers) {
  const array = Uint32Array.from(numbers);
  array.getValue = (index) => array[index];
  array.setValue = (index, value) => (array[index] = value);
  array.asUint32ArrayOrFail = () => array;
  return array;
}

// DevTools splits plain objects by their properties, and gives the size of the engine's arrays to
// their owners. It also lists closures and objects named Function under one key, and loses one of
// the two. So only the other classes can be compared.
async function retainedByDevTools(reader, file) {
  const profile = JSON.parse(fs.readFileSync(file, 'utf8'));
  profile.nodes = asBigArray(profile.nodes);
  profile.edges = asBigArray(profile.edges);
  const snapshot = await reader.createJSHeapSnapshotForTesting(profile);
  const classes = Object.values(snapshot.getAggregatesByClassKey(false, 'allObjects'));
  const isAlone = (one) => classes.filter(({ name }) => name === one.name).length === 1;
  const isComparable = ({ name }) =>
    !/^(Object$|Function$|\{|\((array|system)\)|system \/)/.test(name);
  return classes.filter((one) => one.maxRet >= SMALLEST_CLASS && isComparable(one) && isAlone(one));
}

// Node 20 lacks it.
Promise.withResolvers ??= () => {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
};

console.warn = () => {}; // It lists the objects that only weak references reach.
const reader = await importReader();
console.log('Snapshot          Classes  Largest difference from DevTools');
for (const file of snapshots) {
  const ours = JSON.parse(execFileSync(program, ['objects', '--json', file], { maxBuffer: 1e9 }));
  let worst = { difference: 0, name: '' };
  const theirs = await retainedByDevTools(reader, file);
  for (const { name, maxRet } of theirs) {
    const plain = name.replace(/ \/ $/, '').replace(/^Detached (?=Node \/)/, '');
    const same = ours.classes.find((one) => one.name === plain);
    const difference = Math.abs((same?.retained_bytes ?? 0) - maxRet) / maxRet;
    if (difference > worst.difference) worst = { difference, name };
  }
  const count = String(theirs.length).padStart(7);
  const percent = (100 * worst.difference).toFixed(2);
  console.log(`${path.basename(file).padEnd(17)} ${count}  ${percent}% ${worst.name}`);
  if (worst.difference > LARGEST_DIFFERENCE) process.exitCode = 1;
}
process.exit(); // The reader leaves a port open.
