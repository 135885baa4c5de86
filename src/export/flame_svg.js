// Zoom and search for the flame graph that holds this script.
'use strict';

const HINT = 'Click a box to zoom, Escape to go back, / to search.';
const ROUNDING = 1e-4;

const statusLine = /** @type {Element} */ (document.getElementById('status'));
const boxes = Array.from(document.querySelectorAll('#boxes > svg'), (element) => ({
  element,
  left: parseFloat(element.getAttribute('x') ?? ''),
  width: parseFloat(element.getAttribute('width') ?? ''),
  label: (element.firstChild?.textContent ?? '').split('\n')[0] ?? '',
}));

let shown = { left: 0, width: 100 };
let searched = '';

/** @param {{left: number, width: number}} part */
function zoomTo(part) {
  shown = part;
  for (const box of boxes) {
    const left = Math.max(box.left, shown.left);
    const width = Math.min(box.left + box.width, shown.left + shown.width) - left;
    box.element.setAttribute('display', width > ROUNDING ? 'inline' : 'none');
    box.element.setAttribute('x', `${(100 * (left - shown.left)) / shown.width}%`);
    box.element.setAttribute('width', `${(100 * Math.max(width, 0)) / shown.width}%`);
  }
  search(searched);
}

/** @param {string} text */
function search(text) {
  searched = text;
  let share = 0;
  let countedUpTo = 0;
  for (const box of boxes) {
    const matches = text !== '' && box.label.toLowerCase().includes(text.toLowerCase());
    box.element.classList.toggle('match', matches);
    // A match under another is counted already.
    if (!matches || box.left < countedUpTo - ROUNDING) continue;
    const right = Math.min(box.left + box.width, shown.left + shown.width);
    share += (100 * Math.max(right - Math.max(box.left, shown.left), 0)) / shown.width;
    countedUpTo = box.left + box.width;
  }
  statusLine.textContent =
    text === '' ? HINT : `"${text}" is in ${share.toFixed(1)}% of what is drawn.`;
}

for (const box of boxes) box.element.addEventListener('click', () => zoomTo(box));
window.addEventListener('keydown', (event) => {
  if (event.key === '/') {
    event.preventDefault();
    search(prompt('Search for') ?? '');
  } else if (event.key === 'Escape') {
    zoomTo({ left: 0, width: 100 });
    search('');
  }
});
statusLine.parentElement?.setAttribute('width', '100%');
statusLine.textContent = HINT;
