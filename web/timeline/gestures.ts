import type { RefObject } from 'preact';
import { useRef, useState } from 'preact/hooks';

import type { Tracks } from '../answers';
import { selectedTime, timeOfMarker, usePage } from '../page';
import { pointIn } from '../parts/canvas';
import type { Pointer } from '../parts/tooltip';
import type { State } from '../state';
import { markerAt } from './drawing';
import { narrowedTo } from './label';
import type { Row } from './rows';
import { type Scale, wheeled, zoomedToSelection } from './scale';
import { dataOf } from './track';

export const LABEL_WIDTH = 230;

const GRIP = 4;

/** `x` is from the tracks' left edge, and `y` from the row's top. */
export interface Spot extends Pointer {
  row?: Row;
  x: number;
  y: number;
}

export interface Gestures {
  hover: Spot | null;
  isOnEdge: boolean;
  handlers: {
    onPointerDown: (event: PointerEvent) => void;
    onPointerMove: (event: PointerEvent) => void;
    onPointerUp: (event: PointerEvent) => void;
    onPointerLeave: () => void;
    onDblClick: (event: MouseEvent) => void;
    onWheel: (event: WheelEvent) => void;
  };
}

/** Drag selects, or moves an edge of the selection. A click sets the cursor, or selects a marker. */
export function useGestures(
  list: RefObject<HTMLElement | null>,
  rows: Row[],
  scale: Scale,
  tracks?: Tracks,
): Gestures {
  const page = usePage();
  const [hover, setHover] = useState<Spot | null>(null);
  const drag = useRef<{ start: Spot; anchor: number; scope: Partial<State>; hasMoved: boolean }>(
    null,
  );

  const spotOf = (event: MouseEvent): Spot => {
    const { x, y } = list.current ? pointIn(list.current, event) : { x: 0, y: -1 };
    const top = y + (list.current?.scrollTop ?? 0);
    const row = y < 0 ? undefined : rows.find((one) => top < one.top + one.height);
    return {
      clientX: event.clientX,
      clientY: event.clientY,
      row,
      x: x - LABEL_WIDTH,
      y: top - (row?.top ?? 0),
    };
  };
  const isOnTracks = ({ x }: Spot): boolean => x >= 0 && x <= scale.width;
  const edgeOpposite = ({ x }: Spot): number | undefined => {
    const time = selectedTime(page);
    if (time && Math.abs(x - scale.xOf(time.to)) <= GRIP) return time.from;
    return time && Math.abs(x - scale.xOf(time.from)) <= GRIP ? time.to : undefined;
  };
  const click = ({ row, x, y }: Spot): void => {
    const bar = row && markerAt(scale, dataOf(row, tracks).bars ?? [], x, y);
    page.update(
      row?.kind === 'markers' && bar && bar.to > bar.from
        ? timeOfMarker(page, bar, row.process.id)
        : { cursor: scale.timeAt(x) },
    );
  };

  const handlers: Gestures['handlers'] = {
    onPointerDown(event) {
      const start = spotOf(event);
      if (event.button !== 0 || !isOnTracks(start)) return;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      const edge = edgeOpposite(start);
      const scope =
        edge === undefined && start.row?.kind === 'curve'
          ? narrowedTo(page, start.row.process.id)
          : {};
      drag.current = { start, anchor: edge ?? scale.timeAt(start.x), scope, hasMoved: false };
    },
    onPointerMove(event) {
      const spot = spotOf(event);
      setHover(isOnTracks(spot) && !drag.current ? spot : null);
      if (!drag.current) return;
      const { start, anchor, scope } = drag.current;
      const time = scale.timeAt(spot.x);
      drag.current.hasMoved ||= Math.abs(spot.x - start.x) >= GRIP;
      if (!drag.current.hasMoved || time === anchor) return;
      page.update(
        { ...scope, from: Math.min(anchor, time), to: Math.max(anchor, time), cursor: null },
        true,
      );
    },
    onPointerUp() {
      if (drag.current?.hasMoved) page.update({});
      else if (drag.current) click(drag.current.start);
      drag.current = null;
    },
    onPointerLeave: () => setHover(null),
    onDblClick(event) {
      if (isOnTracks(spotOf(event))) page.update(zoomedToSelection(page));
    },
    onWheel(event) {
      const spot = spotOf(event);
      const change =
        isOnTracks(spot) && wheeled(page, scale, event, spot.x, spot.row === undefined);
      if (change) page.update(change, true);
    },
  };
  return { hover, isOnEdge: hover !== null && edgeOpposite(hover) !== undefined, handlers };
}
