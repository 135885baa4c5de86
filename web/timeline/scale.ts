import type { Span } from '../answers';
import { type Page, selectedTime, shownTime } from '../page';
import type { State } from '../state';

/** Between times and pixels. */
export class Scale {
  constructor(
    readonly shown: Span,
    readonly width: number,
  ) {}

  get perPixel(): number {
    return (this.shown.to - this.shown.from) / this.width;
  }

  xOf(time: number): number {
    return (time - this.shown.from) / this.perPixel;
  }

  timeAt(x: number): number {
    return Math.round(this.shown.from + Math.min(Math.max(x, 0), this.width) * this.perPixel);
  }

  /** Round times, at least `gap` pixels apart. */
  ticks(gap: number): { step: number; times: number[] } {
    const least = Math.max(gap * this.perPixel, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
    const first = Math.ceil(this.shown.from / step);
    const length = Math.max(Math.ceil(this.shown.to / step) - first, 0);
    return { step, times: Array.from({ length }, (_, index) => (first + index) * step) };
  }
}

/** Shows a stretch, moved and cut to lie inside the trace. */
export function viewOf({ overview }: Page, from: number, length: number): Partial<State> {
  const SHORTEST = 1000;
  const kept = Math.round(Math.max(length, SHORTEST));
  if (kept >= overview.to - overview.from) return { viewFrom: null, viewTo: null };
  const viewFrom = Math.min(Math.max(Math.round(from), overview.from), overview.to - kept);
  return { viewFrom, viewTo: viewFrom + kept };
}

/** The time `around` keeps its place. */
export function zoomed(page: Page, factor: number, around: number | null): Partial<State> {
  const { from, to } = shownTime(page);
  const fixed = around !== null && around >= from && around <= to ? around : (from + to) / 2;
  return viewOf(page, fixed - (fixed - from) * factor, (to - from) * factor);
}

export function panned(page: Page, share: number): Partial<State> {
  const { from, to } = shownTime(page);
  return viewOf(page, from + share * (to - from), to - from);
}

export function viewAround(page: Page, { from, to }: Span): Partial<State> {
  const MARGIN = 0.05;
  return viewOf(page, from - MARGIN * (to - from), (1 + 2 * MARGIN) * (to - from));
}

export function zoomedToSelection(page: Page): Partial<State> {
  const [first, last] = [page.windows[0], page.windows.at(-1)];
  if (first && last) return viewAround(page, { from: first.from, to: last.to });
  return viewAround(page, selectedTime(page) ?? page.overview);
}

/** Ctrl zooms around `x`, and Shift moves. Null leaves the wheel to scroll. */
export function wheeled(
  page: Page,
  scale: Scale,
  event: WheelEvent,
  x: number,
  alwaysZooms = false,
): Partial<State> | null {
  const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (!isSideways && !event.ctrlKey && !event.metaKey && !alwaysZooms) return null;
  event.preventDefault();
  if (isSideways) return panned(page, (event.deltaX || event.deltaY) / scale.width);
  return zoomed(page, Math.exp(event.deltaY / 300), scale.timeAt(x));
}
