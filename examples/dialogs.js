// For a page. Each dialog is taken out of the document, but a listener on the window still holds it.
'use strict';

/** @param {number} count */
function loadRows(count) {
  const rows = [];
  for (let id = 0; id < count; ++id) rows.push({ id, title: `Row ${id}` });
  return rows;
}

function showAndCloseDialog() {
  const rows = loadRows(3000);
  const dialog = document.createElement('dialog');
  dialog.innerHTML = '<p><b>Name</b> value</p>'.repeat(1000);
  document.documentElement.append(dialog);
  window.addEventListener('resize', function onResize() {
    dialog.title = `${rows.length} rows`;
  });
  dialog.remove();
}

performance.mark('ready');
for (let dialogs = 0; dialogs < 20; ++dialogs) showAndCloseDialog();
performance.mark('closed');
