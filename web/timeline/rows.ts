import type { Curve, Overview, Process, Thread } from '../answers';
import type { State } from '../state';

export const LANE_HEIGHT = 14;

const OPEN_PROCESSES = 2;
const LISTED_THREADS = 5;
// They repeat what another counter says, or tell little about a process's weight.
export const MINOR_CURVES = new Set(['anonymous', 'virtual', 'vm-reserved']);

type RowContent =
  | { kind: 'process'; process: Process; isOpen: boolean }
  | { kind: 'curve'; process: Process; curve: Curve }
  | { kind: 'thread' | 'markers'; process: Process; thread: Thread }
  | { kind: 'more'; process: Process; hiddenThreads: number; hiddenCurves: number }
  | { kind: 'quiet'; count: number };

export type Row = RowContent & { key: string; top: number; height: number };

function hasEvents(thread: Thread): boolean {
  return thread.samples + thread.waits + thread.memoryEvents + thread.markerLanes > 0;
}

function heightOf(row: RowContent): number {
  if (row.kind === 'markers') return row.thread.markerLanes * LANE_HEIGHT + 3;
  return { process: 24, curve: 38, thread: 26, more: 22, quiet: 26 }[row.kind];
}

function rowsUnder(process: Process, curves: Curve[], state: State): RowContent[] {
  const isUnabridged = state.unabridged.includes(process.id);
  const isPicked = (thread: Thread): boolean => state.threads.includes(thread.id);
  const threads = process.threads.filter((thread) => hasEvents(thread) || isPicked(thread));
  const isMajor = (thread: Thread, rank: number): boolean =>
    isPicked(thread) ||
    (rank < LISTED_THREADS && (thread.samples * 100 >= process.samples || thread.markerLanes > 0));
  const majorThreads = threads.filter(isMajor);
  const majorCurves = curves.filter((curve) => !MINOR_CURVES.has(curve.name));

  const rows: RowContent[] = (isUnabridged ? curves : majorCurves).map((curve) => ({
    kind: 'curve',
    process,
    curve,
  }));
  for (const thread of isUnabridged ? threads : majorThreads) {
    rows.push({ kind: 'thread', process, thread });
    if (thread.markerLanes > 0) rows.push({ kind: 'markers', process, thread });
  }
  const hiddenThreads = threads.length - majorThreads.length;
  const hiddenCurves = curves.length - majorCurves.length;
  if (hiddenThreads + hiddenCurves > 0)
    rows.push({ kind: 'more', process, hiddenThreads, hiddenCurves });
  return rows;
}

function keyOf(row: RowContent): string {
  if (row.kind === 'quiet') return row.kind;
  return `${row.kind}${('thread' in row ? row.thread : 'curve' in row ? row.curve : row.process).id}`;
}

/** The busiest processes are open, and those that did nothing are behind one row. */
export function layOutRows(overview: Overview, state: State): Row[] {
  const hasAnyEvents = overview.processes.some((process) => process.threads.some(hasEvents));
  const contents: RowContent[] = [];
  let quiet = 0;
  let rank = 0;
  for (const process of overview.processes) {
    const curves = overview.curves.filter((curve) => curve.process === process.id);
    const hasPickedThread = process.threads.some((thread) => state.threads.includes(thread.id));
    const isPicked = hasPickedThread || state.processes.includes(process.id);
    const isQuiet =
      !isPicked && !process.threads.some(hasEvents) && (hasAnyEvents || curves.length === 0);
    quiet += isQuiet ? 1 : 0;
    if (isQuiet && !state.allProcesses) continue;
    const isOpen = (!isQuiet && rank++ < OPEN_PROCESSES) !== state.flipped.includes(process.id);
    contents.push({ kind: 'process', process, isOpen });
    if (isOpen) contents.push(...rowsUnder(process, curves, state));
  }
  if (quiet > 0) contents.push({ kind: 'quiet', count: quiet });

  let bottom = 0;
  return contents.map((content) => {
    const row = { ...content, key: keyOf(content), top: bottom, height: heightOf(content) };
    bottom += row.height;
    return row;
  });
}
