import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

import type { Metric, Overview, Span } from './answers';
import type { Parameters, State, Update } from './state';

export interface Page {
  overview: Overview;
  state: State;
  update: Update;
  isDark: boolean;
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
