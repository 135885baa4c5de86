import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

import type { Digest, Metric, Overview, Span } from './answers';
import type { Parameters, State, Update } from './state';

export interface Page {
  overview: Overview;
  state: State;
  update: Update;
  isDark: boolean;
  /** The selected times, if markers select them. */
  windows: Span[];
  digest?: Digest;
}

export const PageContext = createContext<Page | null>(null);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (page === null) throw new Error('a part of the page was drawn outside it');
  return page;
}

export function metricNamed(overview: Overview, name: string): Metric | undefined {
  return overview.metrics.find((metric) => metric.name === name);
}

export function selectedTime({ state, overview }: Page): Span | null {
  if (state.from === null && state.to === null) return null;
  return { from: state.from ?? overview.from, to: state.to ?? overview.to };
}

export function shownTime({ state, overview }: Page): Span {
  const { viewFrom: from, viewTo: to } = state;
  return from !== null && to !== null && from < to
    ? { from, to }
    : { from: overview.from, to: overview.to };
}

/** What --during would select if this were the only marker of its name. */
export function timeOfMarker(
  { overview, state }: Page,
  { from, to }: Span,
  process: number,
): Partial<State> {
  const own = overview.processes.find(({ id }) => id === process)?.threads ?? [];
  const threads = state.threads.filter((id) => own.some((thread) => thread.id === id));
  const isNarrower = threads.length > 0 && !state.processes.includes(process);
  if (isNarrower) return { from, to, during: [], threads, processes: [] };
  return {
    from,
    to,
    during: [],
    threads: [],
    processes: overview.processes.length > 1 ? [process] : [],
  };
}

export function selectionParameters({ state }: Page): Parameters {
  const { from, to, threads, processes, during } = state;
  return { from, to, threads, processes, during };
}

/** What every question about stacks begins with. */
export function stackParameters(page: Page): Parameters {
  const { metric, idle, openWaits, state, frames, lines, search, focus } = page.state;
  // An allocator that is chosen but not shown must not narrow anything.
  const allocator = metricNamed(page.overview, metric)?.isOfHeap ? page.state.allocator : [];
  return {
    ...selectionParameters(page),
    metric,
    allocator,
    idle,
    openWaits,
    state,
    frames,
    lines,
    search,
    focus,
  };
}
