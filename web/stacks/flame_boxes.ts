import type { Name, Overview, TreeAnswer } from '../answers';
import { formatCount, shortName } from '../format';
import { fitText, type Surface } from '../parts/canvas';
import { readTree, type TreeNode, walk } from './tree';

export const BOX_HEIGHT = 18;

export interface Flame {
  /** By depth, from left to right. */
  rows: TreeNode[][];
  whole: number;
  /** How many of the first rows are the way to the zoomed node. Only the last has its own weight. */
  zoomDepth: number;
}

export function layOutFlame(answer: TreeAnswer): Flame {
  const root = readTree(answer);
  let top = root;
  for (const index of [...answer.path].reverse()) {
    top.name = answer.names[index] ?? null;
    top = top.parent = { ...top, name: null, children: [top] };
  }
  root.self = answer.base[0] - root.children.reduce((sum, child) => sum + child.weight[0], 0);

  const rows: TreeNode[][] = [];
  top.depth = -1;
  for (const node of walk(top.children, (parent) => parent.children)) {
    node.depth = (node.parent?.depth ?? -1) + 1;
    (rows[node.depth] ??= []).push(node);
  }
  return { rows, whole: answer.base[0], zoomDepth: answer.path.length };
}

/** The rows worth showing first. A trunk that nearly all stacks share can be taller than the window. */
export function rowsOfInterest({ rows, whole }: Flame): { fork: number; deepest: number } {
  const lastWith = (share: number): number =>
    rows.findLastIndex((row) => row.some(({ name, weight }) => name && weight[0] >= share * whole));
  return { fork: lastWith(0.8), deepest: lastWith(0.1) };
}

export function boxAt({ rows, whole }: Flame, depth: number, share: number): TreeNode | undefined {
  return rows[depth]?.find(
    (node) => share * whole >= node.left && share * whole < node.left + node.weight[0],
  );
}

export interface FlameLook {
  overview: Overview;
  /** Of a row, on the canvas. */
  topOf: (depth: number) => number;
  current: TreeNode | null;
  isMarked: (name: Name) => boolean;
  isSearching: boolean;
}

export function drawFlame(
  { context, width, height, colour }: Surface,
  flame: Flame,
  look: FlameLook,
): void {
  const [lighter, mark] = [colour('line'), colour('text')];
  flame.rows.forEach((row, depth) => {
    const top = look.topOf(depth);
    if (top < -BOX_HEIGHT || top > height) return;
    for (const node of row) {
      const { name } = node;
      const left = (width * node.left) / flame.whole;
      const size = (width * node.weight[0]) / flame.whole;
      const isFaded = depth < flame.zoomDepth - 1 || (look.isSearching && !name?.matches);
      context.globalAlpha = isFaded ? 0.4 : 1;
      context.fillStyle = name
        ? (look.overview.activities[name.activity]?.colour ?? lighter)
        : lighter;
      context.fillRect(left, top, Math.max(size - 1, 0.5), BOX_HEIGHT - 1);
      context.globalAlpha = 1;
      context.fillStyle = name && !isFaded ? '#000' : mark;
      const text = name
        ? shortName(name) + (name.inlined === 'always' ? ' (inlined)' : '')
        : `${formatCount(node.lighter)} lighter`;
      if (size > BOX_HEIGHT)
        context.fillText(fitText(context, text, size - 8), left + 4, top + BOX_HEIGHT / 2);
      if (node !== look.current && !(name && look.isMarked(name))) continue;
      context.strokeStyle = mark;
      context.lineWidth = node === look.current ? 2 : 1;
      context.strokeRect(left + 0.5, top + 0.5, Math.max(size - 2, 0.5), BOX_HEIGHT - 2);
    }
  });
}
