import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';

import type { Totals } from '../answers';
import { CodeView } from '../code/code_view';
import { formatPercent, formatWeight, shortName } from '../format';
import { metricNamed, stackParameters, usePage } from '../page';
import { Chip, Empty, Failure } from '../parts/controls';
import { type Asked, useAnswer } from '../server';
import { CallTree, TREE_PARTS } from './call_tree';
import { Details } from './details';
import { FLAME_PARTS, FlameGraph } from './flame_graph';
import { FunctionList } from './function_list';
import type { Whole } from './weight_cells';

function Summary({ answer, whole }: { answer: Totals; whole: Whole }): VNode {
  const { state } = usePage();
  const isNarrowed = answer.focus !== undefined || state.search !== '';
  return (
    <div class="summary">
      <div>
        <output aria-label="Total">
          {answer.metric}: <b>{answer.totalText}</b>
        </output>
        {answer.focus && (
          <Chip undo={{ focus: '', path: '' }}>focus on {shortName(answer.focus)}</Chip>
        )}
        {state.search !== '' && <Chip undo={{ search: '' }}>stacks with “{state.search}”</Chip>}
        {isNarrowed && (
          <output aria-label="Shown">
            {formatPercent(answer.shown[0], answer.total[0])} shown:{' '}
            {formatWeight(answer.shown, whole.metric)}
          </output>
        )}
        {state.path !== '' && state.tab === 'flame' && <Chip undo={{ path: '' }}>zoomed in</Chip>}
      </div>
      {answer.notes.length > 0 && answer.total[0] > 0 && (
        <details>
          <summary>{answer.notes.join(' ')}</summary>
        </details>
      )}
    </div>
  );
}

function NothingToShow({ answer, whole: { metric } }: { answer: Totals; whole: Whole }): VNode {
  const { overview, update } = usePage();
  if (answer.total[0] > 0) return <Empty title="No stack in the selection has that function" />;
  const others = overview.metrics.filter((other) => other.isRecorded && other !== metric);
  const isOfKind = (other: typeof metric): boolean =>
    other.recordFlag === metric.recordFlag && other.unit === metric.unit;
  const flag = metric.recordFlag;
  const lacksKind = metric.isOfHeap
    ? overview.allocators.length === 0
    : !metric.isRecorded && !others.some(isOfKind);
  const absence =
    flag && lacksKind ? `Recorded without ${flag}` : `The trace has no data for ${metric.name}`;
  return (
    <Empty title={metric.isRecorded ? `No ${metric.name} in this selection` : absence}>
      {answer.notes.map((note) => (
        <p key={note}>{note}</p>
      ))}
      <div class="buttons">
        {metric.isRecorded && (
          <button
            type="button"
            onClick={() =>
              update({
                from: null,
                to: null,
                threads: [],
                processes: [],
                during: [],
                allocator: [],
              })
            }
          >
            Select everything
          </button>
        )}
        {others.map(({ name }) => (
          <button key={name} type="button" onClick={() => update({ metric: name })}>
            Show {name}
          </button>
        ))}
      </div>
    </Empty>
  );
}

/** What the views of weighted stacks have around them. */
function Frame<Answer extends Totals>({
  asked,
  hasDetails = true,
  children,
}: {
  hasDetails?: boolean;
  asked: Asked<Answer>;
  children: (answer: Answer, whole: Whole) => ComponentChildren;
}): VNode | null {
  const { overview } = usePage();
  const { answer, error } = asked;
  if (error !== undefined) return <Failure error={error} />;
  const metric = answer && metricNamed(overview, answer.metric);
  if (!answer || !metric) return <Empty title="Working…" />;
  const whole = { metric, total: answer.total };
  return (
    <div class={`view ${asked.isStale ? 'stale' : ''}`}>
      <Summary answer={answer} whole={whole} />
      {answer.shown[0] > 0 ? (
        <div class="with-aside">
          {children(answer, whole)}
          {hasDetails && <Details />}
        </div>
      ) : (
        <NothingToShow answer={answer} whole={whole} />
      )}
    </div>
  );
}

export function FlameView(): VNode {
  const page = usePage();
  const asked = useAnswer('tree', {
    ...stackParameters(page),
    path: page.state.path,
    parts: FLAME_PARTS,
  });
  return (
    <Frame asked={asked}>
      {(answer) =>
        answer.base[0] === 0 ? (
          <Empty title="The zoomed stack is not in this selection" />
        ) : (
          <FlameGraph
            label="Flame graph"
            skipsTrunk={answer.focus === undefined}
            answer={answer}
            onPick={(picked) => page.update({ picked }, true)}
            onOpen={(keys) => page.update({ path: keys.join() })}
          />
        )
      }
    </Frame>
  );
}

function TreeView({ isInverted }: { isInverted: boolean }): VNode {
  const parameters = { ...stackParameters(usePage()), up: isInverted };
  const asked = useAnswer('tree', { ...parameters, parts: TREE_PARTS });
  return (
    <Frame asked={asked}>
      {(answer, whole) => (
        <CallTree
          answer={answer}
          parameters={parameters}
          whole={whole}
          isInverted={isInverted}
          isStale={asked.isStale}
        />
      )}
    </Frame>
  );
}

export function CallTreeView(): VNode {
  return <TreeView isInverted={false} />;
}

export function InvertedView(): VNode {
  return <TreeView isInverted />;
}

export function FunctionsView(): VNode {
  const MOST_ROWS = 100_000;
  const page = usePage();
  const [limit, setLimit] = useState(300);
  const asked = useAnswer('functions', { ...stackParameters(page), sort: page.state.sort, limit });
  return (
    <Frame asked={asked}>
      {(answer, whole) => (
        <FunctionList
          answer={answer}
          whole={whole}
          onMore={() => setLimit(Math.min(10 * limit, MOST_ROWS))}
        />
      )}
    </Frame>
  );
}

export function SourceView(): VNode {
  const asked = useAnswer('functions', { ...stackParameters(usePage()), limit: 100 });
  return (
    <Frame asked={asked} hasDetails={false}>
      {(answer, whole) => <CodeView functions={answer.functions} metric={whole.metric} />}
    </Frame>
  );
}
