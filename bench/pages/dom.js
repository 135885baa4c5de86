// Builds, restyles, lays out and tears down lists inside nested boxes, as a web application does.
'use strict';

/**
 * @param {number} number
 * @returns {HTMLElement}
 */
function makeItem(number) {
  const item = document.createElement('li');
  item.innerHTML = `<input type="checkbox"><label>Item <b>${number}</b> of <i>many</i></label>`;
  item.addEventListener('toggle-done', () => item.classList.toggle('done'));
  return item;
}

/**
 * @param {number} depth
 * @returns {HTMLElement}
 */
function makeSection(depth) {
  const section = document.createElement('section');
  const list = section.appendChild(document.createElement('ul'));
  list.append(...Array.from({ length: 40 }, (_, number) => makeItem(number)));
  if (depth > 0) section.append(makeSection(depth - 1));
  return section;
}

/**
 * @param {HTMLElement} page
 * @param {number} depth
 */
function exercise(page, depth) {
  page.replaceChildren(makeSection(depth));
  let height = page.offsetHeight;
  for (const selector of ['li:nth-child(2n)', 'li:not(.done)', 'section section li']) {
    page.querySelectorAll(selector).forEach((item) => item.dispatchEvent(new Event('toggle-done')));
    height += page.offsetHeight;
  }
  const labels = Array.from(page.querySelectorAll('label'), (label) => label.textContent);
  document.title = `${height} ${JSON.parse(JSON.stringify(labels)).sort().length}`;
}

async function run() {
  const page = /** @type {HTMLElement} */ (document.querySelector('main'));
  const depth = Number(new URLSearchParams(location.search).get('depth'));
  for (let round = 0; round < 500 / depth; round++) {
    exercise(page, depth);
    await new Promise((resolve) => requestAnimationFrame(resolve));
  }
  await fetch('/done');
}

run();
