// Keeps 80 MiB of ArrayBuffers and 16 MiB of arrays, each from one function, in Node or in a page.
'use strict';

/** @type {unknown[]} */
const kept = [];

function keepBuffers() {
  for (let i = 0; i < 64; i++) kept.push(new Uint8Array(1 << 20).fill(1));
  for (let i = 0; i < 8192; i++) kept.push(new Uint8Array(2048).fill(1));
}

function keepArrays() {
  for (let i = 0; i < 2048; i++) kept.push(new Array(1024).fill(0.5));
}

function makeGarbage() {
  let length = 0;
  for (let i = 0; i < 200000; i++) length += JSON.stringify({ i, list: [i, i] }).length;
  return length;
}

/**
 * @param {string} name
 * @param {() => unknown} work
 */
function measure(name, work) {
  const start = performance.now();
  work();
  performance.measure(name, { start });
}

Object.assign(globalThis, { kept });
setTimeout(measure, 1000, 'buffers', keepBuffers);
setTimeout(measure, 1500, 'arrays', keepArrays);
setTimeout(measure, 2000, 'garbage', makeGarbage);
