import type { VNode } from 'preact';

import { formatBytes } from '../format';
import { stackParameters, usePage } from '../page';
import { useCanvas } from '../parts/canvas';
import { FunctionName } from '../parts/names';
import { useAnswer } from '../server';
import { drawCurve } from './drawing';
import type { Scale } from './scale';

export const HISTORY_HEIGHT = 38;

/** The picked function over time: what it holds of the heap, or when it ran or waited. */
export function HistoryTrack({ scale, buckets }: { scale: Scale; buckets: number }): VNode | null {
  const page = usePage();
  const { picked } = page.state;
  const { answer } = useAnswer(
    'history',
    picked === ''
      ? null
      : {
          ...stackParameters(page),
          search: '',
          focus: '',
          ...scale.shown,
          buckets,
          function: picked,
        },
  );
  const values = answer?.values ?? [];
  const ref = useCanvas(
    scale.width,
    HISTORY_HEIGHT - 1,
    (surface) => {
      const low = values.map((value, bucket) =>
        bucket === 0 ? 0 : Math.min(value, values[bucket - 1] ?? 0),
      );
      const high = values.map((value, bucket) => Math.max(value, values[bucket - 1] ?? 0));
      if (answer)
        drawCurve(surface, { scale, answered: answer }, { low, high, snapshots: [] }, 'history');
    },
    [answer, scale],
  );
  if (answer === undefined || values.length === 0) return null;
  const meaning =
    { wait: 'when it waited', wall: 'when it ran or waited' }[page.state.metric] ?? 'when it ran';
  return (
    <div class="track history" style={{ height: `${HISTORY_HEIGHT}px` }}>
      <div class="label">
        <div class="curve-name">
          <FunctionName name={answer} />
          <div class="faint">
            {answer.measure === 'bytes'
              ? `its live bytes, up to ${formatBytes(Math.max(...values))}`
              : meaning}
          </div>
        </div>
      </div>
      <canvas ref={ref} />
    </div>
  );
}
