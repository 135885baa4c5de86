import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

import type { ChangeBox } from '../answers';
import { useViewport } from '../parts/canvas';
import { type Pointer, Tooltip } from '../parts/tooltip';
import { BOX_HEIGHT } from '../stacks/flame_boxes';

const CONTEXT_ROWS = 8;

interface ChangeFlameProps {
  boxes: ChangeBox[];
  zoomed: ChangeBox | undefined;
  /** The others fade. Null marks none. */
  isMarked: ((box: ChangeBox) => boolean) | null;
  /** The function to scroll to, if nothing is marked or zoomed. */
  firstFinding: string | undefined;
  onZoom: (position: number) => void;
}

/** A comparison has few enough boxes for each to be a button, which the keyboard can reach. */
export function ChangeFlame(props: ChangeFlameProps): VNode {
  const { boxes, zoomed, isMarked, firstFinding, onZoom } = props;
  const [ref, viewport] = useViewport();
  const [hover, setHover] = useState<{ box: ChangeBox; at: Pointer } | null>(null);
  const shown = zoomed ?? { left: 0, width: 1, depth: 0 };
  const depth = boxes.reduce((deepest, box) => Math.max(deepest, box.depth), 0);
  const isOfInterest = isMarked ?? ((box: ChangeBox) => !zoomed && box.label === firstFinding);
  const [widest] = boxes.filter(isOfInterest).sort((a, b) => b.width - a.width);
  const start = (widest ?? shown).depth - CONTEXT_ROWS;
  useLayoutEffect(() => {
    ref.current?.scrollTo(0, start * BOX_HEIGHT);
  }, [start]);

  const draw = (box: ChangeBox, position: number): VNode | null => {
    const left = Math.max(box.left, shown.left);
    const share = (Math.min(box.left + box.width, shown.left + shown.width) - left) / shown.width;
    if (share * viewport.width < 1) return null;
    return (
      <button
        key={position}
        type="button"
        aria-label={`${box.label}: ${box.weight}`}
        style={{
          left: `${(100 * (left - shown.left)) / shown.width}%`,
          width: `${100 * share}%`,
          top: `${box.depth * BOX_HEIGHT}px`,
          height: `${BOX_HEIGHT}px`,
          background: box.colour,
          opacity: isMarked && !isMarked(box) ? 0.45 : 1,
        }}
        onClick={() => onZoom(position)}
        onPointerMove={(at) => setHover({ box, at })}
      >
        {share * viewport.width > 2 * BOX_HEIGHT && box.text}
      </button>
    );
  };

  return (
    <div class="flame changes" role="group" aria-label="Flame graph" ref={ref}>
      <div
        style={{ height: `${(depth + 1) * BOX_HEIGHT}px` }}
        onPointerLeave={() => setHover(null)}
      >
        {boxes.map(draw)}
      </div>
      {hover && (
        <Tooltip at={hover.at}>
          <b>{hover.box.label}</b>
          <div>{hover.box.weight}</div>
        </Tooltip>
      )}
    </div>
  );
}
