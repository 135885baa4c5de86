// The profiler loads files with bad indexes, lengths and times in silence.
import assert from 'node:assert/strict';

function checkLengths(table, name) {
  for (const [column, values] of Object.entries(table)) {
    if (Array.isArray(values)) assert.equal(values.length, table.length, `${name}.${column}`);
  }
}

/** `targets` gives the table that each column points into. */
function checkIndexes(table, targets, none = 'nothing') {
  for (const [column, target] of Object.entries(targets)) {
    for (const index of table[column].filter((value) => value !== none)) {
      assert.ok(Number.isInteger(index) && index >= 0 && index < target.length, column);
    }
  }
}

function checkOrder(times) {
  times.forEach((time, row) => assert.ok(time >= (times[row - 1] ?? -Infinity), 'time order'));
}

function checkShared({ shared, libs, meta }) {
  const { stackTable, frameTable, funcTable, resourceTable, nativeSymbols, sources } = shared;
  const name = shared.stringArray;
  for (const [key, table] of Object.entries(shared)) checkLengths(table, key);
  checkIndexes(stackTable, { frame: frameTable });
  stackTable.prefix.forEach((prefix, row) => assert.ok(prefix === null || prefix < row));
  checkIndexes(frameTable, { func: funcTable, category: meta.categories });
  checkIndexes(frameTable, { subcategory: meta.categories[0].subcategories });
  checkIndexes(frameTable, { nativeSymbol: nativeSymbols }, null);
  checkIndexes(funcTable, { name });
  checkIndexes(funcTable, { resource: resourceTable }, -1);
  checkIndexes(funcTable, { source: sources }, null);
  checkIndexes(resourceTable, { name, lib: libs }, null);
  checkIndexes(nativeSymbols, { name, libIndex: libs });
  checkIndexes(sources, { filename: name });
}

export function checkFirefoxStructure(profile) {
  const { meta, shared, threads, counters } = profile;
  assert.equal(Object.keys(profile)[0], 'meta');
  assert.equal(meta.symbolicated, true);
  assert.ok(meta.categories.some(({ color }) => color === 'grey'));
  assert.equal(new Set(threads.map(({ tid }) => tid)).size, threads.length);
  checkShared(profile);

  for (const { samples, nativeAllocations, jsAllocations, markers } of threads) {
    for (const table of [samples, nativeAllocations, jsAllocations].filter(Boolean)) {
      checkLengths(table, 'events');
      checkIndexes(table, { stack: shared.stackTable });
      checkOrder(table.time);
    }
    checkLengths(markers, 'markers');
    checkIndexes(markers, { name: shared.stringArray, category: meta.categories });
    for (const { type, cause } of markers.data) {
      assert.ok(meta.markerSchema.some(({ name }) => name === type));
      assert.ok(!cause || cause.stack < shared.stackTable.length);
    }
  }
  for (const { samples, pid, mainThreadIndex } of counters) {
    checkLengths(samples, 'counter');
    checkOrder(samples.time);
    assert.equal(threads[mainThreadIndex].pid, pid);
  }
}
