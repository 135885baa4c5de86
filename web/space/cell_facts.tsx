import type { VNode } from 'preact';

import type { Cell } from '../answers';
import { formatBytes, formatCountOf, formatTime } from '../format';
import { Stack } from '../parts/names';

function stateOf(cell: Cell): string {
  if (cell.pieces === 0) return 'free';
  if (cell.images === cell.size) return 'image';
  if (cell.committed === cell.size)
    return cell.pieces === 1 && cell.owner?.isDiscarded ? 'committed, discarded' : 'committed';
  if (cell.reserved === cell.size && cell.committed === 0) return 'reserved';
  return `with ${formatBytes(cell.reserved + cell.images)} in use and ${formatBytes(cell.committed)} committed`;
}

export function CellFacts({ cell, limit }: { cell: Cell; limit?: number }): VNode {
  const { owner } = cell;
  return (
    <>
      <b>
        {formatBytes(cell.size)} {stateOf(cell)}
      </b>
      <div class="faint">
        0x{cell.low} to 0x{cell.high}
      </div>
      {cell.pieces > 1 && (
        <div>{formatCountOf(cell.pieces, 'range')}; zoom in for each. The largest:</div>
      )}
      {owner && (
        <>
          <h3>
            Reserved at {formatTime(owner.since)} by {owner.thread}
          </h3>
          <Stack id={owner.stack} limit={limit} />
        </>
      )}
      {owner?.commitStack !== undefined && (
        <>
          <h3>Committed by</h3>
          <Stack id={owner.commitStack} limit={limit} />
        </>
      )}
    </>
  );
}
