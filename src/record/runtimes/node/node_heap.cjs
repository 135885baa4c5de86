// Tracelode has Node preload this for --heap. It runs V8's sampling heap profiler, and leaves files
// named "heap-TASK-TIME.KIND" for the recorder to take. node_heaps.h has the kinds.
'use strict';

// Deno reads NODE_OPTIONS too, and would ask the user before it let us touch a file.
// @ts-expect-error A CommonJS module may return.
if (process.versions.deno) return;

const fs = require('fs');
const threads = require('worker_threads');

const shortestPauseMs = 1000;
const longestPauseMs = 10000;
// Each reading collects the garbage first, which must stay a small part of the program's time.
const pausePerCost = 20;
// A heap that grows fast is read sooner, since the program may soon die of it.
const notableGrowth = 1.25;
const notableBytes = 16 << 20;
const [free, reading, exiting] = [0, 1, 2];

const isWatcher = require.main === module;
// The watcher has the main thread call process[Symbol.for(lastSnapshotKey)]().
const lastSnapshotKey = 'tracelode.takeLastSnapshot';
/** @type {{ folder: string, ownTask: () => string }} */
const marks = isWatcher ? threads.workerData : require(`${__dirname}/marks.cjs`);
const folder = marks.folder;

/** @typedef {import('inspector').Session} Session */

/**
 * @param {string} task
 * @param {string} kind
 * @param {string} text
 */
function save(task, kind, text = '') {
  const path = `${folder}/heap-${task}-${process.hrtime.bigint()}`;
  try {
    fs.writeFileSync(path, text);
    fs.renameSync(path, `${path}.${kind}`);
  } catch (error) {
    // The program must not notice.
  }
}

// That file goes when the recorder does.
function isRecording() {
  return fs.existsSync(`${folder}/marks.txt`);
}

/**
 * @param {Session} session
 * @param {string} task
 * @param {string} kind
 * @param {() => void} done
 */
function read(session, task, kind, done) {
  session.post('HeapProfiler.getSamplingProfile', (error, result) => {
    done();
    if (!error) save(task, kind, JSON.stringify(result.profile));
  });
}

/**
 * @param {(kind: string, done: () => void) => void} readOnce
 * @param {number} lookEveryMs
 * @param {number} resident The process's size when the sampling began.
 */
function keepReading(readOnce, lookEveryMs, resident) {
  let due = Date.now() + shortestPauseMs;
  const lookLater = () => setTimeout(look, lookEveryMs).unref();
  function look() {
    if (!isRecording()) return;
    if (fs.existsSync(`${folder}/stopped`)) return readOnce('last', () => {});
    const start = Date.now();
    const now = process.memoryUsage.rss();
    const hasGrown = now > Math.max(resident * notableGrowth, resident + notableBytes);
    if (start < due && !hasGrown) return void lookLater();
    resident = now;
    readOnce('reading', () => {
      const pause = Math.max((Date.now() - start) * pausePerCost, shortestPauseMs);
      // An early reading must not put off the next, which may show that it all was garbage.
      if (start >= due) due = Date.now() + Math.min(pause, longestPauseMs);
      lookLater();
    });
  }
  look();
}

// Whether it is in one of the system calls epoll_wait, epoll_pwait and epoll_pwait2.
function isMainThreadIdle() {
  try {
    return /^(232|281|441) /.test(fs.readFileSync('/proc/self/syscall', 'latin1'));
  } catch (error) {
    return false;
  }
}

// From a thread of its own, which can interrupt a script that never yields. Node announces a
// debugger if one is connected at its exit, so `gate` keeps the two apart.
/** @param {{ task: string, gate: Int32Array, resident: number, readsItself: boolean }} main */
function watchMainThread({ task, gate, resident, readsItself }) {
  const { Session } = require('inspector');
  setInterval(() => {}, 2 ** 30);
  /** @type {(kind: string, done: () => void) => void} */
  const readOnce = (kind, done) => {
    if (readsItself && kind !== 'last') return done();
    if (Atomics.compareExchange(gate, 0, free, reading) !== free) return;
    const isIdle = isMainThreadIdle();
    const session = new Session();
    session.connectToMainThread();
    if (kind === 'last') {
      const expression = `process[Symbol.for('${lastSnapshotKey}')]?.()`;
      session.post('Runtime.evaluate', { expression, silent: true });
    }
    read(session, task, kind === 'reading' && !isIdle ? 'busy' : kind, () => {
      session.disconnect();
      Atomics.store(gate, 0, free);
      Atomics.notify(gate, 0);
      done();
    });
  };
  keepReading(readOnce, 25, resident);
}

function start() {
  const { Session } = require('inspector');
  const task = marks.ownTask();
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const resident = process.memoryUsage.rss();
  const session = new Session();
  session.connect();
  /** @type {() => void} */
  let takeLastSnapshot = () => {};
  if (process.env.TRACELODE_HEAP_GRAPH) {
    takeLastSnapshot = require(`${__dirname}/graph.cjs`).start(session);
    Object.defineProperty(process, Symbol.for(lastSnapshotKey), { value: takeLastSnapshot });
  }
  // V8 forgets its objects' ids when a session ends, and snapshots at marks are compared by them.
  const readsItself = !threads.isMainThread || (process.env.TRACELODE_HEAP_GRAPH || '""') !== '""';
  if (threads.isMainThread) {
    save(task, 'start');
    const workerData = { folder, task, gate, resident, readsItself };
    const options = { workerData, execArgv: [], env: {} };
    new threads.Worker(__filename, options).on('error', () => {}).unref();
  }
  if (readsItself) {
    /** @type {(kind: string, done: () => void) => void} */
    const readOnce = (kind, done) => {
      if (kind === 'last') takeLastSnapshot();
      read(session, task, kind, done);
    };
    keepReading(readOnce, 250, resident);
  }
  // Unlike at process.exit(), the variables of the program's modules have died by then.
  let hasRunOut = false;
  process.on('beforeExit', () => (hasRunOut = true));
  process.on('uncaughtExceptionMonitor', () => {
    if (process.listenerCount('uncaughtException') === 0) hasRunOut = true;
  });
  process.on('exit', () => {
    if (threads.isMainThread && isRecording()) save(task, 'exit');
    Atomics.wait(gate, 0, reading, longestPauseMs);
    Atomics.store(gate, 0, exiting);
    takeLastSnapshot();
    if (isRecording()) read(session, task, hasRunOut ? 'remains' : 'reading', () => {});
  });
  const samplingInterval = Number(process.env.TRACELODE_JS_HEAP);
  session.post('HeapProfiler.startSampling', { samplingInterval });
}

try {
  if (isWatcher) {
    watchMainThread(threads.workerData);
  } else if (isRecording() && process.env.TRACELODE_JS_HEAP) {
    start();
  }
} catch (error) {
  // This Node was built without its inspector.
}
