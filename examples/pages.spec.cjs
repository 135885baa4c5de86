// Two Playwright tests: one opens a slow page, and the other a page that leaks.
'use strict';
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { test } = require('@playwright/test');

// Remove this line to use the browser that Playwright has downloaded.
test.use({ launchOptions: { executablePath: '/usr/bin/chromium' } });

test('slow page', async ({ page }) => {
  await page.goto(pathToFileURL(path.join(__dirname, 'jank.html')).href);
  await page.waitForFunction(() => performance.getEntriesByName('blocking').length > 0);
});

test('leaky page', async ({ page }) => {
  await page.goto(pathToFileURL(path.join(__dirname, 'dialogs.html')).href);
  await page.waitForFunction(() => performance.getEntriesByName('closed').length > 0);
});
