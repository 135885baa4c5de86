import type { VNode } from 'preact';

import { formatCount, formatCountOf } from './format';
import { usePage } from './page';
import { Empty } from './parts/controls';

export function ProblemsBanner(): VNode {
  const { overview, update } = usePage();
  const { problems } = overview;
  if (problems.length === 0) return <span class="problems faint">No problems found</span>;
  return (
    <button
      type="button"
      class="problems warning"
      onClick={() => update({ tab: 'problems', path: '' })}
    >
      ⚠ {formatCountOf(problems.length, 'problem')}:{' '}
      {problems.map(({ kind, count }) => `${kind} ${formatCount(count)}`).join(', ')}
    </button>
  );
}

export function ProblemsView(): VNode {
  const { problems } = usePage().overview;
  if (problems.length === 0) return <Empty title="The trace has no known problems" />;
  return (
    <div class="problem-list">
      {problems.map(({ kind, count, message }) => (
        <article key={kind}>
          <h3>
            {kind}: {formatCount(count)}
          </h3>
          <p>{message}</p>
        </article>
      ))}
    </div>
  );
}
