import type { VNode } from 'preact';

import type { ActivityTrack, CurveTrack, MarkerBar, Tracks } from '../answers';
import { formatCount, formatDuration, formatOf, formatTime } from '../format';
import { usePage } from '../page';
import { useCanvas } from '../parts/canvas';
import { Swatch } from '../parts/controls';
import { bucketAt, drawActivity, drawCurve, drawMarkers, markerAt } from './drawing';
import type { Row } from './rows';
import type { Scale } from './scale';

export interface RowData {
  activity?: ActivityTrack;
  curve?: CurveTrack;
  bars?: MarkerBar[];
}

export function dataOf(row: Row, tracks: Tracks | undefined): RowData {
  switch (row.kind) {
    case 'process':
      return { activity: tracks?.processes.find(({ id }) => id === row.process.id) };
    case 'thread':
      return { activity: tracks?.threads.find(({ id }) => id === row.thread.id) };
    case 'curve':
      return { curve: tracks?.curves.find(({ id }) => id === row.curve.id) };
    case 'markers':
      return { bars: tracks?.markers.find(({ id }) => id === row.thread.id)?.bars };
    default:
      return {};
  }
}

interface TrackProps {
  row: Row;
  tracks: Tracks | undefined;
  scale: Scale;
}

export function Track({ row, tracks, scale }: TrackProps): VNode {
  const { overview } = usePage();
  const ref = useCanvas(
    scale.width,
    row.height - 1,
    (surface) => {
      if (tracks === undefined) return;
      const { activity, curve, bars } = dataOf(row, tracks);
      const placement = { scale, answered: tracks };
      if (activity) drawActivity(surface, placement, activity, overview, row.kind === 'thread');
      if (curve) drawCurve(surface, placement, curve, 'memory');
      if (bars) drawMarkers(surface, scale, bars);
    },
    [tracks, scale],
  );
  return <canvas ref={ref} />;
}

function MarkerFacts({ bar }: { bar: MarkerBar }): VNode {
  return (
    <>
      <b>{bar.name}</b>
      <div>
        {bar.to > bar.from
          ? `${formatDuration(bar.to - bar.from)} from ${formatTime(bar.from)}`
          : `at ${formatTime(bar.from)}`}
      </div>
      {bar.count > 1 && (
        <div class="faint">and {formatCount(bar.count - 1)} more here; zoom in for those</div>
      )}
    </>
  );
}

/** What a track has under the pointer. */
export function TrackFacts({
  row,
  tracks,
  scale,
  x,
  y,
}: TrackProps & { tracks: Tracks; x: number; y: number }): VNode {
  const { overview } = usePage();
  const { activity, curve, bars } = dataOf(row, tracks);
  const bar = bars && markerAt(scale, bars, x, y);
  if (bar) return <MarkerFacts bar={bar} />;

  const time = scale.timeAt(x);
  const at = <Value,>(values: Value[] = []): Value | undefined =>
    values[bucketAt({ scale, answered: tracks }, values.length, time)];
  const bytes = at(curve?.high);
  const shares = [
    ...overview.activities.map((kind, index) => ({
      ...kind,
      percent: at(activity?.running[index]),
    })),
    { name: 'Blocked', colour: 'var(--blocked)', percent: at(activity?.blocked) },
    { name: 'Runnable', colour: 'var(--runnable)', percent: at(activity?.runnable) },
  ];
  return (
    <>
      <div class="faint">{formatTime(time, scale.perPixel)}</div>
      {row.kind === 'curve' && typeof bytes === 'number' && (
        <div>
          {row.curve.name}: <b>{formatOf(row.curve)(bytes)}</b>
          {row.curve.isRelative && ', from an unknown level'}
          {row.curve.isOfSnapshots && ', at the last snapshot'}
        </div>
      )}
      {shares
        .filter(({ percent }) => percent)
        .map(({ name, colour, percent }) => (
          <div key={name}>
            <Swatch colour={colour} />
            {name} {percent}%
          </div>
        ))}
    </>
  );
}
