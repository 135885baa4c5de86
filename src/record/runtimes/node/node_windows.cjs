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
  if (threads.isMainThread && !process.execArgv.includes(noCompaction)) {
    require('v8').setFlagsFromString(noCompaction);
  }
  // A Worker that is given process.execArgv throws if that has a flag of V8.
  const ours = [...commandLineFlags, '--enable-etw-stack-walking', '--enable-system-instrumentation'];
  if (process.execArgv.includes(commandLineFlags[1])) {
    process.execArgv = process.execArgv.filter((flag) => !ours.includes(flag));
  }
}

// Under --permission, Node refuses our --require and exits.
const permissionFlag = /--(experimental-)?permission\b/;

/** @param {string} options */
function withoutPreloads(options) {
  return options.replace(/ --require "[^"]*tracelode\\+(marks|heap)\.cjs"/g, '');
}

/**
 * @param {object} owner
 * @param {string} name
 * @param {(call: (values: any[]) => unknown, values: any[]) => unknown} around
 */
function wrap(owner, name, around) {
  const value = new Proxy(Reflect.get(owner, name), {
    apply: (method, self, values) => around((given) => Reflect.apply(method, self, given), values),
  });
  Reflect.defineProperty(owner, name, { value });
}

/** @param {{ file: string, args?: string[], envPairs?: string[] }} child */
function prepareChild(child) {
  if (!child.args || !child.envPairs) return;
  const options = child.envPairs.findIndex((pair) => /^NODE_OPTIONS=/i.test(pair));
  if (options < 0) return;
  if (permissionFlag.test(`${child.args.join(' ')} ${child.envPairs[options]}`)) {
    child.envPairs[options] = withoutPreloads(child.envPairs[options]);
  } else if (child.file === process.execPath && /\\node\.exe$/i.test(child.file)) {
    child.args = [child.args[0], ...commandLineFlags, ...child.args.slice(1)];
  }
}

// Returns the arguments for spawnSync and its like, which take their options after the command.
/** @param {any[]} values */
function prepareSyncChild(values) {
  const command = values.slice(0, Array.isArray(values[1]) ? 2 : 1);
  const options = values.slice(command.length).find((value) => value) ?? {};
  const env = options.env ?? process.env;
  if (!env.NODE_OPTIONS || !permissionFlag.test(`${command.join(' ')} ${env.NODE_OPTIONS}`)) {
    return values;
  }
  return [...command, { ...options, env: { ...env, NODE_OPTIONS: withoutPreloads(env.NODE_OPTIONS) } }];
}

try {
  completeFlags();
  const children = require('child_process');
  wrap(children.ChildProcess.prototype, 'spawn', (call, [child]) => {
    prepareChild(child);
    return call([child]);
  });
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    wrap(children, name, (call, values) => call(prepareSyncChild(values)));
  }
} catch (error) {
  // That is no reason to keep the program from running.
}
