// The page, in Chromium.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { eventually, openViewer, shows } from '../support/browser.mjs';
import * as tracelode from '../support/tracelode.mjs';

const { MARKUP, MIB, NEEDS_CORPUS, PV_X64, report, scenario } = tracelode;

const part = (page, label) => page.getByLabel(label, { exact: true });
const button = (page, name) => page.getByRole('button', { name });
const firstRow = (page, label) => part(page, label).getByRole('row').nth(1);
const stateOf = (page) => new URLSearchParams(new URL(page.url()).hash.slice(1));

function showTab(page, name) {
  return page.getByRole('tab', { name }).click();
}

/** Between two shares of the width of the first track with that text. */
async function dragOver(page, text, from, to) {
  const box = await page
    .locator('.track', { hasText: text })
    .first()
    .locator('canvas')
    .boundingBox();
  await page.mouse.move(box.x + from * box.width, box.y + 5);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + 5, { steps: 4 });
  await page.mouse.up();
}

// PerfView's counts are in the corpus's index.
test('pv-x64 has the numbers of PerfView in every view', NEEDS_CORPUS, async (t) => {
  const { page } = await openViewer(t, ['view', PV_X64]);
  await shows(part(page, 'Total'), /^cpu: 6,320 samples/);
  await page.getByRole('checkbox', { name: 'Idle' }).check();
  await shows(part(page, 'Total'), /^cpu: 79,528 samples/);
  await page.goBack();

  await shows(page.locator('.track').first(), /Test\.x64\.exe \(\d+\) 5,129$/);
  await page.locator('.track .pick').first().click();
  await shows(part(page, 'Total'), /^cpu: 5,129 samples/);
  await part(page, 'Flame graph').locator('canvas').hover();
  await shows(page.getByRole('tooltip'), /%, [\d,]+ samples/);
  await showTab(page, 'Call tree');
  await shows(firstRow(page, 'Call tree'), /^100\.0% 5,129 .*Test\.x64\.exe/);
  await showTab(page, 'Inverted');
  await shows(firstRow(page, 'Inverted tree'), /^36\.2% 1,856 .*DateTime\.GetDatePart/);
  await showTab(page, 'Functions');
  await shows(firstRow(page, 'Functions'), /^36\.2% 1,856 .*DateTime\.GetDatePart/);
  await firstRow(page, 'Functions').click();
  await shows(part(page, 'Function'), /self 36\.2% 1,856 samples/);

  await dragOver(page, 'Test.x64.exe', 0.3, 0.5);
  await page.waitForURL(/from=/);
  const time = ['from', 'to'].flatMap((key) => [`--${key}`, `${stateOf(page).get(key)}ns`]);
  const { total } = report(PV_X64, '--process', 'Test.x64', ...time);
  assert.ok(total > 0 && total < 5129);
  const narrowed = new RegExp(`^cpu: ${total.toLocaleString('en-US')} samples`);
  await shows(part(page, 'Total'), narrowed);
  await page.reload();
  await shows(part(page, 'Total'), narrowed);
  await shows(part(page, 'Function'), /GetDatePart/);

  await part(page, 'Metric').selectOption('heap-retained');
  await shows(page.locator('main h2'), /^Recorded without --heap$/);
  await page.getByRole('heading', { level: 1 }).click();
  await page.keyboard.press('8');
  await shows(page.locator('main h2'), /^Recorded without --vm$/);
});

test('a rise in a live recording leads to the function that leaks', async (t) => {
  const file = tracelode.newPath('tlode');
  const { page, stop } = await openViewer(t, tracelode.recordLeaks(file, '--view'));
  const { markers } = JSON.parse(
    tracelode.run(tracelode.PROGRAM, ['info', file, '--json', '--markers']),
  );
  const { start_ns: start, end_ns: end } = markers.find(({ name }) => name === 'buffers');
  const { to } = await page.evaluate(async () => (await fetch('overview')).json());
  await dragOver(page, 'heap-allocated', start / to - 0.02, end / to + 0.01);

  // Of the 80 MiB, 16 are estimated from samples.
  const isTheLeak = ([, text]) => assert.ok(Math.abs(Number(text) - 80) < 8, text);
  // It follows the drag, so its first figures are of a part.
  await eventually(async () =>
    isTheLeak(await shows(part(page, 'Growth'), /heap-allocated \+([\d.]+) MiB/)),
  );
  await button(page, 'Who allocated it?').click();
  isTheLeak(await shows(part(page, 'Total'), /^heap-retained: ([\d.]+) MiB ± /));
  const suspect = part(page, 'Innermost scripts').getByRole('button').first();
  const label = process.version.startsWith('v18.') // It gives no columns.
    ? /^([\d.]+) MiB keepBuffers ?leaks\.js:7$/
    : /^([\d.]+) MiB keepBuffers ?leaks\.js:7:21$/;
  isTheLeak(await shows(suspect, label));
  await suspect.click();
  if (tracelode.LEAK_HAS_LINES) {
    // A row has a self weight only if V8 happened to sample an object there.
    await shows(
      part(page, 'Source lines'),
      /^Source line Self Total leaks\.js:9( [\d.]+ .iB){1,2} unknown( [\d.]+ .iB){1,2}$/,
    );
  }
  isTheLeak(await shows(page.locator('.history'), /up to ([\d.]+) MiB/));

  await showTab(page, 'Address space');
  const words = ['address-space', file, '--json', '--to', `${stateOf(page).get('to')}ns`];
  const [{ committed }] = JSON.parse(tracelode.run(tracelode.PROGRAM, words)).processes;
  await shows(part(page, 'Total'), new RegExp(`^${(committed / MIB).toFixed(1)} MiB committed`));
  assert.equal(await stop(), 0);
  await showTab(page, 'Markers');
  await shows(page.getByRole('alert'), /The viewer has stopped/);
});

const SMALL = scenario(`
  session events_lost=3
  0s js.load pid=100 start=0x1000 name=main
  0s js.load pid=100 start=0x2000 name='${MARKUP}'
  0s js.load pid=100 start=0x3000 name=leaf
  0s thread.start pid=100 tid=3 name='${MARKUP}'
  1ms sample tid=3 stack=0x1010,0x2010,0x3010
  2ms sample tid=3 stack=0x1010,0x2010,0x3010
  3ms sample tid=3 stack=0x1010,0x2010
  7ms sample tid=1 stack=0x1010,0x3010
  10ms sample tid=1 stack=0x1010
  1500us event provider=App tid=3 name='${MARKUP}' opcode=1 text:wstr='${MARKUP}'
  3500us event provider=App tid=3 name='${MARKUP}' opcode=2
  4ms vm.alloc tid=1 address=0x10000000 size=0x100000 flags=0x3000 stack=0x1010,0x2010
  8ms vm.free tid=1 address=0x10000000 size=0x100000 flags=0x8000`);

test('names stay text in every view, and problems are in sight', async (t) => {
  const { page } = await openViewer(t, ['view', SMALL]);
  await shows(page.locator('header'), /⚠ Events lost while recording.*: 3\./);
  await page.locator('.track.thread', { hasText: MARKUP }).waitFor();
  for (const tab of ['Flame graph', 'Call tree', 'Inverted', 'Functions', 'Markers']) {
    await showTab(page, tab);
    await page.getByRole('main', { name: tab }).getByText(MARKUP).first().waitFor();
    assert.equal(await page.locator('img').count(), 0);
  }
  await part(page, 'Marker names').getByRole('button').click();
  await showTab(page, 'Flame graph');
  await shows(part(page, 'Total'), /^cpu: 2 samples/);
  assert.equal(await page.evaluate(() => globalThis.ran), undefined);
});

test('the address map follows the cursor, and shows a stack on hover', async (t) => {
  const { page } = await openViewer(t, ['view', SMALL]);
  await page.goto(`${page.url()}#tab=space&low=10000000&high=10100000`);
  const map = part(page, 'Address map').locator('canvas');
  await dragOver(page, 'app.exe', 0.5, 0.5);
  await map.hover();
  await shows(page.getByRole('tooltip'), /^1\.0 MiB committed .* by main \(1\) <img.* main$/);
  await dragOver(page, 'app.exe', 0.2, 0.2);
  await map.hover();
  await shows(page.getByRole('tooltip'), /^1\.0 MiB free/);
});

test('the keyboard alone selects, searches, focuses and goes back', async (t) => {
  const { page } = await openViewer(t, ['view', SMALL], { colorScheme: 'dark' });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key, { delay: 20 });
  };
  await shows(part(page, 'Total'), /^cpu: 5 samples/);
  await press('.', ']');
  await shows(part(page, 'Total'), /^cpu: 3 samples/);
  await press('Escape', '/', 'l', 'e', 'a', 'f', 'Enter');
  await shows(part(page, 'Shown'), /^60\.0% shown: 3 samples/);

  await press('Escape', '2');
  await shows(firstRow(page, 'Call tree'), /^100\.0% 5/);
  await press('v', 'ArrowDown', 'ArrowDown', 'ArrowDown');
  await shows(part(page, 'Function'), /total 60\.0% 3 samples .* self 20\.0% 1 sample/);
  await press('f');
  await shows(firstRow(page, 'Call tree'), /^60\.0% 3 1 .*<img/);

  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.notEqual(await ground(), 'rgb(255, 255, 255)');
  await press('t');
  await eventually(async () => assert.equal(await ground(), 'rgb(255, 255, 255)'));
});

test('an address from another trace says so, and offers a way out', async (t) => {
  const { page } = await openViewer(t, ['view', SMALL]);
  await page.goto(`${page.url()}#threads=999&tab=absent&viewFrom=x`);
  await shows(page.getByRole('alert'), /'999' is no value for threads in this trace/);
  await page.getByRole('link', { name: 'Start over' }).click();
  await shows(part(page, 'Total'), /^cpu: 5 samples/);
});

test('a comparison shows what grew in red, and zooms to it', async (t) => {
  const after = scenario(`
    0s js.load pid=100 start=0x1000 name=main
    0s js.load pid=100 start=0x2000 name='${MARKUP}'
    ${[1, 2, 3, 4, 5, 6, 7].map((ms) => `${ms}ms sample tid=1 stack=0x1010,0x2010`).join('\n')}`);
  const { page } = await openViewer(t, ['diff', SMALL, after, '--view']);
  await shows(page.locator('h1'), /5\.00 ms → 7\.00 ms, \+2\.00 ms \(\+40\.0%\)$/);
  await shows(firstRow(page, 'Changes'), /^\+6\.00 ms \+600\.0% 1\.00 ms 7\.00 ms <img/);
  await shows(part(page, 'Notes and problems'), /lost_events \(3\)/);

  const box = button(page, `${MARKUP}: 3.00 ms → 7.00 ms`);
  const look = () => box.evaluate(({ style }) => [style.backgroundColor, parseInt(style.width)]);
  assert.deepEqual(await look(), ['rgb(244, 96, 80)', 83]);
  await box.click();
  await page.waitForURL(/path=/);
  await page.reload();
  assert.equal((await look())[1], 100);
  assert.equal(await page.evaluate(() => globalThis.ran), undefined);
});

test('a gate that has tripped ends the viewer with its status', async (t) => {
  const runOf = (samples) =>
    scenario(samples.map((ms) => `${ms}ms sample tid=1 stack=0x1010`).join('\n'));
  const words = ['diff', runOf([1]), runOf([1, 2]), '--view', '--fail-above=10%'];
  const { stop } = await openViewer(t, words);
  assert.equal(await stop(), 3);
});

test('a heap snapshot opens on its classes and their keepers', async (t) => {
  const file = tracelode.newPath('heapsnapshot');
  const script = `class Kept { bytes = new Array(1000).fill(0); }
    globalThis[${JSON.stringify(MARKUP)}] = Array.from({ length: 1000 }, () => new Kept());
    v8.writeHeapSnapshot(${JSON.stringify(file)});`;
  tracelode.run(process.execPath, ['-e', script]);
  const { page } = await openViewer(t, ['view', '--keep-strings', file]);
  await shows(part(page, 'Keepers'), /property <img.*element: Kept.*× 1,000/s);
  await part(page, 'Search').fill('kept');
  await shows(firstRow(page, 'Classes'), /^7\.\d MiB .* 1,000 Kept/);
  await firstRow(page, 'Classes').click();
  await shows(part(page, 'Keepers'), /^Who keeps Kept/);
  await showTab(page, 'Call tree');
  await shows(part(page, 'Total'), /^heap-graph: 1\d\.\d MiB/);
  assert.equal(await page.evaluate(() => globalThis.ran), undefined);
});
