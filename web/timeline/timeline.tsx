import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';

import type { Change } from '../answers';
import { formatTime } from '../format';
import { type Page, selectedTime, shownTime, usePage } from '../page';
import { useViewport } from '../parts/canvas';
import { Tooltip } from '../parts/tooltip';
import { useAnswer } from '../server';
import type { Parameters } from '../state';
import { LABEL_WIDTH, useGestures } from './gestures';
import { HISTORY_HEIGHT, HistoryTrack } from './history';
import { Label } from './label';
import { layOutRows, type Row } from './rows';
import { Scale } from './scale';
import { dataOf, Track, TrackFacts } from './track';

const PIXELS_A_BUCKET = 1.5;
const RULER_HEIGHT = 21;

function rowParameters(rows: Row[]): Parameters {
  return {
    processes: rows.flatMap((row) => (row.kind === 'process' ? row.process.id : [])),
    threads: rows.flatMap((row) => (row.kind === 'thread' ? row.thread.id : [])),
    markerThreads: rows.flatMap((row) => (row.kind === 'markers' ? row.thread.id : [])),
    curves: rows.flatMap((row) => (row.kind === 'curve' ? row.curve.id : [])),
  };
}

function isLeftOut({ state }: Page, row: Row): boolean {
  if (row.kind === 'quiet' || state.threads.length + state.processes.length === 0) return false;
  const threads = 'thread' in row ? [row.thread] : row.process.threads;
  return (
    !state.processes.includes(row.process.id) &&
    !threads.some(({ id }) => state.threads.includes(id))
  );
}

function Ruler({ scale }: { scale: Scale }): VNode {
  const { step, times } = scale.ticks(100);
  return (
    <div class="ruler" style={{ width: `${scale.width}px` }}>
      {times.map((time) => (
        <span key={time} style={{ left: `${scale.xOf(time)}px` }}>
          {formatTime(time, step)}
        </span>
      ))}
    </div>
  );
}

function Overlay({ scale }: { scale: Scale }): VNode {
  const page = usePage();
  const time = selectedTime(page);
  const pixel = (moment: number): number =>
    Math.min(Math.max(scale.xOf(moment), -9), scale.width + 9);
  return (
    <div class="overlay" style={{ width: `${scale.width}px` }}>
      {time && (
        <div
          class="selected-time"
          style={{ left: `${pixel(time.from)}px`, width: `${pixel(time.to) - pixel(time.from)}px` }}
        />
      )}
      {page.windows
        .filter(({ from, to }) => to > scale.shown.from && from < scale.shown.to)
        .map(({ from, to }) => (
          <div
            key={from}
            class="window"
            style={{ left: `${pixel(from)}px`, width: `${pixel(to) - pixel(from)}px` }}
          />
        ))}
      {page.state.cursor !== null && (
        <div class="cursor" style={{ left: `${pixel(page.state.cursor)}px` }} />
      )}
    </div>
  );
}

export function Timeline({ changes }: { changes: Change[] }): VNode {
  const page = usePage();
  const { overview, state } = page;
  const [list, viewport] = useViewport();
  const rows = useMemo(
    () => layOutRows(overview, state),
    [overview, state.flipped, state.unabridged, state.allProcesses, state.threads, state.processes],
  );
  const { from, to } = shownTime(page);
  const scale = useMemo(
    () => new Scale({ from, to }, Math.max(viewport.width - LABEL_WIDTH, 1)),
    [from, to, viewport.width],
  );
  const buckets = Math.ceil(scale.width / PIXELS_A_BUCKET);

  // A screenful on either side is ready for scrolling.
  const near = rows.filter(
    (row) => Math.abs(row.top - viewport.top - viewport.height / 2) < 1.5 * innerHeight,
  );
  const { answer: tracks } = useAnswer(
    'timeline',
    viewport.width === 0 ? null : { from, to, buckets, ...rowParameters(near) },
  );
  const { hover, isOnEdge, handlers } = useGestures(list, rows, scale, tracks);
  const last = rows.at(-1);
  const tracksHeight = last ? last.top + last.height : 0;

  return (
    <section
      class={`timeline ${isOnEdge ? 'on-edge' : ''}`}
      aria-label="Timeline"
      // It has room for the history from the start, so that to pick a function moves nothing.
      style={{
        '--label-width': `${LABEL_WIDTH}px`,
        height: `${RULER_HEIGHT + tracksHeight + HISTORY_HEIGHT}px`,
      }}
      {...handlers}
    >
      <Ruler scale={scale} />
      <div class="tracks" ref={list}>
        <div style={{ height: `${tracksHeight}px` }}>
          {near.map((row) => (
            <div
              key={row.key}
              class={`track ${row.kind} ${isLeftOut(page, row) ? 'left-out' : ''}`}
              style={{ top: `${row.top}px`, height: `${row.height}px` }}
            >
              <div class="label">
                <Label row={row} track={dataOf(row, tracks).curve} changes={changes} />
              </div>
              <Track row={row} tracks={tracks} scale={scale} />
            </div>
          ))}
        </div>
      </div>
      <HistoryTrack scale={scale} buckets={buckets} />
      <Overlay scale={scale} />
      {hover?.row && tracks && (
        <Tooltip at={hover}>
          <TrackFacts row={hover.row} tracks={tracks} scale={scale} x={hover.x} y={hover.y} />
        </Tooltip>
      )}
    </section>
  );
}
