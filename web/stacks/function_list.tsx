import type { VNode } from 'preact';

import type { Answers, FunctionRow } from '../answers';
import { formatCountOf } from '../format';
import { stackParameters, usePage } from '../page';
import { Cell, Grid, Heading, SortHeading } from '../parts/grid';
import { FunctionName } from '../parts/names';
import { useAnswer } from '../server';
import { FLAME_PARTS, FlameGraph } from './flame_graph';
import { ShareCells, type Whole } from './weight_cells';

function Neighbours({ title, growsUp }: { title: string; growsUp: boolean }): VNode {
  const page = usePage();
  const { answer } = useAnswer('tree', {
    ...stackParameters(page),
    root: page.state.picked,
    up: growsUp,
    foldsRecursion: true,
    parts: FLAME_PARTS / 2,
  });
  return (
    <section>
      <h3>{title}</h3>
      {answer && (
        <FlameGraph
          label={title}
          answer={answer}
          growsUp={growsUp}
          onOpen={(keys) => page.update({ picked: keys.at(-1) })}
        />
      )}
    </section>
  );
}

/** The heaviest functions, beside the callers and callees of the picked one. */
export function FunctionList({
  answer,
  whole,
  onMore,
}: {
  answer: Answers['functions'];
  whole: Whole;
  onMore: () => void;
}): VNode {
  const { state, update } = usePage();
  const hidden = answer.count - answer.functions.length;
  const rows: (FunctionRow | null)[] = hidden > 0 ? [...answer.functions, null] : answer.functions;
  return (
    <div class="function-list">
      <Grid
        label="Functions"
        rows={rows}
        current={answer.functions.findIndex(({ key }) => key === state.picked)}
        onMove={(row) => (row ? update({ picked: row.key }, true) : onMore())}
        heading={
          <>
            <Heading>Self%</Heading>
            <SortHeading stateKey="sort" order="">
              Self
            </SortHeading>
            <Heading>Total%</Heading>
            <SortHeading stateKey="sort" order="total">
              Total
            </SortHeading>
            <Heading kind="text">Function</Heading>
          </>
        }
        cellsOf={(row) => (
          <>
            <ShareCells value={row?.self[0] ?? 0} whole={whole} />
            <ShareCells value={row?.total[0] ?? 0} whole={whole} />
            <Cell kind="text">
              {row ? (
                <FunctionName name={row} />
              ) : (
                <span class="link">{formatCountOf(hidden, 'lighter function')}…</span>
              )}
            </Cell>
          </>
        )}
      />
      {state.picked !== '' && (
        <div class="neighbours">
          <Neighbours title="Callers" growsUp />
          <Neighbours title="Callees" growsUp={false} />
        </div>
      )}
    </div>
  );
}
