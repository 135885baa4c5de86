import type { VNode } from 'preact';

import { formatDuration, formatTime } from '../format';
import { selectedTime, usePage } from '../page';
import { Chip, Swatch } from '../parts/controls';
import { toggled } from '../state';
import { zoomedToSelection } from './scale';

const MOST_CHIPS = 3;

function Picks(): VNode {
  const { overview, state } = usePage();
  const picks = overview.processes.flatMap((process) => [
    ...(state.processes.includes(process.id)
      ? [{ label: process.label, undo: { processes: toggled(state.processes, process.id) } }]
      : []),
    ...process.threads
      .filter(({ id }) => state.threads.includes(id))
      .map(({ id, label }) => ({
        label: `thread ${label.replace(/^thread /, '')}`,
        undo: { threads: toggled(state.threads, id) },
      })),
  ]);
  if (picks.length > MOST_CHIPS)
    return <Chip undo={{ threads: [], processes: [] }}>{picks.length} processes and threads</Chip>;
  return (
    <>
      {picks.map(({ label, undo }, index) => (
        <Chip key={index} undo={undo}>
          {label}
        </Chip>
      ))}
    </>
  );
}

export function SelectionBar(): VNode {
  const page = usePage();
  const { overview, state, update } = page;
  const time = selectedTime(page);
  const isWhole =
    time === null && state.threads.length + state.processes.length + state.during.length === 0;
  const legend = [
    ...overview.activities,
    { name: 'Blocked', colour: 'var(--blocked)' },
    { name: 'Runnable', colour: 'var(--runnable)' },
  ];
  return (
    <div class="selection-bar">
      <div role="group" aria-label="Selection">
        {isWhole && (
          <span class="faint">Drag to select a time. Click a name to select its thread.</span>
        )}
        {time && (
          <Chip undo={{ from: null, to: null }}>
            {formatTime(time.from)} to {formatTime(time.to)} ({formatDuration(time.to - time.from)})
          </Chip>
        )}
        <Picks />
        {state.during.length > 0 && (
          <Chip undo={{ during: [] }}>
            during {state.during.join(', ').replace(/\\([*?\\])/g, '$1')}
          </Chip>
        )}
        {state.cursor !== null && (
          <Chip undo={{ cursor: null }}>cursor at {formatTime(state.cursor)}</Chip>
        )}
        {(time || state.during.length > 0) && (
          <button type="button" class="link" onClick={() => update(zoomedToSelection(page))}>
            Zoom in
          </button>
        )}
        {state.viewFrom !== null && (
          <button
            type="button"
            class="link"
            onClick={() => update({ viewFrom: null, viewTo: null })}
          >
            Zoom out
          </button>
        )}
      </div>
      <div class="legend">
        {legend.map(({ name, colour }) => (
          <span key={name}>
            <Swatch colour={colour} />
            {name}
          </span>
        ))}
      </div>
    </div>
  );
}
