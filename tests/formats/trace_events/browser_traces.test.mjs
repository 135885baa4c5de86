// Traces as Chromium and Node write them today.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import playwright from 'playwright-core';

import { folder, newPath, PROGRAM, report, run } from '../../support/tracelode.mjs';

const CATEGORIES = `devtools.timeline disabled-by-default-devtools.timeline blink.user_timing
  disabled-by-default-v8.cpu_profiler`.split(/\s+/);

const PAGE = `<div id="box"></div><script>
  function thrash() {
    for (let row = 0; row < 200; row++) {
      box.append(Object.assign(document.createElement('p'), { textContent: 'row ' + row }));
      box.style.width = 300 + row + 'px';
      window.height = box.offsetHeight;
    }
  }
  function work() { performance.mark('go'); thrash(); performance.measure('work', 'go'); }
</script>`;

async function trace(browser, url, streamFormat) {
  const session = await browser.newBrowserCDPSession();
  const page = await browser.newPage();
  await page.goto(url);
  const traceConfig = { includedCategories: CATEGORIES, excludedCategories: ['*'] };
  await session.send('Tracing.start', {
    transferMode: 'ReturnAsStream',
    streamFormat,
    traceConfig,
  });
  await page.evaluate('new Promise((resolve) => setTimeout(() => resolve(work()), 100))');
  const complete = new Promise((resolve) => session.once('Tracing.tracingComplete', resolve));
  await session.send('Tracing.end');
  const handle = (await complete).stream;
  const file = newPath(streamFormat);
  for (let isAtEnd = false; !isAtEnd;) {
    const { data, base64Encoded, eof } = await session.send('IO.read', { handle });
    fs.appendFileSync(file, Buffer.from(data, base64Encoded ? 'base64' : 'utf8'));
    isAtEnd = eof;
  }
  await page.close();
  return file;
}

test("Chromium's forced layouts stand under the script that forced them", async (t) => {
  const executablePath = run('sh', ['-c', 'command -v chromium']).trim();
  const browser = await playwright.chromium.launch({ executablePath });
  t.after(() => browser.close());
  const page = newPath('html');
  fs.writeFileSync(page, PAGE);
  for (const format of ['json', 'proto']) {
    const file = await trace(browser, pathToFileURL(page).href, format);
    const { labels, total } = report(file, '--during', 'work', '--by', 'label');
    assert.equal(labels[0].name, 'Layout', format);
    const { functions } = report(file, '--during', 'work');
    assert.ok(functions.find(({ name }) => name === 'thrash').total > 0.8 * total, format);
    const query = `SELECT count(*) FROM slices s, markers m
      WHERE s.name = 'Layout' AND m.name = 'work' AND s.thread_id = m.thread_id
      AND s.start_ns BETWEEN m.start_ns AND m.end_ns`;
    assert.equal(JSON.parse(run(PROGRAM, ['sql', '--json', query, file])).rows[0][0], 200, format);
  }
});

test("Node's trace events have its timers", () => {
  const script = "console.time('nap'); setTimeout(() => console.timeEnd('nap'), 50)";
  run(process.execPath, ['--trace-event-categories', 'node,v8', '-e', script], { cwd: folder });
  const query = "SELECT provider, end_ns - start_ns > 45e6 FROM markers WHERE name = 'time::nap'";
  const answer = run(PROGRAM, ['sql', '--json', query, `${folder}/node_trace.1.log`]);
  assert.deepEqual(JSON.parse(answer).rows, [['UserTiming', 1]]);
});
