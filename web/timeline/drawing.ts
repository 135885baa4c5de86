import type { ActivityTrack, CurveTrack, MarkerBar, Overview, Span } from '../answers';
import { fitText, type Surface } from '../parts/canvas';
import { LANE_HEIGHT } from './rows';
import type { Scale } from './scale';

/** Where an answer's buckets lie. While a zoom awaits its answer, the last one is stretched. */
export interface Placement {
  scale: Scale;
  answered: Span;
}

function edgesOf({ scale, answered }: Placement, count: number): (bucket: number) => number {
  const left = scale.xOf(answered.from);
  const width = (scale.xOf(answered.to) - left) / count;
  return (bucket) => Math.round((left + bucket * width) * devicePixelRatio) / devicePixelRatio;
}

export function bucketAt({ answered }: Placement, count: number, time: number): number {
  return Math.floor((count * (time - answered.from)) / (answered.to - answered.from));
}

function fillBars(
  surface: Surface,
  placement: Placement,
  colour: string,
  bottoms: number[],
  heights: number[],
): void {
  const edge = edgesOf(placement, heights.length);
  surface.context.fillStyle = colour;
  heights.forEach((height, bucket) => {
    const top = (bottoms[bucket] ?? surface.height) - height;
    if (height > 0)
      surface.context.fillRect(edge(bucket), top, edge(bucket + 1) - edge(bucket), height);
    bottoms[bucket] = top;
  });
}

export function busyPercents(track: ActivityTrack): number[] {
  const sums: number[] = [];
  for (const percents of track.running) {
    percents.forEach((percent, bucket) => (sums[bucket] = (sums[bucket] ?? 0) + percent));
  }
  return sums;
}

/** Running is stacked from the floor. Below the floor, a strip shows the waiting. */
export function drawActivity(
  surface: Surface,
  placement: Placement,
  track: ActivityTrack,
  overview: Overview,
  isThread: boolean,
): void {
  const STRIP = 4;
  const floor = surface.height - (isThread ? STRIP : 0);
  const busy = busyPercents(track);
  // A thread has one CPU at most, but its samples do not come exactly a period apart.
  const ceiling = isThread ? 100 : Math.max(100, ...busy);
  const bottoms = busy.map(() => floor);
  track.running.forEach((percents, activity) => {
    const heights = percents.map((percent, bucket) => {
      const sum = busy[bucket] ?? 0;
      return sum === 0
        ? 0
        : (percent / sum) * Math.max((floor - 2) * Math.min(sum / ceiling, 1), 1);
    });
    fillBars(surface, placement, overview.activities[activity]?.colour ?? '', bottoms, heights);
  });
  for (const part of ['blocked', 'runnable'] as const) {
    const heights = track[part].map((percent) => (STRIP * Math.min(percent, 100)) / 100);
    fillBars(surface, placement, surface.colour(part), [], heights);
  }
}

export function rangeOf(
  track: Pick<CurveTrack, 'low' | 'high'>,
): [low: number, high: number] | null {
  const lows = track.low.filter((value) => value !== null);
  return lows.length === 0
    ? null
    : [Math.min(...lows), Math.max(...track.high.filter((value) => value !== null))];
}

/** From its lowest visible value to its highest, so that a small rise on a large level shows. */
export function drawCurve(
  surface: Surface,
  placement: Placement,
  track: Omit<CurveTrack, 'id'>,
  tone: string,
): void {
  const MARGIN = 4;
  const range = rangeOf(track);
  if (range === null) return;
  const { context, height } = surface;
  const edge = edgesOf(placement, track.high.length);
  const yOf = (value: number): number =>
    height -
    MARGIN -
    ((height - 2 * MARGIN) * (value - range[0])) / Math.max(range[1] - range[0], 1);
  const [fill, line] = [surface.colour(`${tone}-fill`), surface.colour(tone)];
  track.high.forEach((high, bucket) => {
    if (high === null) return;
    const [x, width, top] = [edge(bucket), edge(bucket + 1) - edge(bucket), yOf(high)];
    context.fillStyle = fill;
    context.fillRect(x, top, width, height - top);
    context.fillStyle = line;
    context.fillRect(x, top - 0.75, width, yOf(track.low[bucket] ?? high) - top + 1.5);
  });
  context.fillStyle = line;
  for (const bucket of track.snapshots) {
    context.beginPath();
    context.arc(edge(bucket), yOf(track.high[bucket] ?? 0), 2.5, 0, 2 * Math.PI);
    context.fill();
  }
}

function extentOf(scale: Scale, bar: MarkerBar): [left: number, right: number] {
  const THINNEST = 2;
  const left = Math.max(scale.xOf(bar.from), 0);
  return [left, Math.max(Math.min(scale.xOf(bar.to), scale.width), left + THINNEST)];
}

export function drawMarkers({ context, colour }: Surface, scale: Scale, bars: MarkerBar[]): void {
  const [fill, line, text] = [colour('marker-fill'), colour('marker'), colour('text')];
  context.font = context.font.replace('12px', '11px');
  for (const bar of bars) {
    const [left, right] = extentOf(scale, bar);
    const top = bar.lane * LANE_HEIGHT + 2;
    context.fillStyle = fill;
    context.fillRect(left, top, right - left, LANE_HEIGHT - 1);
    context.fillStyle = line;
    context.fillRect(left, top, 1.5, LANE_HEIGHT - 1);
    context.fillStyle = text;
    context.fillText(fitText(context, bar.name, right - left - 6), left + 4, top + LANE_HEIGHT / 2);
  }
}

export function markerAt(
  scale: Scale,
  bars: MarkerBar[],
  x: number,
  y: number,
): MarkerBar | undefined {
  const lane = Math.floor((y - 1) / LANE_HEIGHT);
  const isUnder = (bar: MarkerBar): boolean => {
    const [left, right] = extentOf(scale, bar);
    return bar.lane === lane && x >= left - 1 && x <= right + 1;
  };
  return bars.filter(isUnder).at(-1);
}
