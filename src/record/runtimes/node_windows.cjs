// What marks.cjs does on Windows alone: it completes V8's flags, and names its thread.
'use strict';

const threads = require('worker_threads');

// NODE_OPTIONS refuses these, so the recorder can give them only to the Node that it starts itself.
const noCompaction = '--no-compact-code-space';
const commandLineFlags = [noCompaction, '--no-short-builtin-calls'];

let task = '';

// As "RANDOM.PID.WORKER", since pids are soon used again. Node does not know Windows' thread id, so
// it runs a function named after the task, and V8's event for that code tells the recorder.
exports.ownTask = () => {
  if (!task) {
    task = `${process.hrtime.bigint() % 1000000000n}.${process.pid}.${threads.threadId}`;
    const name = `tracelodeIsolate_${task.replace(/\./g, '_')}`;
    exports.tag = require('vm').runInThisContext(`(function ${name}() {})`);
    exports.tag();
  }
  return task;
};

// V8 does not report the code that a collection moves, so it must move none.
function completeFlags() {
  if (!process.execArgv.includes(noCompaction)) require('v8').setFlagsFromString(noCompaction);
  // A Worker that is given process.execArgv throws if that has a flag of V8.
  const ours = [...commandLineFlags, '--enable-etw-stack-walking', '--enable-system-instrumentation'];
  if (process.execArgv.includes(commandLineFlags[1])) {
    process.execArgv = process.execArgv.filter((flag) => !ours.includes(flag));
  }
}

/** @param {{ file: string, args?: string[], envPairs?: string[] }} child */
function prepareChild(child) {
  if (!child.args || !child.envPairs) return;
  const options = child.envPairs.findIndex((pair) => /^NODE_OPTIONS=/i.test(pair));
  if (options < 0) return;
  // Under --permission, Node refuses our --require and exits.
  if (/--(experimental-)?permission\b/.test(`${child.args.join(' ')} ${child.envPairs[options]}`)) {
    const preloads = / --require "[^"]*tracelode\\+(marks|heap)\.cjs"/g;
    child.envPairs[options] = child.envPairs[options].replace(preloads, '');
  } else if (child.file === process.execPath && /\\node\.exe$/i.test(child.file)) {
    child.args = [child.args[0], ...commandLineFlags, ...child.args.slice(1)];
  }
}

try {
  if (threads.isMainThread) completeFlags();
  const methods = require('child_process').ChildProcess.prototype;
  const value = new Proxy(Reflect.get(methods, 'spawn'), {
    apply(method, self, [child]) {
      prepareChild(child);
      return Reflect.apply(method, self, [child]);
    },
  });
  Reflect.defineProperty(methods, 'spawn', { value });
} catch (error) {
  // That is no reason to keep the program from running.
}
