import type { Chart, ChartBar, Name, Overview, Span } from '../answers';
import { fileName, shortName } from '../format';
import { fitText, type Surface } from '../parts/canvas';
import type { Scale } from '../timeline/scale';

export const ROW_HEIGHT = 17;

/** The browsers' own threshold. */
export const LONG_TASK_NS = 50e6;

const TRACK_TITLES: Record<string, string> = {
  Frame: 'Frames',
  Request: 'Network',
  Network: 'TCP and UDP',
  Disk: 'Disk',
  File: 'Files',
  'Hard fault': 'Hard faults',
  Interrupt: 'Interrupts',
  Focus: 'Focus',
  Navigation: 'Navigation',
  Input: 'Input',
  Markers: 'Markers',
  Engine: 'Engine',
};

// From Paul Tol's light scheme, in the hues that DevTools has for them.
const SLICE_COLOURS: Record<string, string> = {
  'Scripts and events': '#eedd88',
  'JS parsing': '#bbcc33',
  'JIT compiling': '#bbcc33',
  Deoptimisation: '#aaaa00',
  GC: '#ee8866',
  'HTML parsing': '#99ddff',
  'CSS parsing': '#99ddff',
  Request: '#77aadd',
  Style: '#ffaabb',
  Layout: '#ccaaee',
  Paint: '#44bb99',
  Frame: '#44bb99',
  Network: '#77aadd',
  Disk: '#99ddff',
  File: '#99ddff',
  'Hard fault': '#ee8866',
  Interrupt: '#ee8866',
};
const PLAIN_COLOUR = '#dddddd';

export interface Call extends Span {
  name: Name;
  depth: number;
  /** The time of a sample in it. */
  at: number;
}

export type Box = { call: Call; bar?: undefined } | { bar: ChartBar; call?: undefined };

export interface ChartRow {
  /** On a track's first row. */
  title?: string;
  boxes: Box[];
}

export function spanOf(box: Box): Span {
  return box.call ?? box.bar;
}

export function isLongTask({ category, from, to }: ChartBar): boolean {
  return category === 'Task' && to - from >= LONG_TASK_NS;
}

export function layOutChart({ lanes, calls, names }: Chart): ChartRow[] {
  const rows: ChartRow[] = Object.entries(TRACK_TITLES).flatMap(([track, title]) =>
    lanes
      .filter((lane) => lane.track === track)
      .map(({ bars }, index) => ({
        title: index === 0 ? title : undefined,
        boxes: bars.map((bar) => ({ bar })),
      })),
  );
  const stacks: ChartRow[] = [{ title: 'Stacks', boxes: [] }];
  calls.depth.forEach((depth, row) => {
    const name = names[calls.name[row] ?? -1];
    const [from = 0, to = 0, at = 0] = [calls.from[row], calls.to[row], calls.at[row]];
    if (name) (stacks[depth] ??= { boxes: [] }).boxes.push({ call: { name, depth, from, to, at } });
  });
  return [...rows, ...stacks];
}

/** The first row with the user's own script, where a runtime's loader fills those above it. */
export function rowOfOwnScript(rows: ChartRow[]): number {
  if (rows.some(({ boxes }) => boxes.some(({ bar }) => bar?.category === 'Task'))) return 0;
  const isOwn = ({ call }: Box): boolean =>
    call?.name.place !== undefined &&
    call.name.module === undefined &&
    !call.name.place.startsWith('node:');
  return Math.max(
    rows.findIndex(({ boxes }) => boxes.some(isOwn)),
    0,
  );
}

function extentOf(scale: Scale, box: Box): [left: number, width: number] {
  const { from, to } = spanOf(box);
  const left = Math.max(scale.xOf(from), 0);
  return [left, Math.max(Math.min(scale.xOf(to), scale.width) - left, 1)];
}

export function boxAt(scale: Scale, row: ChartRow | undefined, x: number): Box | undefined {
  const isWithin = (box: Box, margin: number): boolean => {
    const [left, width] = extentOf(scale, box);
    return x >= left - margin && x < left + width + margin;
  };
  return (
    row?.boxes.findLast((box) => isWithin(box, 0)) ?? row?.boxes.find((box) => isWithin(box, 2))
  );
}

export interface ChartLook {
  overview: Overview;
  scale: Scale;
  scrollTop: number;
  isMarked: (box: Box) => boolean;
  isSearching: boolean;
}

function textOf({ call, bar }: Box): string {
  if (call) return shortName(call.name);
  if (isLongTask(bar)) return 'Long task';
  const url = bar.fields.find((field) => field.startsWith('url='))?.slice('url='.length);
  const file = bar.fields.find((field) => field.startsWith('file='));
  if (file !== undefined) return `${bar.name} ${fileName(file.slice('file='.length))}`;
  return url ?? (bar.category || bar.name);
}

function colourOf({ call, bar }: Box, { activities }: Overview): string {
  if (bar) return SLICE_COLOURS[bar.category] ?? PLAIN_COLOUR;
  const isLabel = call.name.activity === 0;
  const colour = isLabel ? SLICE_COLOURS[call.name.name] : activities[call.name.activity]?.colour;
  return colour ?? PLAIN_COLOUR;
}

export function drawChart(surface: Surface, rows: ChartRow[], look: ChartLook): void {
  const { context, height } = surface;
  const { scale } = look;
  const [outline, line] = [surface.colour('text'), surface.colour('line')];
  rows.forEach((row, index) => {
    const top = index * ROW_HEIGHT - look.scrollTop;
    if (top < -ROW_HEIGHT || top > height) return;
    context.fillStyle = line;
    if (row.title !== undefined && index > 0) context.fillRect(0, top - 1, scale.width, 1);
    for (const box of row.boxes) {
      if (spanOf(box).to < scale.shown.from) continue;
      const [left, width] = extentOf(scale, box);
      context.globalAlpha = look.isSearching && !box.call?.name.matches ? 0.35 : 1;
      context.fillStyle = colourOf(box, look.overview);
      context.fillRect(left, top, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
      if (box.bar && isLongTask(box.bar)) {
        const excess = Math.max(scale.xOf(box.bar.from + LONG_TASK_NS), left);
        context.fillStyle = '#d62f1f';
        context.fillRect(excess, top, Math.max(left + width - excess - 1, 2), 3);
      }
      context.fillStyle = '#000';
      if (width > ROW_HEIGHT)
        context.fillText(fitText(context, textOf(box), width - 6), left + 3, top + ROW_HEIGHT / 2);
      context.globalAlpha = 1;
      context.strokeStyle = outline;
      if (look.isMarked(box))
        context.strokeRect(left + 0.5, top + 0.5, Math.max(width - 2, 0.5), ROW_HEIGHT - 2);
    }
  });
}
