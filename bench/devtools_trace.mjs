// Records a large trace as DevTools' Performance panel does, or loads one with its trace engine.
// Both print the number of its CPU samples.
//
//   node devtools_trace.mjs record FILE BYTES
//   node devtools_trace.mjs load FILE
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

const [action, file, wantedBytes] = process.argv.slice(2);

// Each step forces a layout and runs a timer, as a busy application does.
const PAGE = `<div id="box"><p>one</p><p>two</p></div><script>
  const nested = (depth) => (depth === 0 ? Math.sqrt(box.offsetHeight) : nested(depth - 1) + 1);
  function step(number) {
    box.style.width = 300 + (number % 200) + 'px';
    box.firstChild.textContent = JSON.stringify({ number, height: nested(number % 20) });
    box.dispatchEvent(new Event('change'));
  }
  box.onchange = () => box.lastChild.classList.toggle('odd');
  async function work(steps) {
    for (let number = 0; number < steps; number++) {
      step(number);
      if (number % 20 === 0) await new Promise((resolve) => setTimeout(resolve));
    }
  }
</script>`;

const samplesIn = (events) =>
  events.reduce((sum, { args }) => sum + (args?.data?.cpuProfile?.samples?.length ?? 0), 0);
const readEvents = () => JSON.parse(fs.readFileSync(file, 'utf8')).traceEvents;

async function record() {
  const { default: playwright } = await import('playwright-core');
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();
  const browser = await playwright.chromium.launch({ executablePath });
  const page = await browser.newPage();
  await page.setContent(PAGE);
  // Each trace tells better how many steps fill the file.
  let steps = 2000;
  for (let round = 0; round < 3; round++) {
    await browser.startTracing(page, { path: file });
    await page.evaluate(`work(${steps})`);
    await browser.stopTracing();
    steps = Math.ceil((steps * Number(wantedBytes)) / fs.statSync(file).size);
  }
  await browser.close();
  return readEvents();
}

async function load() {
  const { analyzeEvents } = await import('@paulirish/trace_engine/analyze-trace.mjs');
  const events = readEvents();
  await analyzeEvents(events);
  return events;
}

console.log(samplesIn(action === 'record' ? await record() : await load()));
