import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';

import type { Cell, Space } from '../answers';
import { usePage } from '../page';
import { pointIn, useCanvas, useViewport } from '../parts/canvas';
import { type Pointer, Tooltip } from '../parts/tooltip';
import { CellFacts } from './cell_facts';
import { MapLayout } from './map_layout';

const TOOLTIP_FRAMES = 10;

interface MapProps {
  space: Space;
  chosen: Cell | null;
  onChoose: (cell: Cell | null) => void;
  /** The regions with this stack are outlined. */
  markedStack: number | null | undefined;
}

export function SpaceMap({ space, chosen, onChoose, markedStack }: MapProps): VNode {
  const { cells } = space;
  const hole = BigInt(`0x${space.largestFreeAt}`);
  const largestHole = useMemo(
    () =>
      cells.findIndex(({ low, high }) => BigInt(`0x${low}`) <= hole && hole < BigInt(`0x${high}`)),
    [cells],
  );
  const { update } = usePage();
  const [ref, { width, height }] = useViewport();
  const layout = useMemo(() => new MapLayout(cells, width, height), [cells, width, height]);
  const [hover, setHover] = useState<{ index: number; at: Pointer } | null>(null);
  const [dragStart, setDragStart] = useState<number | null>(null);
  const current = chosen ? cells.indexOf(chosen) : -1;

  const ends = dragStart === null ? [hover?.index ?? -1] : [dragStart, hover?.index ?? dragStart];
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  const canvas = useCanvas(
    width,
    height,
    (surface) =>
      layout.draw(
        surface,
        (cell, index) =>
          index === current ||
          (index === largestHole && space.largestFree > 0) ||
          (index >= first && index <= last) ||
          (markedStack !== undefined && cell.owner?.stack === markedStack),
      ),
    [layout, current, first, last, markedStack],
  );

  const indexUnder = (event: MouseEvent): number => {
    const { x, y } = pointIn(event.currentTarget as Element, event);
    return layout.cellAt(x, y);
  };
  const cellNear = (index: number): Cell | undefined =>
    cells[Math.min(Math.max(index, 0), cells.length - 1)];
  const zoomTo = (from: number, to: number): void =>
    update({ space: String(space.id), low: cellNear(from)?.low, high: cellNear(to)?.high });
  const zoomAround = (index: number): void => {
    const reach = Math.floor(cells.length / 16);
    zoomTo(index - reach, index + reach);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const targets: Record<string, number> = {
      ArrowLeft: current - 1,
      ArrowRight: current + 1,
      ArrowUp: layout.cellBelow(current, -1),
      ArrowDown: layout.cellBelow(current, 1),
    };
    const target = targets[event.key];
    if (target !== undefined && !event.altKey) onChoose(cellNear(current < 0 ? 0 : target) ?? null);
    else if (event.key === 'Enter' && current >= 0) zoomAround(current);
    else return;
    event.preventDefault();
  };

  const hovered = hover && cells[hover.index];
  return (
    <div
      class="space-map"
      role="application"
      aria-label="Address map"
      tabIndex={0}
      ref={ref}
      onKeyDown={onKeyDown}
    >
      <canvas
        ref={canvas}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          if (event.button === 0) setDragStart(indexUnder(event));
        }}
        onPointerMove={(event) => setHover({ index: indexUnder(event), at: event })}
        onPointerLeave={() => setHover(null)}
        onPointerUp={(event) => {
          const end = indexUnder(event);
          if (dragStart === end) onChoose(cells[end] ?? null);
          else if (dragStart !== null) zoomTo(Math.min(dragStart, end), Math.max(dragStart, end));
          setDragStart(null);
        }}
        onDblClick={(event) => zoomAround(indexUnder(event))}
      />
      {hovered && dragStart === null && (
        <Tooltip at={hover.at}>
          <CellFacts cell={hovered} limit={TOOLTIP_FRAMES} />
        </Tooltip>
      )}
    </div>
  );
}
