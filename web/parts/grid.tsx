import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { usePage } from '../page';
import { reveal, useViewport } from './canvas';

const ROW_HEIGHT = 22;

export interface GridProps<Row> {
  label: string;
  heading: ComponentChildren;
  rows: Row[];
  current: number;
  /** A current row that is out of sight comes to the middle, for those whose neighbours matter. */
  revealsMiddle?: boolean;
  cellsOf: (row: Row) => ComponentChildren;
  onMove: (row: Row) => void;
  /** Enter, or a double click. */
  onOpen?: (row: Row) => void;
  /** Returns whether it used the key. */
  onKey?: (key: string, row: Row) => boolean;
  isExpanded?: (row: Row) => boolean | undefined;
}

/** A table of any length, with a current row. Only the visible rows are in the document. */
export function Grid<Row>(props: GridProps<Row>): VNode {
  const { rows, current } = props;
  const [ref, viewport] = useViewport();
  const pageRows = Math.ceil(viewport.height / ROW_HEIGHT);
  // The list may just have become shorter than its scroll position.
  const first = Math.max(
    Math.min(Math.floor(viewport.top / ROW_HEIGHT), rows.length - pageRows),
    0,
  );
  // A row that was clicked stays under the pointer, for the second click.
  const clicked = useRef(-1);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element || current < 0 || current === clicked.current) return;
    const top = current * ROW_HEIGHT;
    const isFar =
      top < element.scrollTop - ROW_HEIGHT || top > element.scrollTop + element.clientHeight;
    const margin = props.revealsMiddle && isFar ? element.clientHeight / 2 - ROW_HEIGHT : 0;
    reveal(element, top - margin, top + 2 * ROW_HEIGHT + margin);
  }, [current]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: pageRows - 2,
      PageUp: 2 - pageRows,
      End: Infinity,
      Home: -Infinity,
    };
    const step = steps[event.key];
    const row = rows[Math.min(Math.max(current + (step ?? 0), 0), rows.length - 1)];
    if (row === undefined || event.altKey || event.target !== event.currentTarget) return;
    clicked.current = -1;
    if (step !== undefined) props.onMove(row);
    else if (event.key === 'Enter') props.onOpen?.(row);
    else if (!props.onKey?.(event.key, row)) return;
    event.preventDefault();
  };

  const idOf = (index: number): string => `${props.label.replaceAll(' ', '-')}-${index}`;
  return (
    <div
      class="grid"
      role={props.isExpanded ? 'treegrid' : 'grid'}
      aria-label={props.label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={current >= 0 ? idOf(current) : undefined}
      tabIndex={0}
      ref={ref}
      onKeyDown={onKeyDown}
    >
      <div class="row heading" role="row">
        {props.heading}
      </div>
      <div
        style={{ height: `${rows.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}
      >
        {rows.slice(first, first + pageRows + 1).map((row, offset) => (
          <div
            key={first + offset}
            id={idOf(first + offset)}
            class="row"
            role="row"
            aria-selected={first + offset === current}
            aria-expanded={props.isExpanded?.(row)}
            onClick={() => {
              clicked.current = first + offset;
              props.onMove(row);
            }}
            onDblClick={() => props.onOpen?.(row)}
          >
            {props.cellsOf(row)}
          </div>
        ))}
      </div>
    </div>
  );
}

type CellKind = 'number' | 'wide number' | 'text' | 'short text';

export function Heading({
  kind = 'number',
  children,
}: {
  kind?: CellKind;
  children: ComponentChildren;
}): VNode {
  return (
    <span class={kind} role="columnheader">
      {children}
    </span>
  );
}

export function SortHeading(props: {
  stateKey: 'sort' | 'markerSort';
  order: string;
  children: string;
}): VNode {
  const { state, update } = usePage();
  const isChosen = state[props.stateKey] === props.order;
  return (
    <Heading kind="wide number">
      <button
        type="button"
        class="link"
        aria-pressed={isChosen}
        onClick={() => update({ [props.stateKey]: props.order })}
      >
        {props.children}
        {isChosen && ' ▾'}
      </button>
    </Heading>
  );
}

/** With a share, it has a bar of that length behind it. */
export function Cell(props: {
  kind?: CellKind;
  share?: number;
  children?: ComponentChildren;
}): VNode {
  return (
    <span
      class={props.kind ?? 'number'}
      role="gridcell"
      style={{ '--share': `${100 * (props.share ?? 0)}%` }}
    >
      {props.children}
    </span>
  );
}
