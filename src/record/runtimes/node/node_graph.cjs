// node_heap.cjs loads this for --heap-graph. It writes each heap snapshot to "graph-TASK-TIME", and
// then its name and the sampling profile of that moment to "heap-TASK-TIME.graph". A thread that
// still owes its last one has a file "due-TASK".
'use strict';
const fs = require('fs');
const url = require('url');
const { performance } = require('perf_hooks');
const { isMainThread } = require('worker_threads');

/** @typedef {import('inspector').Session} Session */

/** @type {{ folder: string, ownTask: () => string, watch: Function, askedFlags: () => string }} */
const marks = require(`${__dirname}/marks.cjs`);
const { folder } = marks;
/** @type {NodeJS.Signals[]} */
const endingSignals = ['SIGINT', 'SIGTERM'];

/**
 * @param {Session} session
 * @param {string} name
 */
function takeSnapshot(session, name) {
  if (!fs.existsSync(`${folder}/marks.txt`)) return;
  const moment = `${marks.ownTask()}-${process.hrtime.bigint()}`;
  try {
    fs.writeFileSync(`${folder}/graph-${moment}`, '', { mode: 0o600 });
    require('v8').writeHeapSnapshot(`${folder}/graph-${moment}`);
    session.post('HeapProfiler.getSamplingProfile', (error, result) => {
      const path = `${folder}/heap-${moment}`;
      const profile = error ? '' : JSON.stringify(result.profile);
      fs.writeFileSync(path, `${name.replace(/[\r\n]/g, ' ')}\n${profile}`);
      fs.renameSync(path, `${path}.graph`);
    });
  } catch (error) {
    // The recorder finds the unfinished file, and the program must not notice.
  }
}

// The main script's variables die with its last callback, before any exit handler, and would take
// the leak with them. A function that is made in their scope keeps them, and only a debugger can
// make one without a change to the script. It is off again before the first statement.
/** @param {Session} session */
function keepMainScriptVariables(session) {
  if (/ --inspect/.test(marks.askedFlags())) return;
  const main = require.resolve(process.argv[1]);
  session.on('Debugger.scriptParsed', ({ params: { url: place, scriptId } }) => {
    if (place !== main && place !== url.pathToFileURL(main).href) return;
    const start = { scriptId, lineNumber: 0, columnNumber: 0 };
    const question = { start, restrictToFunction: true };
    session.post('Debugger.getPossibleBreakpoints', question, (error, /** @type {any} */ found) => {
      const location = error ? undefined : found.locations[0];
      if (location) session.post('Debugger.setBreakpoint', { location });
      else session.post('Debugger.disable');
    });
  });
  session.on('Debugger.paused', ({ params: { callFrames, hitBreakpoints } }) => {
    if (!hitBreakpoints?.length) return session.post('Debugger.resume');
    const expression = '(function tracelodeMainScript() {})';
    const { callFrameId } = callFrames[0];
    session.post('Debugger.evaluateOnCallFrame', { callFrameId, expression });
    session.post('Runtime.releaseObjectGroup', { objectGroup: 'backtrace' });
    session.post('Debugger.disable');
  });
  session.post('Debugger.enable');
  // In case a loader gives the script another name.
  setTimeout(() => session.post('Debugger.disable'), 5000).unref();
}

// As a task's name begins: "NAMESPACE.PID."
function ownProcess() {
  return marks.ownTask().replace(/\d+$/, '');
}

// For those that have begun to write. A worker that is busy or has been terminated never does.
function awaitWorkers() {
  const [patienceMs, longestSnapshotMs] = [500, 600000];
  const start = Date.now();
  for (;;) {
    const names = fs.readdirSync(folder);
    const owing = names.filter((name) => name.startsWith(`due-${ownProcess()}`));
    const isWriting = owing.some((due) => fs.statSync(`${folder}/${due}`, { throwIfNoEntry: false })?.size);
    if (owing.length === 0 || Date.now() - start > (isWriting ? longestSnapshotMs : patienceMs)) return;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  }
}

// No script can run at that moment, so the addon writes this snapshot.
function watchHeapLimit() {
  if (/ --heapsnapshot.near/.test(marks.askedFlags())) return;
  process.dlopen({ exports: { folder, task: marks.ownTask() } }, `${folder}/graph.node`);
}

/** @param {Session} session */
function snapshotAtMarks(session) {
  /** @type {string} */
  const pattern = JSON.parse(process.env.TRACELODE_HEAP_GRAPH || '""');
  if (pattern === '') return;
  const wanted = new RegExp(pattern, 'su');
  marks.watch(Object.getPrototypeOf(performance), 'mark', (/** @type {{ name: string }} */ mark) => {
    if (wanted.test(mark.name)) takeSnapshot(session, mark.name);
  });
}

/**
 * Returns the function that takes the last snapshot, once.
 * @param {Session} session One in which the sampling heap profiler runs.
 */
exports.start = (session) => {
  // A package manager's heap is not what the user asked about.
  if (/\/(np[mx](-cli)?|yarn|pnpm|corepack)(\.c?js)?$/.test(process.argv[1] || '')) return () => {};
  const duePath = `${folder}/due-${marks.ownTask()}`;
  const endingPath = `${folder}/ending-${ownProcess()}`;
  fs.writeFileSync(duePath, '');
  let hasBegunLast = false;
  const takeLast = () => {
    // The watcher's request can interrupt this function while it runs for a signal.
    if (hasBegunLast) return;
    hasBegunLast = true;
    try {
      fs.writeFileSync(duePath, 'writing');
      if (isMainThread) fs.writeFileSync(endingPath, '');
      takeSnapshot(session, 'end');
      fs.unlinkSync(duePath);
      if (isMainThread) awaitWorkers();
    } catch (error) {
      // The recording is over.
    }
  };
  /** @param {NodeJS.Signals} signal */
  const onSignal = (signal) => {
    takeLast();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  snapshotAtMarks(session);
  if (!isMainThread) {
    // No exit handler of a worker runs when the main thread exits.
    setInterval(() => fs.existsSync(endingPath) && takeLast(), 100).unref();
    return takeLast;
  }

  // Ctrl-C reaches Node as soon as the recorder. Each listener has gone before the program's run.
  for (const signal of endingSignals) process.prependOnceListener(signal, onSignal);
  for (const step of [watchHeapLimit, keepMainScriptVariables]) {
    try {
      step(session);
    } catch (error) {
      // There is no addon, or no main script.
    }
  }
  return () => {
    takeLast();
    // A script that never yields must still end at the recorder's signal.
    for (const signal of endingSignals) process.off(signal, onSignal);
  };
};
