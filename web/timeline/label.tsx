import type { VNode } from 'preact';

import type { Change, Curve, CurveTrack } from '../answers';
import { formatChange, formatCount, formatCountOf, formatOf } from '../format';
import { type Page, shownTime, usePage } from '../page';
import { ask } from '../server';
import { type State, toggled } from '../state';
import { rangeOf } from './drawing';
import type { Row } from './rows';

/** Whoever selects on a process's memory asks about that process. */
export function narrowedTo({ state, overview }: Page, process: number): Partial<State> {
  const own = overview.processes.find(({ id }) => id === process)?.threads ?? [];
  const isInside =
    state.processes.length === 0 &&
    state.threads.length > 0 &&
    state.threads.every((id) => own.some((thread) => thread.id === id));
  return isInside || overview.processes.length === 1 ? {} : { processes: [process], threads: [] };
}

function PickButton(props: {
  list: 'threads' | 'processes';
  id: number;
  text: string;
  title: string;
  samples: number;
}): VNode {
  const { state, update } = usePage();
  const { list, id } = props;
  const isPicked = state[list].includes(id);
  const onClick = (event: MouseEvent): void => {
    const isOnly = isPicked && state.threads.length + state.processes.length === 1;
    if (event.ctrlKey || event.metaKey || event.shiftKey || isOnly)
      update({ [list]: toggled(state[list], id) });
    else update({ threads: [], processes: [], [list]: [id] });
  };
  return (
    <button
      type="button"
      class="pick"
      aria-pressed={isPicked}
      title={props.title}
      onClick={onClick}
    >
      <span>{props.text}</span>
      {props.samples > 0 && (
        <span class="faint" title="Samples in the whole trace">
          {formatCount(props.samples)}
        </span>
      )}
    </button>
  );
}

function CurveLabel({
  curve,
  track,
  change,
}: {
  curve: Curve;
  track?: CurveTrack;
  change?: Change;
}): VNode {
  const page = usePage();
  const range = track && rangeOf(track);
  const format = formatOf(curve);
  const selectRise = async (): Promise<void> => {
    const { from, to } = await ask('rise', { curve: curve.id, ...shownTime(page) });
    if (from !== undefined) page.update({ from, to, ...narrowedTo(page, curve.process) });
  };
  return (
    <>
      <div class="curve-name">
        <div>
          {curve.name} {change && <b class="change">{formatChange(change.bytes, format)}</b>}
        </div>
        {range && (
          <div class="faint">
            {range[0] === range[1] ? format(range[0]) : range.map(format).join(' to ')}
            {curve.isRelative && ', relative'}
          </div>
        )}
      </div>
      {range && range[0] < range[1] && (
        <button
          type="button"
          class="rise"
          title="Select its steepest rise"
          aria-label={`Select the steepest rise of ${curve.name}`}
          onClick={selectRise}
        >
          ↗
        </button>
      )}
    </>
  );
}

export function Label({
  row,
  track,
  changes,
}: {
  row: Row;
  track?: CurveTrack;
  changes: Change[];
}): VNode {
  const { state, update } = usePage();
  switch (row.kind) {
    case 'process': {
      const { id, label, command, samples } = row.process;
      return (
        <>
          <button
            type="button"
            class="twisty"
            aria-label={`Tracks of ${label}`}
            aria-expanded={row.isOpen}
            onClick={() => update({ flipped: toggled(state.flipped, id) })}
          >
            {row.isOpen ? '▾' : '▸'}
          </button>
          <PickButton
            list="processes"
            id={id}
            text={label}
            title={command || label}
            samples={samples}
          />
        </>
      );
    }
    case 'thread':
      return (
        <PickButton
          list="threads"
          id={row.thread.id}
          text={row.thread.label}
          title={row.thread.label}
          samples={row.thread.samples}
        />
      );
    case 'markers':
      return <span class="faint">markers</span>;
    case 'curve':
      return (
        <CurveLabel
          curve={row.curve}
          track={track}
          change={changes.find(({ id }) => id === row.curve.id)}
        />
      );
    case 'more': {
      const counts = [
        formatCountOf(row.hiddenThreads, 'thread'),
        formatCountOf(row.hiddenCurves, 'counter'),
      ];
      const more = counts.filter((count) => !count.startsWith('0')).join(', ');
      return (
        <button
          type="button"
          class="link"
          onClick={() => update({ unabridged: toggled(state.unabridged, row.process.id) })}
        >
          {state.unabridged.includes(row.process.id) ? 'Show less' : `${more} more`}
        </button>
      );
    }
    case 'quiet':
      return (
        <button
          type="button"
          class="link"
          onClick={() => update({ allProcesses: !state.allProcesses })}
        >
          {state.allProcesses ? 'Hide' : 'Show'}{' '}
          {formatCountOf(row.count, 'quiet process', 'quiet processes')}
        </button>
      );
  }
}
