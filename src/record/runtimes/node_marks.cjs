// Tracelode has Node preload this. It adds each performance.mark() and performance.measure() to a
// file at once, as "PID TID BEGIN END NAME", so that none is lost when the program is killed.
'use strict';

const fs = require('fs');
const { performance } = require('perf_hooks');

/** @type {{ file: number, task: string, origin: bigint } | undefined} */
let log;

function openLog() {
  const { O_WRONLY, O_APPEND } = fs.constants;
  const file = fs.openSync(`${__dirname}/marks.txt`, O_WRONLY | O_APPEND);
  const task = fs.readlinkSync('/proc/thread-self').replace('/task/', ' ');
  // The first call of each is slow, and would put the two readings apart.
  performance.now();
  process.hrtime.bigint();
  const sinceOrigin = performance.now();
  return { file, task, origin: process.hrtime.bigint() - BigInt(Math.round(sinceOrigin * 1e6)) };
}

/** @param {{ name: string, startTime: number, duration: number }} entry */
function save(entry) {
  try {
    log = log || openLog();
    const begin = log.origin + BigInt(Math.round(entry.startTime * 1e6));
    const end = begin + BigInt(Math.round(entry.duration * 1e6));
    fs.writeSync(log.file, `${log.task} ${begin} ${end} ${entry.name.replace(/[\r\n]/g, ' ')}\n`);
  } catch (error) {
    // The recording is over, and the program must not notice.
  }
}

const methods = Object.getPrototypeOf(performance);
for (const name of ['mark', 'measure']) {
  if (typeof methods[name] !== 'function') continue;
  methods[name] = new Proxy(methods[name], {
    apply(method, self, values) {
      const entry = Reflect.apply(method, self, values);
      save(entry);
      return entry;
    },
  });
}
