// Each export, read by the program that it is for.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { analyzeEvents } from '@paulirish/trace_engine/analyze-trace.mjs';

import { eventually, openPage, shows } from '../support/browser.mjs';
import * as tracelode from '../support/tracelode.mjs';
import { checkFirefoxStructure } from './firefox_structure.mjs';

const { exported, folder, MARKUP, MIB, NEEDS_CORPUS, PV_X64, report, ROOT, run } = tracelode;

const leaks = tracelode.newPath('tlode');
run(tracelode.PROGRAM, tracelode.recordLeaks(leaks));

const CASES = [
  { name: 'cpu of pv-x64', words: [PV_X64], options: NEEDS_CORPUS },
  { name: 'cpu of Node', words: [leaks] },
  { name: 'wait of Node', words: [leaks, '--metric', 'wait', '--from', '500ms'] },
  { name: 'heap of Node', words: [leaks, '--metric', 'heap-retained', '--during', 'buffers'] },
  { name: 'vm of Node', words: [leaks, '--metric', 'vm-committed'] },
];

/** Rows of [name, self, total], summed by name. */
function byName(rows) {
  const sums = new Map();
  for (const [name, self, total] of rows) {
    const [selves, totals] = sums.get(name) ?? [0, 0];
    sums.set(name, [selves + self, totals + total]);
  }
  return sums;
}

function reported(words, key) {
  const { functions } = report(...words);
  assert.ok(functions.length > 10);
  return byName(functions.map((row) => [row[key], row.self, row.total]));
}

/** Returns a function that asks profiler-cli about the file. */
async function loadInProfiler(t, file) {
  checkFirefoxStructure(JSON.parse(fs.readFileSync(file)));
  const env = {
    ...process.env,
    PROFILER_CLI_NO_SYMBOLICATE: '1',
    PROFILER_CLI_SESSION_DIR: fs.mkdtempSync(path.join(folder, 'cli')),
  };
  const cli = (...words) => run(path.join(ROOT, 'node_modules/.bin/profiler-cli'), words, { env });
  t.after(() => cli('stop', '--all'));
  // It gives its daemon half a second to start.
  await eventually(() => cli('load', file));
  return (...words) => JSON.parse(cli(...words, '--json'));
}

function functionsInProfiler(ask, threads, strategy = 'timing') {
  const words = ['--limit', '0', '--thread', threads, '--strategy', strategy];
  const { functions, weightType } = ask('thread', 'functions', ...words);
  const scale = weightType === 'tracing-ms' ? 1e6 : 1;
  const whole = (weight) => Math.round(weight * scale);
  return byName(
    functions.map((row) => [row.name, whole(row.selfSamples), whole(row.totalSamples)]),
  );
}

function pprof(...words) {
  return run('go', ['tool', 'pprof', '-symbolize=none', ...words]);
}

/** Serves speedscope, with the file as /profile.json. */
async function serveSpeedscope(t, file) {
  const release = path.join(ROOT, 'node_modules/speedscope/dist/release');
  const server = http.createServer(({ url }, response) => {
    const source = url === '/profile.json' ? file : path.join(release, path.basename(url));
    fs.readFile(source, (error, bytes) => response.writeHead(error ? 404 : 200).end(bytes));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/index.html#view=sandwich&profileURL=/profile.json`;
}

/** speedscope rounds, so this gives the least and the most that a cell can stand for. */
function rangeInSpeedscope(text) {
  const clock = /^(\d+):(\d+) /.exec(text);
  if (clock) return [0, 1].map((more) => (60 * clock[1] + Number(clock[2]) + more) * 1e9);
  const [, number, unit] = /^([\d.]+) ?(\S*) \(/.exec(text.replaceAll(',', ''));
  const sizes = { KB: 1024, MB: MIB, GB: 1024 * MIB, µs: 1e3, ms: 1e6, s: 1e9 };
  const slack = number.includes('.') ? 0.00501 : 0;
  return [-slack, slack].map((error) => (Number(number) + error) * (sizes[unit] ?? 1));
}

for (const { name, words, options = {} } of CASES) {
  test(`profiler-cli has report's totals: ${name}`, options, async (t) => {
    const file = exported('firefox', ...words);
    const ask = await loadInProfiler(t, file);
    const threads = JSON.parse(fs.readFileSync(file)).threads.flatMap(({ samples }, index) =>
      samples.length > 0 ? `t-${index}` : [],
    );
    // The profiler drops the weights of threads that it merges.
    const groups = words.includes('--metric') ? threads : [threads.join()];
    const rows = groups.flatMap((group) => [...functionsInProfiler(ask, group)]);
    assert.deepEqual(byName(rows.map((row) => row.flat())), reported(words, 'name'));
  });

  test(`pprof has report's totals: ${name}`, options, () => {
    const unit = { ns: 'ns', bytes: 'B', samples: 'count' }[report(...words).unit];
    const top = pprof('-top', '-nodefraction=0', `-unit=${unit}`, exported('pprof', ...words));
    const rows = top.matchAll(
      /^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+% +(.*?)( \((partial-)?inline\))?$/gm,
    );
    const theirs = byName(
      [...rows].map(([, self, total, label]) => [label, Number(self), Number(total)]),
    );
    const ours = reported(words, 'label');
    // pprof makes one function of two with the same label, and counts a stack with both once.
    const labels = report(...words).functions.map(({ label }) => label);
    for (const shared of labels.filter((label, i) => labels.indexOf(label) !== i)) {
      ours.get(shared)[1] = theirs.get(shared)[1];
    }
    assert.deepEqual(theirs, ours);
  });

  test(`speedscope has report's totals: ${name}`, options, async (t) => {
    const url = await serveSpeedscope(t, exported('speedscope', ...words));
    // It draws only the rows that fit, and would fetch a font.
    const viewport = { width: 600, height: 4000 };
    const page = await openPage(t, url, { viewport, mayAskOthers: true });
    await page.locator('table > tr').nth(10).waitFor();
    const rows = await page.$$eval('table > tr', (all) =>
      all.map((row) => [...row.cells].map((cell) => cell.textContent)),
    );
    const { functions } = report(...words);
    const isProcess = (label) => /^\S+ \(-?\d+\)$/.test(label);
    for (const [total, self, label] of rows.filter((row) => !isProcess(row[2]))) {
      const fits = (value, text) => {
        const [least, most] = rangeInSpeedscope(text);
        return value >= least && value <= most;
      };
      const named = functions.filter((row) => row.label === label);
      assert.ok(
        named.some((row) => fits(row.total, total) && fits(row.self, self)),
        `${label}: ${total}, ${self}; report has ${JSON.stringify(named)}`,
      );
    }
    assert.ok(rows.some((row) => row[2] === functions[0].label));
  });
}

test('profiler-cli finds the leak, its marker and its memory track', async (t) => {
  const ask = await loadInProfiler(t, exported('firefox', leaks, '--to', '1h'));
  const [, allocated] = functionsInProfiler(ask, 't-0', 'native-allocations').get('keepBuffers');
  assert.ok(Math.abs(allocated - 80 * MIB) < 12 * MIB, String(allocated));
  const kept = functionsInProfiler(ask, 't-0', 'native-retained-allocations').get('keepBuffers')[1];
  const live = reported([leaks, '--metric', 'heap-live'], 'name').get('keepBuffers')[1];
  // The export rounds each block's estimate, and the report each stack's.
  assert.ok(Math.abs(kept - live) < 1000, `${kept} and ${live}`);

  const { byType } = ask('thread', 'markers', '--thread', 't-0');
  const names = byType.map(({ markerName }) => markerName);
  for (const name of ['arrays', 'buffers', 'garbage', 'MinorGC'])
    assert.ok(names.includes(name), name);
  const { counters } = ask('profile', 'info').processes[0];
  const { peak } = report(leaks, '--counters').counters.find(
    ({ name }) => name === 'heap-allocated',
  );
  assert.equal(counters.find(({ label }) => label === 'heap-allocated').stats[0].value, peak);
});

test('pprof has the lines, the threads and the program', () => {
  const file = exported('pprof', leaks, '--metric', 'heap-retained', '--during', 'buffers');
  const top = pprof('-top', '-lines', '-tagfocus=thread=^node', file);
  assert.match(top, /^File: node$/m);
  const line = tracelode.LEAK_HAS_LINES ? /keepBuffers \S+ \S+leaks\.js:9\b/ : /keepBuffers/;
  assert.match(top, line);
});

test(
  "DevTools' engine nests the spans, and their self times are the samples'",
  NEEDS_CORPUS,
  async () => {
    const words = [PV_X64, '--process', 'Test.x64'];
    const { traceEvents } = JSON.parse(fs.readFileSync(exported('chrome', ...words)));
    const { parsedTrace } = await analyzeEvents(traceEvents);
    const nodes = [...parsedTrace.data.Renderer.entryToNode.values()];
    const selves = byName(nodes.map(({ entry, selfTime }) => [entry.name, selfTime, 0]));
    for (const { label, self_time_ns: time } of report(...words).functions.slice(0, 20)) {
      const share = (1000 * selves.get(label)[0]) / time;
      assert.ok(Math.abs(share - 1) < 0.05, `${label}: ${share}`);
    }
  },
);

test('the flame graph zooms and searches, also in a page, and names stay text', async (t) => {
  const trace = tracelode.scenario(`
    0s js.load pid=100 start=0x1000 name=main
    0s js.load pid=100 start=0x2000 name='${MARKUP}'
    1ms sample tid=1 stack=0x1010,0x2010
    2ms sample tid=1 stack=0x1010
    3ms sample tid=1 stack=0x1010
    4ms sample tid=2 stack=0x1010`);
  const page = await openPage(t, pathToFileURL(exported('svg', trace)).href);
  const box = page.locator('#boxes > svg').last();
  assert.equal(await box.locator('title').textContent(), `${MARKUP}\n25.0%, 1 sample (1.00 ms)`);
  // Without its outline.
  const width = async () => Math.round((await box.locator('rect').boundingBox()).width) - 1;
  assert.equal(await width(), 350);
  await box.locator('text').click();
  assert.equal(await width(), 1400);

  page.once('dialog', (dialog) => dialog.accept('ONERROR'));
  await page.keyboard.press('/');
  await shows({ innerText: () => page.textContent('#status') }, /is in 100\.0%/);
  assert.equal(await page.evaluate(() => globalThis.ran), undefined);

  const shared = await openPage(t, pathToFileURL(exported('html', trace)).href);
  await shows(shared.locator('h1'), /: 4 samples/);
  await shows(shared.locator('#functions tr').nth(1), /^75\.0% 3 100\.0% 4 main$/);
  await shows(shared.locator('#functions tr').nth(2), /^25\.0% 1 25\.0% 1 <img/);
  await shows(shared.locator('#labels'), /100\.0% 4 JS/);
  await shared.locator('#boxes > svg').last().locator('text').click();
  assert.equal(await shared.locator('#boxes > svg').last().getAttribute('width'), '100%');
  assert.equal(await shared.evaluate(() => globalThis.ran), undefined);
});
