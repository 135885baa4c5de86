// Has Chromium save what users hold of examples/leaks.js: page.pftrace, page.json and
// page.heapprofile. The arguments are the browser's command, which ends in the page's URL.
'use strict';

const { spawn } = require('child_process');
const { EventEmitter, once } = require('events');
const fs = require('fs');
const { setTimeout: sleep } = require('timers/promises');

const [program, ...words] = process.argv.slice(2);
const url = words.pop();
const flags = [...words, '--remote-debugging-pipe', '--user-data-dir=home/profile', 'about:blank'];
const browser = spawn(program, flags, { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });

const messages = new EventEmitter();
let received = '';
browser.stdio[4].setEncoding('utf8').on('data', (text) => {
  const parts = (received + text).split('\0');
  received = parts.pop();
  for (const message of parts.map((part) => JSON.parse(part))) {
    messages.emit(String(message.id ?? message.method), message.result ?? message.params);
  }
});

let lastId = 0;
async function call(method, params, sessionId) {
  browser.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
  return (await once(messages, String(lastId)))[0];
}

function varint(number) {
  return number < 128 ? [number] : [(number & 127) | 128, ...varint(number >> 7)];
}

// A protobuf field: a number, a text, or a message of further fields.
function field(number, ...values) {
  if (typeof values[0] === 'number') return [...varint(number << 3), ...varint(values[0])];
  const bytes = values.flatMap((value) => [...Buffer.from(value)]);
  return [...varint((number << 3) | 2), ...varint(bytes.length), ...bytes];
}

function perfettoConfig() {
  const source = (name, ...settings) => field(2, field(1, field(1, name), ...settings));
  const triggers = [{ mode: 'background', type: 'periodic_interval', min_time_between_dumps_ms: 250 }];
  const dumps = JSON.stringify({
    included_categories: ['disabled-by-default-memory-infra'],
    memory_dump_config: { triggers },
  });
  return Buffer.from([
    ...field(1, field(1, 65536)),
    ...source('org.chromium.native_heap_profiler', field(144, field(1, 32768), field(2, 250))),
    ...source('org.chromium.memory_instrumentation', field(101, field(1, dumps))),
    ...source('track_event', field(113, field(1, '*'), field(2, 'blink.user_timing'), field(2, 'v8'))),
  ]).toString('base64');
}

async function saveTrace(path) {
  const complete = once(messages, 'Tracing.tracingComplete');
  await call('Tracing.end');
  const [{ stream }] = await complete;
  for (let piece = {}; !piece.eof; ) {
    piece = await call('IO.read', { handle: stream });
    fs.appendFileSync(path, Buffer.from(piece.data, piece.base64Encoded ? 'base64' : 'utf8'));
  }
}

async function main() {
  const transferMode = 'ReturnAsStream';
  const { targetId } = await call('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });
  await call('HeapProfiler.startSampling', {}, sessionId);
  await call('Tracing.start', { perfettoConfig: perfettoConfig(), streamFormat: 'proto', transferMode });
  await call('Page.navigate', { url }, sessionId);
  const expression = 'performance.getEntriesByName("garbage").length';
  while (!(await call('Runtime.evaluate', { expression }, sessionId))?.result.value) await sleep(200);
  await sleep(1000);
  await saveTrace('page.pftrace');

  const { profile } = await call('HeapProfiler.getSamplingProfile', {}, sessionId);
  fs.writeFileSync('page.heapprofile', JSON.stringify(profile));

  const includedCategories = ['disabled-by-default-memory-infra'];
  await call('Tracing.start', { traceConfig: { includedCategories, excludedCategories: ['*'] }, transferMode });
  await call('Tracing.requestMemoryDump', { levelOfDetail: 'light' });
  await saveTrace('page.json');
  await call('Browser.close');
}

main();
