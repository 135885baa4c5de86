import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

import type { Name } from '../answers';
import { fileName, formatCount, isNameless, shortName } from '../format';
import { usePage } from '../page';
import { useAnswer } from '../server';
import { Swatch } from './controls';

export function isFunction(name: Name): boolean {
  return !name.key.startsWith('p');
}

/** On one line. */
export function FunctionName({ name }: { name: Name }): VNode {
  const { overview } = usePage();
  const origin = name.place === undefined ? name.module : fileName(name.place);
  const isOffset = isNameless(name);
  return (
    <span class="name" title={[name.name, name.module, name.place].filter(Boolean).join('\n')}>
      {isFunction(name) && <Swatch colour={overview.activities[name.activity]?.colour} />}
      <span class={name.matches ? 'match' : ''}>{shortName(name)}</span>
      {name.inlined && (
        <span class="badge">{name.inlined === 'always' ? 'inlined' : 'partly inlined'}</span>
      )}
      {origin !== undefined && !isOffset && <span class="origin">{origin}</span>}
    </span>
  );
}

/** Nothing left out. */
export function FullName({ name }: { name: Name }): VNode {
  const { overview } = usePage();
  const kind = isFunction(name) ? overview.activities[name.activity]?.name : 'Process';
  const inlined = name.inlined && `${name.inlined} inlined`;
  return (
    <div class="full-name">
      <b>{name.name}</b>
      <div class="faint">
        {[kind, inlined, name.module, name.place].filter(Boolean).join(' · ')}
      </div>
    </div>
  );
}

/** One stack of the trace, innermost first. */
export function Stack({ id, limit = Infinity }: { id: number | null; limit?: number }): VNode {
  const { frames, lines } = usePage().state;
  const { answer, error, isStale } = useAnswer('stack', { stack: id, frames, lines });
  const functions = isStale ? [] : (answer?.functions ?? []);
  const [isWhole, setIsWhole] = useState(false);
  const shown = isWhole ? functions : functions.slice(0, limit);
  return (
    <ol class="stack">
      {shown.map((name, index) => (
        <li key={index}>
          <FunctionName name={name} />
        </li>
      ))}
      {functions.length > shown.length && (
        <li>
          <button type="button" class="link" onClick={() => setIsWhole(true)}>
            … {formatCount(functions.length - shown.length)} more
          </button>
        </li>
      )}
      {error !== undefined && <li role="alert">{error}</li>}
    </ol>
  );
}
