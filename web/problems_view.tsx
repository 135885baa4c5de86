import type { VNode } from 'preact';

import { formatCount, formatCountOf } from './format';
import { usePage } from './page';
import { Empty } from './parts/controls';

/** One sentence, and only if a problem bears on what is shown. */
export function ProblemsBanner(): VNode {
  const { overview, digest, update } = usePage();
  const { problems } = overview;
  if (problems.length === 0) return <span class="problems faint">No problems found</span>;
  const [first, ...others] = problems.filter(({ kind }) => digest?.problems.includes(kind));
  const more = others.length === 0 ? '' : `, and ${formatCountOf(others.length, 'more problem')}`;
  return (
    <button
      type="button"
      class={`problems ${first ? 'warning' : 'link faint'}`}
      title={first?.message}
      onClick={() => update({ tab: 'problems' })}
    >
      {first ? `⚠ ${first.cause}: ${formatCount(first.count)}${more}.` : 'What the trace lacks'}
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
