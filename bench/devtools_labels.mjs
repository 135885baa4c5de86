// Records one iteration of Speedometer while DevTools' protocol traces it too, and prints the
// shares of the main thread's scored time by Tracelode's labels and by DevTools' trace engine.
//
//   node --experimental-websocket devtools_labels.mjs TRACELODE SPEEDOMETER
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { analyzeEvents } from '@paulirish/trace_engine/analyze-trace.mjs';
import { getEventStyle } from '@paulirish/trace_engine/models/trace/Styles.js';

const [program, speedometer] = process.argv.slice(2);
const LARGEST_DIFFERENCE = 3;
const CATEGORIES = `blink.user_timing devtools.timeline disabled-by-default-devtools.timeline v8
  v8.execute disabled-by-default-v8.compile cppgc`.split(/\s+/);

// Other events that DevTools shows go by its category, or else by their parent.
/** @type {[RegExp, string][]} */
const ROW_OF_EVENT = [
  [/^(Layout|HitTest|IntersectionObserver.*)$/, 'Layout'],
  [/^UpdateLayoutTree$/, 'Style'],
  [/^(PrePaint|Layerize|Paint|Commit|PaintImage|Decode Image)$/, 'Paint'],
  [/^ParseHTML$/, 'HTML parsing'],
  [/^ParseAuthorStyleSheet$/, 'CSS parsing'],
  [/GC/, 'GC'],
  [/^(V8\.CompileCode|v8\.compile|v8\.produce)/, 'JS parsing'],
];
const OWN_ROWS = new Set(ROW_OF_EVENT.map(([, row]) => row));

/** @param {() => void} onDone */
async function serve(onDone) {
  const types = { '.html': 'text/html', '.css': 'text/css', '.svg': 'image/svg+xml' };
  const server = http.createServer((request, reply) => {
    const asked = decodeURIComponent(request.url.split('?')[0]);
    const name = path.normalize(asked.endsWith('/') ? `${asked}index.html` : asked);
    const file = path.join(speedometer, name);
    if (name === '/done') onDone();
    if (!fs.existsSync(file) || !fs.statSync(file).isFile()) return reply.writeHead(404).end();
    reply.setHeader('Content-Type', types[path.extname(name)] ?? 'text/javascript');
    reply.write(fs.readFileSync(file));
    const watch = `setInterval(() => location.hash === '#summary' && fetch('/done'), 200)`;
    reply.end(name === '/index.html' ? `<script>${watch}</script>` : '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}/index.html?startAutomatically&iterationCount=1`;
}

/**
 * Returns DevTools' events, and leaves Tracelode's in `folder`.
 * @param {string} folder
 * @returns {Promise<object[]>}
 */
async function recordBoth(folder) {
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  const url = await serve(() => finish());
  const user = process.getuid() === 0 ? ['--user', 'nobody'] : [];
  const flags =
    `--headless --remote-debugging-port=0 --user-data-dir=${folder}/profile --no-first-run
    --disable-background-networking --disable-component-update --disable-sync`.split(/\s+/);
  const offline = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
  const words = ['record', ...user, '--duration', '5min', '--', 'chromium', ...flags, offline];
  const recorder = spawn(program, [...words, 'about:blank'], { cwd: folder, stdio: 'ignore' });
  const fail = () => process.exit(1);
  recorder.on('exit', fail);

  const portFile = `${folder}/profile/DevToolsActivePort`;
  while (!fs.existsSync(portFile)) await sleep(100);
  await sleep(2000);
  const [port, target] = fs.readFileSync(portFile, 'utf8').split('\n');
  const socket = new WebSocket(`ws://127.0.0.1:${port}${target}`);
  await once(socket, 'open');
  const call = (method, params) => socket.send(JSON.stringify({ id: 1, method, params }));
  const events = [];
  const traced = new Promise((resolve) => {
    socket.onmessage = ({ data }) => {
      const { method, params } = JSON.parse(data);
      if (method === 'Tracing.dataCollected') for (const event of params.value) events.push(event);
      if (method === 'Tracing.tracingComplete') resolve();
    };
  });
  const traceConfig = {
    traceBufferSizeInKb: 400000,
    excludedCategories: ['*'],
    includedCategories: CATEGORIES,
  };
  call('Tracing.start', { traceConfig });
  await sleep(500);
  call('Target.createTarget', { url });
  await finished;
  call('Tracing.end', {});
  await traced;
  recorder.off('exit', fail).kill('SIGINT');
  await once(recorder, 'exit');
  return events;
}

/**
 * @param {Map<string, number>} rows
 * @param {string} row
 * @param {number} amount
 */
function add(rows, row, amount) {
  rows.set(row, (rows.get(row) ?? 0) + amount);
}

/** @param {object[]} events */
async function timesOfDevTools(events) {
  // A trace of the whole browser does not say which page it is about.
  const page = events.findLast(
    ({ name, args }) =>
      name === 'CommitLoad' && args.data.isMainFrame && args.data.url.startsWith('http'),
  );
  const started = events.find(({ name }) => name === 'TracingStartedInBrowser');
  started.args.data = {
    frames: [{ ...page.args.data, processId: page.pid, isInPrimaryMainFrame: true }],
  };
  const { parsedTrace } = await analyzeEvents(events);
  const { Renderer, UserTimings } = parsedTrace.data;
  const scored = UserTimings.performanceMeasures.filter(({ name }) => /-a?sync$/.test(name));
  const overlap = ({ ts, dur = 0 }) =>
    scored.reduce(
      (sum, step) =>
        sum + Math.max(0, Math.min(ts + dur, step.ts + step.dur) - Math.max(ts, step.ts)),
      0,
    );
  const rows = new Map([['Other', scored.reduce((sum, step) => sum + step.dur, 0)]]);
  const visit = (node, outer) => {
    const style = getEventStyle(node.entry.name);
    const named = style && ROW_OF_EVENT.find(([names]) => names.test(node.entry.name))?.[1];
    const row = named ?? (style?.category.name === 'scripting' ? 'Scripting' : outer);
    const time = overlap(node.entry);
    add(rows, row, time);
    add(rows, outer, -time);
    if (time > 0) for (const child of node.children) visit(child, row);
  };
  const { pid, tid } = scored[0];
  for (const root of Renderer.processes.get(pid).threads.get(tid).tree.roots) visit(root, 'Other');
  return rows;
}

/** @param {string} trace */
function timesOfTracelode(trace) {
  const words = 'report --json --by label --thread CrRendererMain --during *-sync --during *-async';
  const report = JSON.parse(execFileSync(program, [...words.split(' '), trace]));
  const rows = new Map();
  for (const { name, self } of report.labels)
    add(rows, OWN_ROWS.has(name) ? name : name === '[unlabelled]' ? 'Other' : 'Scripting', self);
  return rows;
}

/**
 * @param {Map<string, number>} rows
 * @param {string} row
 */
function shareOf(rows, row) {
  return (100 * (rows.get(row) ?? 0)) / [...rows.values()].reduce((sum, time) => sum + time);
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tracelode-bench-'));
fs.chmodSync(folder, 0o777);
process.on('exit', () => fs.rmSync(folder, { recursive: true }));
const theirs = await timesOfDevTools(await recordBoth(folder));
const ours = timesOfTracelode(`${folder}/trace.tlode`);
let agrees = true;
console.log('Main thread    Tracelode  DevTools');
for (const row of new Set([...ours.keys(), ...theirs.keys()])) {
  const shares = [shareOf(ours, row), shareOf(theirs, row)];
  console.log(row.padEnd(14) + shares.map((share) => `${share.toFixed(1)}%`.padStart(10)).join(''));
  agrees &&= Math.abs(shares[0] - shares[1]) <= LARGEST_DIFFERENCE;
}
if (!agrees) console.log(`Some differ by more than ${LARGEST_DIFFERENCE} points.`);
process.exit(0);
