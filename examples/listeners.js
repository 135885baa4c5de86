// For Node. Every second request adds a listener that is never removed, and that keeps its payload.
'use strict';
const { EventEmitter } = require('node:events');

const bus = new EventEmitter().setMaxListeners(0);

class Payload {
  /** @param {number} count */
  constructor(count) {
    this.items = [];
    for (let id = 0; id < count; ++id) this.items.push({ id, text: `item ${id}` });
  }
}

/** @param {number} number */
function handleRequest(number) {
  const payload = new Payload(2000);
  if (number % 2 === 0) return;
  bus.on('flush', function onFlush() {
    return payload.items.length;
  });
}

/** @param {number} count */
function serve(count) {
  for (let number = 0; number < count; ++number) handleRequest(number);
}

serve(20);
performance.mark('warm');
serve(80);
