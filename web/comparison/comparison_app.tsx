import type { VNode } from 'preact';

import type { ChangeBox, Comparison } from '../answers';
import { Cell, Grid, Heading } from '../parts/grid';
import { useAddressState } from '../state';
import { ChangeFlame } from './change_flame';

export function ComparisonApp({ comparison }: { comparison: Comparison }): VNode {
  const [state, update] = useAddressState();
  const hasFindings = comparison.rows.some((row) => row.isFinding);
  const showsNoise = state.noise || !hasFindings;
  const isDark = matchMedia('(prefers-color-scheme: dark)').matches;
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';

  const matches = ({ label }: { label: string }): boolean =>
    label.toLowerCase().includes(state.search.toLowerCase());
  const rows = comparison.rows.filter((row) => (row.isFinding || showsNoise) && matches(row));
  const isPicked = (box: ChangeBox): boolean => box.label === state.picked;
  return (
    <>
      <header>
        <h1>{comparison.title}</h1>
      </header>
      <div class="buttons comparison-bar">
        <input
          type="search"
          aria-label="Search"
          placeholder="Search"
          value={state.search}
          onInput={(event) => update({ search: event.currentTarget.value, picked: '' }, true)}
        />
        <button type="button" onClick={() => update({ path: '', picked: '', search: '' })}>
          Show all
        </button>
        <label>
          <input
            type="checkbox"
            checked={showsNoise}
            disabled={!hasFindings}
            onChange={() => update({ noise: !showsNoise })}
          />
          {hasFindings ? 'List the noise too' : 'Nothing changed by more than the noise'}
        </label>
        {comparison.legend.map(({ colour, meaning }) => (
          <span key={meaning}>
            <span class="swatch" style={{ background: colour }} />
            {meaning}
          </span>
        ))}
      </div>
      <main class="comparison">
        <ChangeFlame
          boxes={comparison.boxes}
          zoomed={state.path === '' ? undefined : comparison.boxes[Number(state.path)]}
          isMarked={state.picked ? isPicked : state.search ? matches : null}
          firstFinding={comparison.rows.find((row) => row.isFinding)?.label}
          onZoom={(position) => update({ path: String(position), picked: '' })}
        />
        <Grid
          label="Changes"
          heading={
            <>
              <Heading kind="wide number">{comparison.isBySelf ? 'Self' : 'Total'} change</Heading>
              <Heading>%</Heading>
              <Heading>Before</Heading>
              <Heading>After</Heading>
              <Heading kind="text">By {comparison.by}</Heading>
            </>
          }
          rows={rows}
          current={rows.findIndex(({ label }) => label === state.picked)}
          onMove={({ label }) => update({ picked: label, path: '' })}
          cellsOf={(row) => (
            <>
              <Cell kind="wide number">{row.change}</Cell>
              <Cell>{row.percent}</Cell>
              <Cell>{row.before}</Cell>
              <Cell>{row.after}</Cell>
              <Cell kind="text">
                {row.label} {!row.isFinding && <span class="faint">(no finding)</span>}
              </Cell>
            </>
          )}
        />
      </main>
      <ul class="faint comparison-notes" aria-label="Notes and problems">
        {comparison.notes.map((note) => (
          <li key={note}>{note}</li>
        ))}
      </ul>
    </>
  );
}
