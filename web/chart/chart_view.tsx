import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

import type { Chart, Span, Thread } from '../answers';
import { formatCount, formatCountOf, formatDuration, formatTime } from '../format';
import { type Page, selectedTime, shownTime, usePage } from '../page';
import { pointIn, useCanvas, useViewport } from '../parts/canvas';
import { Choice, Empty, Failure } from '../parts/controls';
import { FullName } from '../parts/names';
import { type Pointer, Tooltip } from '../parts/tooltip';
import { ask, useAnswer } from '../server';
import { LABEL_WIDTH } from '../timeline/gestures';
import { panned, Scale, viewAround, wheeled } from '../timeline/scale';
import {
  type Box,
  boxAt,
  type ChartRow,
  drawChart,
  isLongTask,
  layOutChart,
  ROW_HEIGHT,
  rowOfOwnScript,
  spanOf,
} from './chart_layout';

const DRAG_PIXELS = 4;

/** The busiest of the selected threads. */
function chartedThread({ overview, state }: Page): Thread | undefined {
  const isWhole = state.threads.length + state.processes.length === 0;
  const selected = overview.processes.flatMap(({ id, threads }) =>
    threads.filter(
      (one) => isWhole || state.processes.includes(id) || state.threads.includes(one.id),
    ),
  );
  return selected.sort((a, b) => b.samples - a.samples || b.markerLanes - a.markerLanes)[0];
}

function BoxFacts({ box }: { box: Box }): VNode {
  const { from, to } = spanOf(box);
  const time =
    to > from ? `${formatDuration(to - from)} from ${formatTime(from)}` : formatTime(from);
  if (box.call) {
    return (
      <>
        <FullName name={box.call.name} />
        <div>About {time}, as far as it is drawn</div>
      </>
    );
  }
  const { name, category, fields, count } = box.bar;
  const kind = isLongTask(box.bar) ? 'Long task' : category;
  return (
    <div class="full-name">
      <b>{kind === '' || kind === name ? name : `${kind}: ${name}`}</b>
      <div>{time}</div>
      {fields.map((field, index) => (
        <div key={index} class="faint">
          {field}
        </div>
      ))}
      {count > 1 && <div class="faint">and {formatCount(count - 1)} more here</div>}
    </div>
  );
}

function TrackTitles({ rows }: { rows: ChartRow[] }): VNode {
  return (
    <div class="chart-titles" style={{ width: `${LABEL_WIDTH}px` }}>
      {rows.map(
        ({ title }, index) =>
          title !== undefined && (
            <div key={title} style={{ top: `${index * ROW_HEIGHT}px` }}>
              {title}
            </div>
          ),
      )}
    </div>
  );
}

function ChartSummary({ thread, answer }: { thread: Thread; answer?: Chart }): VNode {
  const { overview, update } = usePage();
  const options = overview.processes.flatMap(({ label, threads }) =>
    threads
      .filter((one) => one.samples > 0 || one.markerLanes > 0 || one === thread)
      .map((one): [string, string] => [String(one.id), `${one.label} in ${label}`]),
  );
  return (
    <div class="summary">
      <div>
        <Choice
          label="Thread"
          value={String(thread.id)}
          options={options}
          onChoose={(id) => update({ threads: [Number(id)], processes: [] })}
        />
        {answer && (
          <output aria-label="Total">
            <b>{formatCountOf(answer.sampleCount, 'sample')}</b> in view
            {answer.drawnCount < answer.sampleCount &&
              `; ${formatCount(answer.drawnCount)} are drawn, so zoom in for short calls`}
            {answer.isCut && ', and for the rest of the time'}
          </output>
        )}
        <span class="faint hint">Drag to move, double-click or Ctrl and the wheel to zoom.</span>
      </div>
    </div>
  );
}

function ThreadChart({ thread }: { thread: Thread }): VNode {
  const page = usePage();
  const { overview, state, update } = page;
  const [ref, viewport] = useViewport();
  const { from, to } = shownTime(page);
  const width = Math.max(viewport.width - LABEL_WIDTH, 1);
  const scale = useMemo(() => new Scale({ from, to }, width), [from, to, width]);
  const look = { thread: thread.id, frames: state.frames, lines: state.lines };
  const { answer, error } = useAnswer(
    'chart',
    viewport.width === 0 ? null : { ...look, search: state.search, from, to, buckets: width },
  );
  const rows = useMemo(
    () => (answer?.thread === thread.id ? layOutChart(answer) : []),
    [answer, thread],
  );
  // Only as a thread first appears, so that nothing moves later.
  useLayoutEffect(() => {
    const top = rowOfOwnScript(rows) * ROW_HEIGHT;
    if (top > viewport.height - 3 * ROW_HEIGHT) ref.current?.scrollTo(0, top - 2 * ROW_HEIGHT);
  }, [rows.length > 0 && thread.id]);
  const [hover, setHover] = useState<{ box: Box; at: Pointer } | null>(null);
  const drag = useRef<{ x: number; page: Page; hasMoved: boolean }>(null);

  const selected = selectedTime(page);
  const canvas = useCanvas(
    width,
    viewport.height,
    (surface) =>
      drawChart(surface, rows, {
        overview,
        scale,
        scrollTop: viewport.top,
        isSearching: state.search !== '',
        isMarked: ({ call, bar }) =>
          call
            ? call.name.key === state.picked &&
              call.at >= (selected?.from ?? from) &&
              call.at < (selected?.to ?? to)
            : bar.from === selected?.from && bar.to === selected.to,
      }),
    [rows, scale, viewport.top, state.picked, state.from, state.to],
  );

  const boxUnder = (event: MouseEvent): Box | undefined => {
    const { x, y } = pointIn(event.currentTarget as Element, event);
    return boxAt(scale, rows[Math.floor((y + viewport.top) / ROW_HEIGHT)], x);
  };
  const wholeSpanOf = async ({ call, bar }: Box): Promise<Span> =>
    call ? ask('call', { ...look, at: call.at, depth: call.depth }) : bar;
  const select = async (box: Box): Promise<void> => {
    const span = await wholeSpanOf(box);
    const picked = box.call?.name.key ?? '';
    const time = span.to > span.from ? { from: span.from, to: span.to } : { cursor: span.from };
    update({ ...time, threads: [thread.id], processes: [], during: [], picked }, true);
  };

  if (error !== undefined) return <Failure error={error} />;
  return (
    <div class="view">
      <ChartSummary thread={thread} answer={answer} />
      <div class="flame chart" role="application" aria-label="Flame chart" tabIndex={0} ref={ref}>
        <div style={{ height: `${Math.max(rows.length * ROW_HEIGHT, viewport.height)}px` }}>
          <TrackTitles rows={rows} />
          <canvas
            ref={canvas}
            style={{ marginLeft: `${LABEL_WIDTH}px` }}
            onPointerDown={(event) => {
              event.currentTarget.setPointerCapture(event.pointerId);
              if (event.button === 0) drag.current = { x: event.clientX, page, hasMoved: false };
            }}
            onPointerMove={(event) => {
              const box = drag.current ? undefined : boxUnder(event);
              setHover(box ? { box, at: event } : null);
              if (!drag.current) return;
              const moved = drag.current.x - event.clientX;
              drag.current.hasMoved ||= Math.abs(moved) >= DRAG_PIXELS;
              if (drag.current.hasMoved) update(panned(drag.current.page, moved / width), true);
            }}
            onPointerUp={(event) => {
              const box = drag.current?.hasMoved === false ? boxUnder(event) : undefined;
              drag.current = null;
              if (box) void select(box);
            }}
            onPointerLeave={() => setHover(null)}
            onDblClick={async (event) => {
              const box = boxUnder(event);
              if (box) update(viewAround(page, await wholeSpanOf(box)));
            }}
            onWheel={(event) => {
              const change = wheeled(page, scale, event, pointIn(event.currentTarget, event).x);
              if (change) update(change, true);
            }}
          />
        </div>
        {hover && (
          <Tooltip at={hover.at}>
            <BoxFacts box={hover.box} />
          </Tooltip>
        )}
      </div>
    </div>
  );
}

/** One thread over the time that the timeline shows. */
export function ChartView(): VNode {
  const thread = chartedThread(usePage());
  if (!thread) return <Empty title="No thread is selected" />;
  return <ThreadChart thread={thread} />;
}
