// Tracelode has Node preload this. It adds each performance.mark(), performance.measure() and console
// timer to a file at once, as "TASK BEGIN END NAME", so that none is lost when the program is killed.
'use strict';

// Deno reads NODE_OPTIONS too, and would ask the user before it let us touch a file.
// @ts-expect-error A CommonJS module may return.
if (process.versions.deno) return;

const fs = require('fs');
const { performance } = require('perf_hooks');

const isWindows = process.platform === 'win32';
// On Windows the scripts are installed, and only the recording's files are in its folder.
const folder = (isWindows && process.env.TRACELODE_FOLDER) || __dirname;
const marksPath = `${folder}/marks.txt`;

// A program's fake timers may replace performance.now().
const now = performance.now.bind(performance);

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

// Those of the program itself, each after a space.
function askedFlags() {
  const ours = '--perf-prof --perf-basic-prof';
  return ` ${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`.replace(ours, '');
}

// The recorder removes V8's files, but not once it has gone, and it does not see where workers
// put their logs.
function removeTemporaryFiles() {
  const isWorker = !ownTask().endsWith(`.${process.pid}`);
  if (!isWorker && fs.existsSync(marksPath)) return;
  const asked = askedFlags();
  const log = new RegExp(`^isolate-0x[0-9a-f]+-${process.pid}-v8\\.log$`);
  const paths = / --(log|prof)/.test(asked) ? [] : fs.readdirSync('.').filter((n) => log.test(n));
  if (!isWorker && !/ --perf.prof/.test(asked)) paths.push(`jit-${process.pid}.dump`);
  if (!isWorker && !/ --perf.basic/.test(asked)) paths.push(`/tmp/perf-${process.pid}.map`);
  for (const path of paths) fs.rmSync(path, { force: true });
}

// The addon is there unless the user wants no engine events. Other runtimes only act like Node.
function reportEngineEvents() {
  const { bun, deno, electron } = process.versions;
  if (bun || deno || electron || !fs.readdirSync(folder).includes('tracelode.node')) return;
  if (!fs.existsSync(marksPath)) return;
  const settings = {
    path: `${folder}/${ownTask()}.v8-events`,
    isLogOurs: !/ --(log|prof|print.\w+.code|redirect|trace.(deopt|opt|turbo))/.test(askedFlags()),
  };
  try {
    process.dlopen({ exports: settings }, `${folder}/tracelode.node`);
  } catch (error) {
    fs.appendFileSync(settings.path, 'tracelode-no-log\n');
  }
}

/**
 * Calls `after` with the result, the arguments and the time of each call of a method.
 * @param {any} owner
 * @param {string} name
 * @param {(result: any, values: unknown[], time: number) => void} after
 */
function watch(owner, name, after) {
  if (typeof owner[name] !== 'function') return;
  const value = new Proxy(owner[name], {
    apply(method, self, values) {
      const time = now();
      const result = Reflect.apply(method, self, values);
      after(result, values, time);
      return result;
    },
  });
  // Node 18 has some read-only, and an assignment would end the program.
  Reflect.defineProperty(owner, name, { value, configurable: true });
}

function watchConsoleTimers() {
  /** @type {Map<string, number>} */
  const starts = new Map();
  // To convert an object again would run the program's code twice.
  /** @param {unknown[]} values */
  const nameOf = ([label = 'default']) => (Object(label) === label ? '[object]' : String(label));
  watch(console, 'time', (result, values) => {
    if (!starts.has(nameOf(values))) starts.set(nameOf(values), now());
  });
  watch(console, 'timeEnd', (result, values, time) => {
    const name = nameOf(values);
    const startTime = starts.get(name);
    starts.delete(name);
    if (startTime !== undefined) save({ name, startTime, duration: time - startTime });
  });
}

for (const step of isWindows ? [] : [removeTemporaryFiles, reportEngineEvents]) {
  try {
    step();
  } catch (error) {
    // That is no reason to keep the program from running.
  }
}
watch(Object.getPrototypeOf(performance), 'mark', save);
watch(Object.getPrototypeOf(performance), 'measure', save);
watchConsoleTimers();

exports.watch = watch;
exports.askedFlags = askedFlags;
