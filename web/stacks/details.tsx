import type { VNode } from 'preact';

import type { FunctionAnswer, Metric, Name } from '../answers';
import { fileName, formatAmount, formatPercent, formatWeight } from '../format';
import { metricNamed, stackParameters, usePage } from '../page';
import { FullName, FunctionName } from '../parts/names';
import { useAnswer } from '../server';
import { readTree, walk } from './tree';

export function WeightedNames(props: {
  /** The key of one to mark. */
  current?: string;
  title: string;
  metric: string;
  rows: [name: Name, weight: number][];
}): VNode | null {
  const { overview, update } = usePage();
  const metric = metricNamed(overview, props.metric);
  if (!metric || props.rows.length === 0) return null;
  return (
    <>
      <h3>{props.title}</h3>
      <ol class="stack" aria-label={props.title}>
        {props.rows.map(([name, weight], index) => (
          <li key={index}>
            <button
              type="button"
              aria-current={name.key === props.current}
              onClick={() => update({ picked: name.key })}
            >
              <span class="amount">{formatAmount(weight, metric.unit)}</span>
              <FunctionName name={name} />
            </button>
          </li>
        ))}
      </ol>
    </>
  );
}

function Labels(): VNode | null {
  const LEAST_SHARE = 0.02;
  const MOST_ROWS = 6;
  const { digest } = usePage();
  const rows = digest?.labels.filter(({ weight }) => weight >= LEAST_SHARE * digest.total) ?? [];
  if (!digest || rows.length === 0) return null;
  return (
    <>
      <h3>Time by label</h3>
      <ol class="stack labels" aria-label="Time by label">
        {rows.slice(0, MOST_ROWS).map(({ name, weight }) => (
          <li key={name} style={{ '--share': `${(100 * weight) / digest.total}%` }}>
            <span class="amount">{formatPercent(weight, digest.total)}</span>
            <span class="name">{name}</span>
          </li>
        ))}
      </ol>
    </>
  );
}

function Subjects(): VNode | null {
  const { digest, overview } = usePage();
  const metric = digest && metricNamed(overview, digest.metric);
  if (!digest || !metric || digest.subjects.length === 0) return null;
  return (
    <>
      <h3>By {digest.subject}</h3>
      <ol class="stack labels" aria-label={`By ${digest.subject}`}>
        {digest.subjects.map(({ name, weight }) => (
          <li key={name} title={name} style={{ '--share': `${(100 * weight) / digest.total}%` }}>
            <span class="amount">{formatAmount(weight, metric.unit)}</span>
            <span class="name">{digest.subject === 'file' ? fileName(name) : name}</span>
          </li>
        ))}
      </ol>
    </>
  );
}

function Suspects(): VNode {
  const PARTS = 100;
  const parameters = stackParameters(usePage());
  const scripts = useAnswer('scripts', parameters);
  const tree = useAnswer('tree', { ...parameters, up: true, parts: PARTS });
  // The heaviest innermost function, then the heaviest caller of each.
  const nodes = tree.answer
    ? walk([readTree(tree.answer)], (node) => node.children.slice(0, 1))
    : [];
  return (
    <aside aria-label="Suspects" class={scripts.isStale || tree.isStale ? 'stale' : ''}>
      <Labels />
      <Subjects />
      {scripts.answer && (
        <WeightedNames
          title="Innermost scripts"
          metric={scripts.answer.metric}
          rows={scripts.answer.functions.map((name) => [name, name.weight])}
        />
      )}
      {tree.answer && (
        <WeightedNames
          title="Top function, and how much via each caller"
          metric={tree.answer.metric}
          rows={nodes.flatMap(({ name, weight }) => (name ? [[name, weight[0]]] : []))}
        />
      )}
      {tree.answer && !nodes[1]?.name && (
        <p class="faint">No function has {100 / PARTS}% of the weight to itself.</p>
      )}
    </aside>
  );
}

function Lines({ answer, metric }: { answer: FunctionAnswer; metric: Metric }): VNode {
  if (answer.lines.length === 0) return <p class="faint">The trace has no source lines for it.</p>;
  return (
    <table aria-label="Source lines">
      <tr>
        <th>Source line</th>
        <th>Self</th>
        <th>Total</th>
      </tr>
      {answer.lines.map(({ file, line, self, total }, index) => (
        <tr key={index}>
          <td title={file}>{line === 0 ? 'unknown' : `${fileName(file)}:${line}`}</td>
          <td>{self > 0 && formatAmount(self, metric.unit)}</td>
          <td style={{ '--share': `${(100 * total) / answer.total[0]}%` }}>
            {formatAmount(total, metric.unit)}
          </td>
        </tr>
      ))}
    </table>
  );
}

function PickedFunction(): VNode {
  const page = usePage();
  const { state, update } = page;
  const { answer, error, isStale } = useAnswer('function', {
    ...stackParameters(page),
    function: state.picked,
  });
  const metric = answer && metricNamed(page.overview, answer.metric);
  return (
    <aside aria-label="Function" class={isStale ? 'stale' : ''}>
      <div class="buttons">
        <button type="button" onClick={() => update({ focus: state.picked, path: '' })}>
          Focus
        </button>
        <button type="button" onClick={() => update({ tab: 'functions' })}>
          Callers and callees
        </button>
        <button type="button" onClick={() => update({ tab: 'source' })}>
          Source
        </button>
        <button
          type="button"
          class="close"
          aria-label="Close"
          onClick={() => update({ picked: '' })}
        >
          ×
        </button>
      </div>
      {error !== undefined && <p role="alert">{error}</p>}
      {answer && metric && (
        <>
          <FullName name={answer} />
          <dl>
            {(['total', 'self'] as const).map((part) => (
              <>
                <dt>{part}</dt>
                <dd>
                  <b>{formatPercent(answer[part][0], answer.whole[0])}</b>{' '}
                  {formatWeight(answer[part], metric)}
                </dd>
              </>
            ))}
            {answer.tiers.map(({ name, total }) => (
              <>
                <dt>{name || 'unknown tier'}</dt>
                <dd>{formatPercent(total, answer.total[0])} of its total</dd>
              </>
            ))}
          </dl>
          {answer.total[0] > 0 && <Lines answer={answer} metric={metric} />}
        </>
      )}
    </aside>
  );
}

export function Details(): VNode {
  return usePage().state.picked === '' ? <Suspects /> : <PickedFunction />;
}
