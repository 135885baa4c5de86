// What a person does with the mouse, at a person's speed, in Chromium and in Firefox.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { eventually, openViewer, shows } from '../support/browser.mjs';
import {
  folder,
  MARKUP,
  MIB,
  newPath,
  PROGRAM,
  report,
  run,
  scenario,
} from '../support/tracelode.mjs';

const part = (page, label) => page.getByLabel(label, { exact: true });
const showTab = (page, name) => page.getByRole('tab', { name }).click();
const stateOf = async (page) =>
  new URLSearchParams((await page.evaluate(() => location.hash)).slice(1));

const samples = (tid, stack, from, to) =>
  Array.from(
    { length: to - from },
    (_, ms) => `${from + ms}ms sample tid=${tid} stack=${stack}`,
  ).join('\n');

// Another process runs all the while, so a selection that forgets its process shows.
const TWO_STEPS = scenario(`
  0s process.start pid=200 name=other.exe
  0s thread.start pid=200 tid=9
  0s js.load pid=100 start=0x1000 name=main
  0s js.load pid=100 start=0x2000 name=parse
  0s js.load pid=100 start=0x3000 name=render
  0s js.load pid=100 start=0x4000 name=leaf
  ${samples(1, '0x1010,0x2010,0x4010', 1, 41)}
  ${samples(1, '0x1010,0x3010,0x4010', 41, 101)}
  ${samples(9, '0x9010', 1, 90)}
  1ms event provider=App tid=1 name=first?step opcode=1
  41ms event provider=App tid=1 name=first?step opcode=2
  41ms event provider=App tid=1 name=second-sync opcode=1
  101ms event provider=App tid=1 name=second-sync opcode=2
  20ms vm.alloc tid=1 address=0x10000000 size=${MIB} flags=0x3000 stack=0x1010,0x2010
  60ms vm.alloc tid=1 address=0x20000000 size=${8 * MIB} flags=0x3000 stack=0x1010,0x3010`);

/** At a share of its width, and so many pixels down. */
async function spotIn(locator, share, y) {
  const box = await locator.boundingBox();
  return [box.x + share * box.width, box.y + y];
}

async function doubleClickSlowly(page, browser, [x, y]) {
  await page.mouse.dblclick(x, y, { delay: 100 });
  if (browser !== 'firefox') return;
  // Firefox counts clicks only within one WebDriver command, and Playwright sends one per press.
  await page.evaluate(
    (at) =>
      document
        .elementFromPoint(at.clientX, at.clientY)
        .dispatchEvent(new MouseEvent('dblclick', at)),
    { clientX: x, clientY: y, bubbles: true },
  );
}

const SPIN_SCRIPT = newPath('js');
const SPIN_TRACE = newPath('tlode');
fs.writeFileSync(
  SPIN_SCRIPT,
  `function spin(sum) { // ${MARKUP}
  for (let i = 1; i < 1e5; i++)
    sum = ((sum + i) % 1000003) % 999983;
  return sum;
}
for (const end = Date.now() + 300; Date.now() < end; ) globalThis.sum = spin(1);`,
);
run(PROGRAM, ['record', '-o', SPIN_TRACE, '--', process.execPath, SPIN_SCRIPT], { cwd: folder });

/** The heaviest instructions of a line of `spin`. They differ from one recording to the next. */
function heaviestAddressesAt(line) {
  const listing = JSON.parse(run(PROGRAM, ['annotate', 'spin', SPIN_TRACE, '--asm', '--json']));
  const ofLine = listing.instructions.filter((instruction) => instruction.line === line);
  assert.notEqual(ofLine.length, 0);
  const most = Math.max(...ofLine.map(({ total }) => total));
  return ofLine.filter(({ total }) => total === most).map(({ address }) => address.slice(2));
}

for (const browser of ['chromium', 'firefox']) {
  const open = async (t) => {
    const viewport = { width: 1024, height: 640 };
    const { page } = await openViewer(t, ['view', TWO_STEPS], { browser, viewport });
    await shows(part(page, 'Total'), /^cpu: 189 samples/);
    return page;
  };

  test(`${browser}: the source has the lines of a report, and leads to their assembly`, async (t) => {
    const { page } = await openViewer(t, ['view', SPIN_TRACE], { browser });
    await showTab(page, 'Source');
    const hot = report(SPIN_TRACE, '--lines').functions.find(
      ({ name, line }) => name === 'spin' && line === 3,
    );
    const source = page.getByRole('grid', { name: 'Source' });
    await shows(source, new RegExp(` ${hot.self} \\d+ [\\d.]+% 3 sum = `));
    assert.ok((await source.innerText()).includes(MARKUP));
    await source.getByRole('row').filter({ hasText: 'for (let' }).click();
    await page.getByRole('button', { name: 'Assembly' }).click();
    const assembly = page.getByRole('grid', { name: 'Assembly' });
    const selected = assembly.getByRole('row', { selected: true });
    await shows(selected, new RegExp(heaviestAddressesAt(2).join('|')));
    await shows(assembly, /for \(let i = 1; i < 1e5; i\+\+\) ?\d+\.js:2 /);
    assert.equal(await page.evaluate(() => globalThis.ran), undefined);
  });

  test(`${browser}: a marker selects what --during does`, async (t) => {
    const page = await open(t);
    const { total } = report(TWO_STEPS, '--during', 'second-sync');
    assert.equal(total, 60);
    await showTab(page, 'Markers');
    await part(page, 'Search').fill('first');
    await part(page, 'Marker names').getByRole('button', { name: 'first?step' }).click();
    await shows(part(page, 'Selection'), /^during first\?step/);
    await showTab(page, 'Flame graph');
    await shows(part(page, 'Total'), /^cpu: 40 samples/);
    await page.locator('.window').waitFor();
    await page.mouse.click(...(await spotIn(page.locator('.track.markers canvas'), 0.7, 8)));
    await shows(part(page, 'Total'), /^cpu: 60 samples/);
  });

  test(`${browser}: a slow double click zooms to the box under the pointer`, async (t) => {
    const page = await open(t);
    const graph = part(page, 'Flame graph').locator('canvas');
    const before = await graph.boundingBox();
    await doubleClickSlowly(page, browser, await spotIn(graph, 0.4, 2.5 * 18));
    await shows(part(page, 'Function'), /parse/);
    await eventually(async () =>
      assert.equal((await stateOf(page)).get('path')?.split(',').length, 3),
    );
    assert.deepEqual(await graph.boundingBox(), before);
    await showTab(page, 'Call tree');
    await shows(page.locator('.row[aria-selected=true]'), /parse/);
    await showTab(page, 'Flame graph');
    await shows(page.locator('.summary'), /zoomed in/);
  });

  test(`${browser}: a click in the flame chart selects that call`, async (t) => {
    const page = await open(t);
    await showTab(page, 'Flame chart');
    await shows(part(page, 'Total'), /^100 samples in view/);
    const chart = part(page, 'Flame chart').locator('canvas');
    await page.mouse.click(...(await spotIn(chart, 0.2, 2.5 * 17)));
    await shows(part(page, 'Selection'), /^0\.001\d* s to 0\.041\d* s/);
    await doubleClickSlowly(page, browser, await spotIn(chart, 0.7, 2.5 * 17));
    await shows(part(page, 'Total'), /^6\d samples in view/);
    await showTab(page, 'Functions');
    await shows(part(page, 'Total'), /^cpu: 60 samples/);
  });
}

test('the address space and its growth follow the selection', async (t) => {
  const { page } = await openViewer(t, ['view', TWO_STEPS, '--during', 'first*']);
  await showTab(page, 'Address space');
  await shows(part(page, 'Total'), /^1\.0 MiB committed/);
  await page.goto(`${page.url().split('#')[0]}#from=50000000&to=70000000`);
  await page.getByRole('button', { name: 'Who committed it?' }).click();
  await shows(part(page, 'Innermost scripts'), /^8\.0 MiB render/);
});

test('opened rows outlast a reload', async (t) => {
  const { page } = await openViewer(t, ['view', TWO_STEPS, '--process', 'app']);
  await showTab(page, 'Inverted');
  const tree = part(page, 'Inverted tree');
  await tree.locator('.twisty').first().click();
  await page.waitForURL(/toggledRows=/);
  await page.reload();
  await shows(tree, /leaf.*render.*parse/);
});
