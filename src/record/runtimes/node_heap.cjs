// Tracelode has Node preload this for --heap. It runs V8's sampling heap profiler, and now and then
// leaves its profile beside this file, as "heap-PID-TID-TIME.heapprofile", for the recorder to take.
'use strict';

const fs = require('fs');
const threads = require('worker_threads');

const shortestPauseMs = 1000;
const longestPauseMs = 10000;
// Each reading collects the garbage first, which must stay a small part of the program's time.
const pausePerCost = 20;
const [free, reading, exiting] = [0, 1, 2];

/** @typedef {import('inspector').Session} Session */

/**
 * @param {string} task
 * @param {object} profile
 */
function save(task, profile) {
  const path = `${__dirname}/heap-${task}-${process.hrtime.bigint()}`;
  try {
    fs.writeFileSync(path, JSON.stringify(profile));
    fs.renameSync(path, `${path}.heapprofile`);
  } catch (error) {
    // The program must not notice.
  }
}

// That file goes when the recorder does.
function isRecording() {
  return fs.existsSync(`${__dirname}/marks.txt`);
}

/**
 * @param {Session} session
 * @param {string} task
 * @param {() => void} done
 */
function read(session, task, done) {
  session.post('HeapProfiler.getSamplingProfile', (error, result) => {
    done();
    if (!error) save(task, result.profile);
  });
}

/**
 * @param {(done: () => void) => void} readOnce
 * @param {number} pauseMs
 */
function keepReading(readOnce, pauseMs) {
  setTimeout(() => {
    if (!isRecording()) return;
    const start = Date.now();
    readOnce(() => {
      const pause = Math.max((Date.now() - start) * pausePerCost, shortestPauseMs);
      keepReading(readOnce, Math.min(pause, longestPauseMs));
    });
  }, pauseMs).unref();
}

// From a thread of its own, which can interrupt a script that never yields. Node announces a
// debugger if one is connected at its exit, so `gate` keeps the two apart.
/** @param {{ task: string, gate: Int32Array }} main */
function watchMainThread({ task, gate }) {
  const { Session } = require('inspector');
  setInterval(() => {}, 2 ** 30);
  keepReading((done) => {
    if (Atomics.compareExchange(gate, 0, free, reading) !== free) return;
    const session = new Session();
    session.connectToMainThread();
    read(session, task, () => {
      session.disconnect();
      Atomics.store(gate, 0, free);
      Atomics.notify(gate, 0);
      done();
    });
  }, shortestPauseMs);
}

function start() {
  const { Session } = require('inspector');
  const task = fs.readlinkSync('/proc/thread-self').replace('/task/', '-');
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const session = new Session();
  session.connect();
  if (threads.isMainThread) {
    const options = { workerData: { task, gate }, execArgv: [], env: {} };
    new threads.Worker(__filename, options).on('error', () => {}).unref();
  } else {
    keepReading((done) => read(session, task, done), shortestPauseMs);
  }
  process.on('exit', () => {
    Atomics.wait(gate, 0, reading, longestPauseMs);
    Atomics.store(gate, 0, exiting);
    if (isRecording()) read(session, task, () => {});
  });
  const samplingInterval = Number(process.env.TRACELODE_JS_HEAP);
  session.post('HeapProfiler.startSampling', { samplingInterval });
}

try {
  if (require.main === module) {
    watchMainThread(threads.workerData);
  } else if (isRecording() && process.env.TRACELODE_JS_HEAP) {
    start();
  }
} catch (error) {
  // This Node was built without its inspector.
}
