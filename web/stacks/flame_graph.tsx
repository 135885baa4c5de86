import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';

import type { TreeAnswer } from '../answers';
import { formatAmount, formatCountOf, formatPercent, formatWeight } from '../format';
import { metricNamed, usePage } from '../page';
import { pointIn, reveal, useCanvas, useViewport } from '../parts/canvas';
import { FullName, isFunction } from '../parts/names';
import { type Pointer, Tooltip } from '../parts/tooltip';
import {
  BOX_HEIGHT,
  boxAt,
  drawFlame,
  type Flame,
  layOutFlame,
  rowsOfInterest,
} from './flame_boxes';
import { keysDownTo, type TreeNode } from './tree';

/** The thinnest box that is asked for is this many times narrower than the graph. */
export const FLAME_PARTS = 1500;

const CONTEXT_ROWS = 3;

function BoxFacts({
  node,
  flame,
  answer,
  hasSelf,
}: {
  node: TreeNode;
  flame: Flame;
  answer: TreeAnswer;
  hasSelf: boolean;
}): VNode {
  const metric = metricNamed(usePage().overview, answer.metric);
  const isOnTheWay = node.depth < flame.zoomDepth - 1;
  return (
    <>
      {node.name ? (
        <FullName name={node.name} />
      ) : (
        <b>{formatCountOf(node.lighter, 'lighter call')}</b>
      )}
      {metric && !isOnTheWay && (
        <div>
          {formatPercent(node.weight[0], answer.total[0])}, {formatWeight(node.weight, metric)}
          {hasSelf && node.self > 0 && `; ${formatAmount(node.self, metric.unit)} in itself`}
        </div>
      )}
      {isOnTheWay && <div class="faint">Double-click to zoom out to it</div>}
    </>
  );
}

function neighbour(
  flame: Flame,
  node: TreeNode,
  key: string,
  growsUp: boolean,
): TreeNode | null | undefined {
  const row = flame.rows[node.depth] ?? [];
  if (key === 'ArrowLeft' || key === 'ArrowRight')
    return row[row.indexOf(node) + (key === 'ArrowLeft' ? -1 : 1)];
  if ((key === 'ArrowDown') !== growsUp) return node.children[0];
  return node.depth > 0 ? node.parent : null;
}

interface FlameProps {
  label: string;
  answer: TreeAnswer;
  /** For callers, whose root is the innermost function. */
  growsUp?: boolean;
  skipsTrunk?: boolean;
  onPick?: (key: string) => void;
  /** A double click or Enter, with the keys down to the box. */
  onOpen: (keys: string[]) => void;
}

export function FlameGraph(props: FlameProps): VNode {
  const { label, answer, growsUp = false, skipsTrunk = false, onPick, onOpen } = props;
  const { overview, state } = usePage();
  const flame = useMemo(() => layOutFlame(answer), [answer]);
  const [ref, viewport] = useViewport();
  const [hover, setHover] = useState<{ node: TreeNode; at: Pointer } | null>(null);
  const [chosen, setChosen] = useState<TreeNode | null>(null);
  const isDrawn = (node: TreeNode | null | undefined): node is TreeNode =>
    Boolean(node && flame.rows[node.depth]?.includes(node));
  const current = isDrawn(chosen) ? chosen : null;

  const height = Math.max(flame.rows.length * BOX_HEIGHT, viewport.height);
  const topOf = (depth: number): number =>
    growsUp ? height - (depth + 1) * BOX_HEIGHT : depth * BOX_HEIGHT;
  const { fork, deepest } = rowsOfInterest(flame);
  const pastTrunk = Math.min(topOf(fork - CONTEXT_ROWS), topOf(deepest + 2) - viewport.height);
  const start = growsUp
    ? height
    : flame.zoomDepth > 0 || !skipsTrunk
      ? topOf(flame.zoomDepth - CONTEXT_ROWS)
      : pastTrunk;
  useLayoutEffect(() => {
    ref.current?.scrollTo(0, start);
  }, [start]);
  const canvas = useCanvas(
    viewport.width,
    viewport.height,
    (surface) =>
      drawFlame(surface, flame, {
        overview,
        topOf: (depth) => topOf(depth) - viewport.top,
        current,
        isMarked: (name) => name.key === state.picked,
        isSearching: answer.names.some((name) => name.matches),
      }),
    [flame, viewport.top, current, state.picked],
  );

  const nodeUnder = (event: MouseEvent): TreeNode | undefined => {
    const { x, y } = pointIn(event.currentTarget as Element, event);
    const fromRoot = growsUp ? height - y - viewport.top : y + viewport.top;
    return boxAt(flame, Math.floor(fromRoot / BOX_HEIGHT), x / viewport.width);
  };
  const choose = (node: TreeNode | null | undefined): void => {
    if (!node) return;
    setChosen(node);
    if (node.name && isFunction(node.name)) onPick?.(node.name.key);
  };
  const open = (node: TreeNode | null | undefined): void => {
    if (node) onOpen(keysDownTo(node));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const first = flame.rows[Math.max(flame.zoomDepth - 1, 0)]?.[0];
    if (event.key === 'Enter') {
      open(current);
    } else if (event.key.startsWith('Arrow') && !event.altKey) {
      const next = current ? neighbour(flame, current, event.key, growsUp) : first;
      choose(next);
      if (next) reveal(ref.current, topOf(next.depth), topOf(next.depth) + BOX_HEIGHT);
    } else {
      return;
    }
    event.preventDefault();
  };

  return (
    <div
      class="flame"
      role="application"
      aria-label={label}
      tabIndex={0}
      ref={ref}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: `${height}px` }}>
        <canvas
          ref={canvas}
          onClick={(event) => choose(nodeUnder(event))}
          onDblClick={(event) => open(nodeUnder(event))}
          onPointerLeave={() => setHover(null)}
          onPointerMove={(event) => {
            const node = nodeUnder(event);
            setHover(node ? { node, at: event } : null);
          }}
        />
      </div>
      <div class="spoken" role="status">
        {current && <BoxFacts node={current} flame={flame} answer={answer} hasSelf={!growsUp} />}
      </div>
      {hover && isDrawn(hover.node) && (
        <Tooltip at={hover.at}>
          <BoxFacts node={hover.node} flame={flame} answer={answer} hasSelf={!growsUp} />
        </Tooltip>
      )}
    </div>
  );
}
