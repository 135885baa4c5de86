import type { VNode } from 'preact';

import type { Metric, Weight } from '../answers';
import { formatAmount, formatPercent } from '../format';
import { Cell, Heading } from '../parts/grid';

/** A metric, and the weight of the whole selection in it. */
export interface Whole {
  metric: Metric;
  total: Weight;
}

function isEstimate({ total }: Whole): boolean {
  return total[2] > 0;
}

// Where samples are counted they have one period, so their time says nothing more.
function hasDetail({ metric }: Whole): boolean {
  return metric.detailName !== '' && metric.unit !== 'samples';
}

export function ShareCells({ value, whole }: { value: number; whole: Whole }): VNode {
  return (
    <>
      <Cell share={value / whole.total[0]}>
        {value > 0 && formatPercent(value, whole.total[0])}
      </Cell>
      <Cell kind="wide number">{value > 0 && formatAmount(value, whole.metric.unit)}</Cell>
    </>
  );
}

export function DetailHeadings({ whole }: { whole: Whole }): VNode {
  const { detailName, detailUnit } = whole.metric;
  return (
    <>
      {isEstimate(whole) && <Heading kind="wide number">±</Heading>}
      {hasDetail(whole) && (
        <Heading kind="wide number">{detailName === 'count' ? detailUnit : detailName}</Heading>
      )}
    </>
  );
}

export function DetailCells({
  weight: [, detail, error],
  whole,
}: {
  weight: Weight;
  whole: Whole;
}): VNode {
  return (
    <>
      {isEstimate(whole) && (
        <Cell kind="wide number">{formatAmount(error, whole.metric.unit)}</Cell>
      )}
      {hasDetail(whole) && (
        <Cell kind="wide number">{formatAmount(detail, whole.metric.detailUnit)}</Cell>
      )}
    </>
  );
}
