// A small benchmark with Speedometer's interface, whose Spin steps take a known time.
const parameters = new URLSearchParams(location.search);

function spinFor(milliseconds) {
  const end = performance.now() + milliseconds;
  let sum = 0;
  while (performance.now() < end) for (let i = 0; i < 2000; i++) sum += Math.sqrt(i);
  return sum;
}

function shortStep() {
  spinFor(40);
}

function longStep() {
  spinFor(120);
}

function betweenSteps() {
  spinFor(20);
}

function layOutRows() {
  const list = document.getElementById('list');
  for (let i = 0; i < 40; i++) {
    list.innerHTML = `<p>row <b>${i}</b> of some text</p>`.repeat(300);
    list.getBoundingClientRect();
  }
}

const SUITES = {
  Spin: { Short: shortStep, Long: longStep },
  Dom: { Rows: layOutRows },
  Throw: { Once: () => JSON.parse('') },
};

async function measure(name, work) {
  const start = performance.mark(`${name}-start`).startTime;
  await work();
  const end = performance.mark(`${name}-end`).startTime;
  performance.measure(name, `${name}-start`, `${name}-end`);
  return end - start;
}

async function runIteration(suites, add) {
  const tests = {};
  for (const suite of suites) {
    tests[suite] = 0;
    for (const [step, work] of Object.entries(SUITES[suite])) {
      betweenSteps();
      const sync = await measure(`${suite}.${step}-sync`, work);
      const async = await measure(
        `${suite}.${step}-async`,
        () => new Promise(requestAnimationFrame),
      );
      add(`${suite}/${step}`, sync + async);
      add(`${suite}/${step}/Sync`, sync);
      add(`${suite}/${step}/Async`, async);
      tests[suite] += sync + async;
    }
    add(suite, tests[suite]);
  }
  const product = Object.values(tests).reduce((a, b) => a * b);
  add('Score', 1000 / product ** (1 / suites.length), 'score');
  return { tests };
}

globalThis.benchmarkClient = {
  async start() {
    const asked = (parameters.get('suites') ?? 'Spin,Dom').split(',');
    const suites = asked.filter((name) => name in SUITES);
    const metrics = {};
    const add = (name, value, unit = 'ms') =>
      (metrics[name] ??= { name, unit, values: [] }).values.push(value);
    try {
      for (let i = 0; i < Number(parameters.get('iterationCount')); i++) {
        await this.didRunSuites(await runIteration(suites, add));
      }
    } catch (error) {
      return this.handleError(error);
    }
    return this.didFinishLastIteration(metrics);
  },
  didRunSuites() {},
  handleError() {},
  didFinishLastIteration({ Score: { values } }) {
    const mean = values.reduce((a, b) => a + b) / values.length;
    document.getElementById('result-number').textContent = mean.toFixed(4);
  },
};
