import type { VNode } from 'preact';

import type { Change, Curve } from '../answers';
import { formatChange, formatTime } from '../format';
import { type Page, usePage } from '../page';
import type { State } from '../state';
import { MINOR_CURVES } from '../timeline/rows';

const NOTABLE_BYTES = 64 * 1024;
const MOST_SHOWN = 3;
/** Both a counter, and the metric that explains it. */
const COMMITTED = 'vm-committed';

/** The view that says who made memory grow, if the trace can tell. */
export function whoAllocated({ overview, state }: Page): Partial<State> | null {
  const metric = overview.metrics.find((one) => one.showsGrowth && one.isRecorded)?.name;
  const tab = ['tree', 'inverted', 'functions'].includes(state.tab) ? state.tab : 'flame';
  return metric === undefined ? null : { metric, tab, picked: '', path: '' };
}

/** Leads from a selected rise to its cause, and sets the answer beside the counters. */
export function Growth({ changes }: { changes: Change[] }): VNode | null {
  const page = usePage();
  const { overview, state, update } = page;
  const named = changes.flatMap((change) => {
    const curve = overview.curves[change.id];
    return curve && !curve.isCount && !MINOR_CURVES.has(curve.name) ? { ...change, curve } : [];
  });
  const rises = named
    .filter(({ bytes }) => bytes >= NOTABLE_BYTES)
    .sort((a, b) => b.bytes - a.bytes);
  if (rises.length === 0) return null;

  const isOfOneProcess = named.every(({ curve }) => curve.process === named[0]?.curve.process);
  const nameOf = ({ name, process }: Curve): string =>
    isOfOneProcess
      ? name
      : `${name} of ${overview.processes.find(({ id }) => id === process)?.label}`;
  const next = whoAllocated(page);
  const isAnswered = next?.metric === state.metric;
  const hasCommitted = rises.some(({ curve }) => curve.name === COMMITTED);
  // Growth is known only at the snapshot after it, which may lie beyond the selection.
  const largest = rises.find(({ curve }) => curve.name.includes('heap'))?.bytes ?? 0;
  const late = named
    .filter(({ nextBytes = 0 }) => nextBytes >= Math.max(largest / 10, NOTABLE_BYTES))
    .sort((a, b) => (b.nextBytes ?? 0) - (a.nextBytes ?? 0))[0];
  return (
    <div class="growth" role="group" aria-label="Growth">
      <span class="rises">
        In this time:{' '}
        {rises.slice(0, MOST_SHOWN).map(({ curve, bytes }, index) => (
          <span key={curve.id}>
            {index > 0 && ', '}
            {nameOf(curve)} <b>{formatChange(bytes)}</b>
          </span>
        ))}
        .
      </span>
      {next === null && !hasCommitted && (
        <span>The trace was recorded without --heap, so it shows only what ran meanwhile.</span>
      )}
      {next && !isAnswered && (
        <button type="button" class="primary" onClick={() => update(next)}>
          Who allocated it?
        </button>
      )}
      {hasCommitted && state.metric !== COMMITTED && (
        <button
          type="button"
          class={next ? '' : 'primary'}
          onClick={() => update({ metric: COMMITTED, picked: '', path: '' })}
        >
          Who committed it?
        </button>
      )}
      {isAnswered && late?.nextSnapshot !== undefined && (
        <span>
          The next snapshot of {nameOf(late.curve)}, at {formatTime(late.nextSnapshot, 1e6)}, adds{' '}
          <b>{formatChange(late.nextBytes ?? 0)}</b>.{' '}
          <button type="button" onClick={() => update({ to: (late.nextSnapshot ?? 0) + 1 })}>
            Include it
          </button>
        </span>
      )}
    </div>
  );
}
