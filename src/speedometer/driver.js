// Added to Speedometer's page as it is served. It starts the benchmark and sends back its results,
// and does nothing inside a scored interval.

/**
 * @typedef {{name: string, unit: string, values: number[]}} Metric
 * @typedef {object} Client
 * @property {() => void} start
 * @property {(measured: {tests: object}) => unknown} didRunSuites
 * @property {(metrics: Record<string, Metric>) => unknown} didFinishLastIteration
 * @property {(error: Error) => unknown} handleError
 * @typedef {object} BrandSource
 * @property {(hints: string[]) => Promise<{fullVersionList?: {brand: string, version: string}[]}>}
 *   getHighEntropyValues
 */

const setup = /** @type {HTMLElement} */ (document.querySelector('meta[name=tracelode]')).dataset;
const benchmark = document.title; // It changes as the benchmark goes on.

/**
 * @param {string} kind
 * @param {object} facts
 */
async function send(kind, facts = {}) {
  const body = JSON.stringify({ kind, ...facts });
  await fetch(`/tracelode/${setup.cycle}`, { method: 'POST', body });
}

async function browserVersion() {
  // Chromium's user agent has only the major version.
  const { userAgent, userAgentData } = /** @type {Navigator & {userAgentData?: BrandSource}} */ (
    navigator
  );
  const hints = await userAgentData?.getHighEntropyValues(['fullVersionList']);
  const brand = hints?.fullVersionList?.find((entry) => entry.brand === 'Chromium');
  return brand?.version ?? /(?:Firefox|Chrome)\/(\S+)/.exec(userAgent)?.[1] ?? '';
}

/**
 * Speedometer passes over a suite that it lacks, as long as it has another.
 * @param {object} tests
 */
function suiteMissingFrom(tests) {
  const ran = Object.keys(tests).map((name) => name.toLowerCase());
  const asked = new URLSearchParams(location.search).get('suites')?.split(',') ?? [];
  return asked.find((name) => !ran.includes(name.toLowerCase()));
}

/** @param {Record<string, Metric>} metrics */
async function sendResults(metrics) {
  await send('results', {
    benchmark,
    version: await browserVersion(),
    user_agent: navigator.userAgent,
    window: `${innerWidth}x${innerHeight}`,
    shown_score: document.getElementById('result-number')?.textContent,
    metrics: Object.values(metrics).map(({ name, unit, values }) => ({ name, unit, values })),
    measures: performance
      .getEntriesByType('measure')
      .map(({ name, startTime, duration }) => [name, startTime, startTime + duration]),
  });
}

/** @param {Client} client */
function follow(client) {
  const { didRunSuites, didFinishLastIteration } = client;
  client.didRunSuites = async (measured) => {
    await didRunSuites.call(client, measured);
    const missing = suiteMissingFrom(measured.tests);
    if (missing === undefined) await send('iteration');
    else await send('refusal', { reason: `the benchmark has no suite '${missing}'` });
  };
  client.didFinishLastIteration = async (metrics) => {
    await didFinishLastIteration.call(client, metrics);
    await sendResults(metrics);
  };
  client.handleError = (error) => send('error', { reason: String(error) });
}

// Speedometer reports a wrong parameter in this way, which would wait for a click.
window.alert = (reason) => void send('refusal', { reason: `the benchmark says: ${reason}` });

addEventListener('load', async () => {
  const client = /** @type {{benchmarkClient?: Client}} */ (globalThis).benchmarkClient;
  if (client === undefined) {
    await send('refusal', { reason: 'its index.html is not that of Speedometer 3' });
    return;
  }
  follow(client);
  await send('loaded');
  setTimeout(() => client.start(), Number(setup.settling));
});
