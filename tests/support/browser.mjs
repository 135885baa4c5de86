import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { after } from 'node:test';

import playwright from 'playwright-core';

import { PROGRAM, run } from './tracelode.mjs';

const pathOf = (program) => run('sh', ['-c', `command -v ${program}`]).trim();
const LAUNCHERS = {
  chromium: () => playwright.chromium.launch({ executablePath: pathOf('chromium') }),
  // Playwright's usual driver needs a patched Firefox.
  firefox: () => playwright._bidiFirefox.launch({ executablePath: pathOf('firefox-esr') }),
};
const browsers = {};
after(() => Promise.all(Object.values(browsers).map(async (browser) => (await browser).close())));

/** The test fails if the page throws, or asks for anything that is not from where it came. */
export async function openPage(t, url, { browser: name = 'chromium', ...options } = {}) {
  const browser = await (browsers[name] ??= LAUNCHERS[name]());
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  await page.route(
    ({ host }) => host !== new URL(url).host,
    (route) => {
      if (!options.mayAskOthers) faults.push(route.request().url());
      return route.abort();
    },
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Runs a command that serves the viewer, and opens the address that it prints. */
export async function openViewer(t, words, options) {
  const server = spawn(PROGRAM, words, {
    stdio: ['ignore', 'pipe', 'ignore'],
    env: { ...process.env, BROWSER: 'true' },
  });
  t.after(() => server.kill());
  const ended = once(server, 'exit');
  const [url] = await Promise.race([once(createInterface(server.stdout), 'line'), ended]);
  assert.match(String(url), /^http:/);
  const page = await openPage(t, url, options);
  const stop = async () => {
    server.kill('SIGINT');
    return (await ended)[0];
  };
  return { page, stop };
}

/** Repeats a check until it passes, since answers take their time. */
export async function eventually(check) {
  const deadline = Date.now() + 30_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}

/** Waits for the element's text to match, with all white space as single spaces. */
export function shows(locator, pattern) {
  return eventually(async () => {
    const text = (await locator.innerText()).replace(/\s+/g, ' ').trim();
    assert.match(text, pattern);
    return pattern.exec(text);
  });
}
