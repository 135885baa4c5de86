import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';

import type { Answers, FunctionRow, Metric } from '../answers';
import { formatAmount, formatPercent } from '../format';
import { stackParameters, usePage } from '../page';
import { Checkbox, Empty, Failure } from '../parts/controls';
import { Cell, Grid, Heading } from '../parts/grid';
import { FunctionName } from '../parts/names';
import { useAnswer } from '../server';
import { WeightedNames } from '../stacks/details';
import { assemblyRows, type CodeRow, hottestRow, sourceRows } from './code_rows';

type Code = Answers['code'];

function remarksOf(code: Code, metric: Metric): string[] {
  const isSource = 'files' in code;
  const { total } = code.unplaced;
  const unplaced =
    `${formatAmount(total, metric.unit)} (${formatPercent(total, code.total[0])}) ` +
    `${isSource ? 'at no known line' : 'at no shown instruction'}.`;
  const ofFiles = isSource ? code.files.flatMap(({ note }) => note ?? []) : [];
  return [...ofFiles, ...(total > 0 ? [unplaced] : []), ...code.remarks];
}

function RowCells({ row, code, metric }: { row: CodeRow; code: Code; metric: Metric }): VNode {
  const whole = code.total[0];
  return (
    <>
      <Cell kind="wide number">{row.self > 0 && formatAmount(row.self, metric.unit)}</Cell>
      <Cell kind="wide number">{row.total > 0 && formatAmount(row.total, metric.unit)}</Cell>
      <Cell share={row.kind === 'title' ? 0 : row.total / whole}>
        {row.total > 0 && formatPercent(row.total, whole)}
      </Cell>
      <span class="place" role="gridcell">
        {row.place}
      </span>
      <span class={`text ${row.kind}`} role="gridcell" title={row.text}>
        <code>{row.text}</code>
        {row.remark && <span class="origin">{row.remark}</span>}
      </span>
    </>
  );
}

function Listing(props: {
  code: Code;
  metric: Metric;
  line: number | undefined;
  onLine: (line: number | undefined) => void;
}): VNode {
  const { code, metric } = props;
  const { update } = usePage();
  const isSource = 'files' in code;
  const rows = useMemo(() => (isSource ? sourceRows(code) : assemblyRows(code)), [code]);
  const positions = useMemo(() => rows.map((_, index) => index), [rows]);
  const [moved, setMoved] = useState<{ rows: CodeRow[]; position: number }>();
  const remarks = remarksOf(code, metric);
  if (rows.every(({ kind }) => kind === 'title')) {
    return (
      <Empty title={isSource ? 'No source to show' : 'No machine code to show'}>
        {remarks.map((remark) => (
          <p key={remark}>{remark}</p>
        ))}
      </Empty>
    );
  }
  const widest = rows.reduce((most, { place }) => Math.max(most, place.length), 7);
  return (
    <div class="listing" style={{ '--place-width': `${widest}ch` }}>
      {remarks.length > 0 && <p role="note">{remarks.join(' ')}</p>}
      <Grid
        label={isSource ? 'Source' : 'Assembly'}
        rows={positions}
        current={moved?.rows === rows ? moved.position : hottestRow(rows, props.line)}
        revealsMiddle
        onMove={(position) => {
          setMoved({ rows, position });
          props.onLine(rows[position]?.line);
        }}
        onOpen={() => update({ assembly: isSource })}
        heading={
          <>
            <Heading kind="wide number">Self</Heading>
            <Heading kind="wide number">Total</Heading>
            <Heading>Total%</Heading>
            <span class="place" role="columnheader">
              {isSource ? 'Line' : 'Address'}
            </span>
            <Heading kind="text">{isSource ? 'Source' : 'Instruction'}</Heading>
          </>
        }
        cellsOf={(position) => {
          const row = rows[position];
          return row && <RowCells row={row} code={code} metric={metric} />;
        }}
      />
    </div>
  );
}

function FunctionCode({ shown, metric }: { shown: string; metric: Metric }): VNode {
  const page = usePage();
  const { assembly, whole } = page.state;
  const [line, setLine] = useState<number>();
  const { answer, error, isStale } = useAnswer('code', {
    ...stackParameters(page),
    function: shown,
    assembly,
    whole,
  });
  return (
    <div class={`code ${isStale ? 'stale' : ''}`}>
      <div class="code-bar">
        {[false, true].map((isAssembly) => (
          <button
            key={isAssembly}
            type="button"
            aria-pressed={isAssembly === assembly}
            onClick={() => page.update({ assembly: isAssembly })}
          >
            {isAssembly ? 'Assembly' : 'Text'}
          </button>
        ))}
        <Checkbox flag="whole" label={assembly ? 'All instructions' : 'Whole file'} />
        {answer && <FunctionName name={answer} />}
      </div>
      {error !== undefined && <Failure error={error} />}
      {!answer && error === undefined && <Empty title="Working…" />}
      {answer?.total[0] === 0 && <Empty title="That function is not in this selection" />}
      {answer && answer.total[0] > 0 && (
        <Listing code={answer} metric={metric} line={line} onLine={setLine} />
      )}
    </div>
  );
}

/** The picked function's text or instructions, beside the heaviest functions. */
export function CodeView(props: { functions: FunctionRow[]; metric: Metric }): VNode {
  const { functions, metric } = props;
  const page = usePage();
  const { overview, state } = page;
  const asked = useAnswer('scripts', stackParameters(page));
  if (!asked.answer && asked.error === undefined) return <Empty title="Working…" />;
  const scripts = asked.answer?.functions ?? [];
  const listed = functions.filter(
    ({ name, activity, self }) =>
      self[0] > 0 && !name.startsWith('[') && overview.activities[activity]?.name !== 'Other',
  );
  // Where there are scripts, the native code is usually an engine's, without its source.
  const shown = state.picked === '' ? (scripts[0] ?? listed[0])?.key : state.picked;
  return (
    <>
      {shown === undefined ? (
        <Empty title="No function here has code to show" />
      ) : (
        <FunctionCode key={shown} shown={shown} metric={metric} />
      )}
      <aside aria-label="Heaviest functions">
        <WeightedNames
          title="Innermost scripts"
          metric={metric.name}
          current={shown}
          rows={scripts.map((name) => [name, name.weight])}
        />
        <WeightedNames
          title="Most self weight"
          metric={metric.name}
          current={shown}
          rows={listed.map((row) => [row, row.self[0]])}
        />
      </aside>
    </>
  );
}
