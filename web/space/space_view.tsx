import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

import type { Cell, Space } from '../answers';
import { formatBytes, formatCountOf, formatTime } from '../format';
import { usePage } from '../page';
import { Checkbox, Chip, Choice, Empty, Failure, Swatch } from '../parts/controls';
import { Stack } from '../parts/names';
import { useAnswer } from '../server';
import { CellFacts } from './cell_facts';
import { SpaceMap } from './space_map';

const SHOWN_FRAMES = 4;

function Culprits({
  space,
  onMark,
}: {
  space: Space;
  onMark: (stack: number | null | undefined) => void;
}): VNode {
  return (
    <aside aria-label="Fragmentation">
      {!space.knowsFailedCalls && <p class="faint">Windows logs no failed calls.</p>}
      {space.failedCallCount > 0 && <h3>{formatCountOf(space.failedCallCount, 'failed call')}</h3>}
      {space.failedCalls.map(({ call, size, time, error, largestFree, stack }, index) => (
        <div key={index} class="card">
          <b>
            {call} of {formatBytes(size)}
          </b>{' '}
          at {formatTime(time)}: {error}
          {call === 'map' && `. The largest hole had ${formatBytes(largestFree)}.`}
          <Stack id={stack} limit={SHOWN_FRAMES} />
        </div>
      ))}
      <h3>What splits the free space</h3>
      {space.blame.length === 0 && <p class="faint">No small, lasting region does.</p>}
      {space.blame.map(({ stack, regions, bytes, splitBytes }, index) => (
        <div
          key={index}
          class="card"
          tabIndex={0}
          onPointerEnter={() => onMark(stack)}
          onPointerLeave={() => onMark(undefined)}
          onFocus={() => onMark(stack)}
          onBlur={() => onMark(undefined)}
        >
          <b>{formatBytes(splitBytes)}</b> cut off by {formatCountOf(regions, 'region')} of{' '}
          {formatBytes(bytes)}
          <Stack id={stack} limit={SHOWN_FRAMES} />
        </div>
      ))}
    </aside>
  );
}

function SpaceTotals({ space }: { space: Space }): VNode {
  const parts = [
    ['committed', space.committed, 'committed'],
    [
      'reserved',
      space.reserved,
      `reserved in all, in ${formatCountOf(space.regionCount, 'region')}`,
    ],
    ['image', space.images, 'of images'],
    [
      'free',
      space.free,
      `free, at most ${formatBytes(space.largestFree)} in one piece, outlined at 0x${space.largestFreeAt}`,
    ],
  ] as const;
  return (
    <output aria-label="Total" class="legend">
      {parts.map(
        ([colour, bytes, meaning]) =>
          (bytes > 0 || colour !== 'image') && (
            <span key={colour}>
              <Swatch colour={`var(--${colour})`} />
              <b>{formatBytes(bytes)}</b> {meaning}{' '}
            </span>
          ),
      )}
    </output>
  );
}

/** At the cursor, or else at the selection's end. */
export function SpaceView(): VNode {
  const { overview, state, update } = usePage();
  const { threads, processes, space: wanted, low, high, toScale, cursor } = state;
  const to = cursor === null ? state.to : cursor + 1;
  const { answer, error, isStale } = useAnswer('space', {
    threads,
    processes,
    to,
    during: cursor === null ? state.during : [],
    space: wanted,
    low,
    high,
    toScale,
  });
  const [chosen, setChosen] = useState<Cell | null>(null);
  const [markedStack, setMarkedStack] = useState<number | null | undefined>(undefined);
  if (error !== undefined) return <Failure error={error} />;
  if (!answer) return <Empty title="Working…" />;
  const { space } = answer;
  if (!space) {
    return (
      <Empty
        title={
          overview.hasAddressSpaces ? 'No address space in this selection' : 'Recorded without --vm'
        }
      >
        <p>{answer.note}</p>
      </Empty>
    );
  }

  const isZoomed = low !== '' && (wanted === '' || wanted === String(space.id));
  const cell = space.cells.find((other) => other.low === chosen?.low) ?? null;
  return (
    <div class={`view ${isStale ? 'stale' : ''}`}>
      <div class="summary">
        <div>
          <Choice
            label="Process"
            value={String(space.id)}
            options={answer.spaces.map(({ id, label }) => [String(id), label])}
            onChoose={(id) => update({ space: id, low: '', high: '' })}
          />
          <span>at {formatTime(space.time)}</span>
          <Checkbox flag="toScale" label="To scale" />
          {isZoomed && (
            <Chip undo={{ low: '', high: '' }}>
              0x{low} to 0x{high}
            </Chip>
          )}
          <span class="faint">
            {toScale
              ? 'Tiny ranges are widened.'
              : 'Widths are logarithmic, and large holes are cut short.'}{' '}
            Drag to zoom. Click the timeline for another moment.
          </span>
        </div>
        <SpaceTotals space={space} />
      </div>
      <div class="with-aside">
        <SpaceMap space={space} chosen={cell} onChoose={setChosen} markedStack={markedStack} />
        {cell ? (
          <aside aria-label="Region" aria-live="polite">
            <button type="button" class="close" aria-label="Close" onClick={() => setChosen(null)}>
              ×
            </button>
            <CellFacts cell={cell} />
          </aside>
        ) : (
          <Culprits space={space} onMark={setMarkedStack} />
        )}
      </div>
    </div>
  );
}
