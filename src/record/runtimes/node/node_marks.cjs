// Tracelode has Node preload this. It adds each performance.mark() and performance.measure() to a
// file at once, as "TASK BEGIN END NAME", so that none is lost when the program is killed.
'use strict';

const fs = require('fs');
const { performance } = require('perf_hooks');

const isWindows = process.platform === 'win32';
// On Windows the scripts are installed, and only the recording's files are in its folder.
const folder = (isWindows && process.env.TRACELODE_FOLDER) || __dirname;
const marksPath = `${folder}/marks.txt`;

/** @type {{ file: number, task: string, origin: bigint } | undefined} */
let log;

// As "NAMESPACE.PID.TID", with the ids that hold inside its own PID namespace.
function linuxTask() {
  const space = fs.statSync('/proc/self/ns/pid').ino;
  const tid = /^NSpid:.*\s(\d+)$/m.exec(fs.readFileSync('/proc/thread-self/status', 'latin1'));
  return `${space}.${process.pid}.${tid ? tid[1] : process.pid}`;
}

/** @type {() => string} */
const ownTask = isWindows ? require(`${__dirname}/windows.cjs`).ownTask : linuxTask;

exports.folder = folder;
exports.ownTask = ownTask;

function openLog() {
  const { O_WRONLY, O_APPEND } = fs.constants;
  const file = fs.openSync(marksPath, O_WRONLY | O_APPEND);
  const task = ownTask();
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

// The recorder removes V8's files, but not once it has gone, and it does not see where workers
// put their logs.
function removeTemporaryFiles() {
  const isWorker = !ownTask().endsWith(`.${process.pid}`);
  if (!isWorker && fs.existsSync(marksPath)) return;
  const ours = '--perf-prof --perf-basic-prof';
  const asked = `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`.replace(ours, '');
  const log = new RegExp(`^isolate-0x[0-9a-f]+-${process.pid}-v8\\.log$`);
  const paths = / --(log|prof)/.test(asked) ? [] : fs.readdirSync('.').filter((n) => log.test(n));
  if (!isWorker && !/ --perf.prof/.test(asked)) paths.push(`jit-${process.pid}.dump`);
  if (!isWorker && !/ --perf.basic/.test(asked)) paths.push(`/tmp/perf-${process.pid}.map`);
  for (const path of paths) fs.rmSync(path, { force: true });
}

try {
  if (!isWindows) removeTemporaryFiles();
} catch (error) {
  // That is no reason to keep the program from running.
}

const methods = Object.getPrototypeOf(performance);
for (const name of ['mark', 'measure']) {
  if (typeof methods[name] !== 'function') continue;
  const value = new Proxy(methods[name], {
    apply(method, self, values) {
      const entry = Reflect.apply(method, self, values);
      save(entry);
      return entry;
    },
  });
  // Node 18 has them read-only, and an assignment would end the program.
  Reflect.defineProperty(methods, name, { value });
}
