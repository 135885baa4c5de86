// A workload whose call chains are known. It runs in Node, and in browsers through phases.html.
//
//   main > phaseScript > fibonacci
//   main > phaseWasm   > wasmLoop (Wasm) > scramble
//   main > phaseSort   > the engine's sort > byLastDigits
//   main > phaseRegExp > a regular expression
'use strict';

/**
 * @param {string} text
 * @returns {number[]}
 */
function wasmName(text) {
  return [text.length, ...new TextEncoder().encode(text)];
}

/**
 * @param {number} id
 * @param {number[]} content
 * @returns {number[]}
 */
function wasmSection(id, content) {
  return [id, content.length, ...content];
}

/**
 * Builds wasmLoop(n), which adds up callback(n) down to callback(1).
 * @param {(value: number) => number} callback
 * @returns {(count: number) => number}
 */
function buildWasmLoop(callback) {
  const body = [
    ...[1, 1, 0x7f], // (local $sum i32)
    ...[0x03, 0x40], // loop
    ...[0x20, 0, 0x10, 0, 0x20, 1, 0x6a, 0x21, 1], // $sum += callback($n)
    ...[0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0], // again, if --$n
    ...[0x0b, 0x20, 1, 0x0b], // return $sum
  ];
  const bytes = new Uint8Array([
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    ...wasmSection(1, [1, 0x60, 1, 0x7f, 1, 0x7f]),
    ...wasmSection(2, [1, ...wasmName('host'), ...wasmName('callback'), 0, 0]),
    ...wasmSection(3, [1, 0]),
    ...wasmSection(7, [1, ...wasmName('wasmLoop'), 0, 1]),
    ...wasmSection(10, [1, body.length, ...body]),
    ...wasmSection(0, [...wasmName('name'), ...wasmSection(1, [1, 1, ...wasmName('wasmLoop')])]),
  ]);
  const instance = new WebAssembly.Instance(new WebAssembly.Module(bytes), { host: { callback } });
  return /** @type {(count: number) => number} */ (instance.exports.wasmLoop);
}

/**
 * @param {number} n
 * @returns {number}
 */
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

/**
 * @param {number} seed
 * @returns {number}
 */
function scramble(seed) {
  let value = seed;
  for (let step = 0; step < 200; step++) value = (Math.imul(value, 48271) ^ step) & 0xfffffff;
  return value;
}

/**
 * @param {number} a
 * @param {number} b
 * @returns {number}
 */
function byLastDigits(a, b) {
  return (a % 1009) - (b % 1009) || a - b;
}

const wasmLoop = buildWasmLoop(scramble);
const numbers = Array.from({ length: 50000 }, (_, index) => scramble(index));
const words = 'tracelode '.repeat(20000) + 'needle42';

function phaseScript() {
  return fibonacci(32);
}

function phaseWasm() {
  return wasmLoop(60000);
}

function phaseSort() {
  return numbers.slice().sort(byLastDigits)[0];
}

function phaseRegExp() {
  let found = 0;
  for (let pass = 0; pass < 4; pass++) found += words.search(/[a-z]+\d+/);
  return found;
}

/** @param {number} rounds */
function main(rounds) {
  let checksum = 0;
  for (let round = 0; round < rounds; round++) {
    for (const phase of [phaseScript, phaseWasm, phaseSort, phaseRegExp]) {
      const start = performance.now();
      checksum = (checksum + phase()) | 0;
      performance.measure(phase.name, { start });
    }
  }
  performance.mark('done');
  return checksum;
}

const roundCount = (typeof process === 'object' && Number(process.argv[2])) || 20;
console.log(`checksum ${main(roundCount)}`);
