// Writes the real snapshots that the benchmark reads.
//
//   node heap_snapshots.mjs map ENTRIES FILE    Node, with a Map of small objects
//   node heap_snapshots.mjs page FILE           Chromium, with examples/dialogs.js
import fs from 'node:fs';
import v8 from 'node:v8';

import { chromium } from 'playwright-core';

class Store {
  entries = new Map();
}

function snapshotMap(entries, file) {
  const store = (globalThis.store = new Store());
  for (let id = 0; id < entries; ++id) {
    store.entries.set(`key ${id}`, { id, name: `name ${id}`, tags: [id], owner: { id } });
  }
  v8.writeHeapSnapshot(file);
}

async function snapshotPage(file) {
  const browser = await chromium.launch({ executablePath: '/usr/bin/chromium' });
  const page = await browser.newPage();
  await page.addScriptTag({ path: new URL('../examples/dialogs.js', import.meta.url).pathname });
  await page.waitForFunction('performance.getEntriesByName("closed").length > 0');
  const session = await page.context().newCDPSession(page);
  const output = fs.openSync(file, 'w');
  session.on('HeapProfiler.addHeapSnapshotChunk', ({ chunk }) => fs.writeSync(output, chunk));
  await session.send('HeapProfiler.takeHeapSnapshot');
  await browser.close();
}

const [kind, ...rest] = process.argv.slice(2);
if (kind === 'map') snapshotMap(Number(rest[0]), rest[1]);
else await snapshotPage(rest[0]);
