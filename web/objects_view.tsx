import type { VNode } from 'preact';

import type { KeeperPath, Objects, ScriptPlace, Snapshot } from './answers';
import {
  fileName,
  formatBytes,
  formatChange,
  formatCount,
  formatCountOf,
  formatDuration,
} from './format';
import { selectionParameters, usePage } from './page';
import { Choice, Empty, Failure } from './parts/controls';
import { Cell, Grid, Heading } from './parts/grid';
import { useAnswer } from './server';

interface ClassRow extends ScriptPlace {
  name: string;
  /** The amount by which the rows are ranked. */
  bytes: number;
  cells: string[];
}

function Place({ url, line }: ScriptPlace): VNode | null {
  if (url === null) return null;
  return (
    <span class="faint" title={url}>
      {' '}
      {fileName(url)}:{line}
    </span>
  );
}

function Path({ path }: { path: KeeperPath }): VNode {
  return (
    <section class="keeper">
      <h3>{formatBytes(path.bytes)}, kept by</h3>
      <ol>
        {path.steps.map((step, index) => (
          <li key={index}>
            {step.label}
            <Place {...step} />
            {step.count > 1 && <b> × {formatCount(step.count)}</b>}
          </li>
        ))}
      </ol>
      {path.allocated_by.map((maker) => (
        <p key={maker.function}>
          Allocated by {maker.function}: at least {formatCount(maker.least_count)} of{' '}
          {formatCountOf(path.sampled_count, 'sampled object')}.
        </p>
      ))}
    </section>
  );
}

function Keepers({ answer }: { answer: Objects }): VNode {
  const { state, update } = usePage();
  const objects = answer.growth ? 'the new objects' : 'the most';
  return (
    <aside aria-label="Keepers" class="keepers">
      <div class="buttons">
        <b>Who keeps {state.retainers === '' ? objects : state.retainers}</b>
        {state.retainers !== '' && (
          <button
            type="button"
            class="close"
            aria-label="Close"
            onClick={() => update({ retainers: '' })}
          >
            ×
          </button>
        )}
      </div>
      {answer.paths.map((path, index) => (
        <Path key={index} path={path} />
      ))}
    </aside>
  );
}

function SnapshotChoices({ shown }: { shown: Snapshot }): VNode {
  const { overview, state, update } = usePage();
  const titleOf = ({ name, time_ns: time, thread }: Snapshot): string =>
    `${name} at ${formatDuration(time)}, ${thread.site ?? thread.process}`;
  const earlier = overview.snapshots.filter(
    ({ time_ns: time, thread }) => time < shown.time_ns && thread.tid === shown.thread.tid,
  );
  return (
    <>
      <Choice
        label="Snapshot"
        value={String(shown.number)}
        options={overview.snapshots.map((one) => [String(one.number), titleOf(one)])}
        onChoose={(snapshot) => update({ snapshot, since: '', retainers: '' })}
      />
      {earlier.length > 0 && (
        <Choice
          label="Objects"
          value={state.since}
          options={[
            ['', 'All objects'],
            ...earlier.map((one): [string, string] => [
              String(one.number),
              `New since ${titleOf(one)}`,
            ]),
          ]}
          onChoose={(since) => update({ since, retainers: '' })}
        />
      )}
    </>
  );
}

function rowsOf({ classes, growth }: Objects): ClassRow[] {
  if (growth) {
    return growth.classes.map((row) => ({
      ...row,
      bytes: Math.max(row.bytes_after - row.bytes_before, 0),
      cells: [
        formatChange(row.bytes_after - row.bytes_before),
        formatBytes(row.new_bytes),
        formatCount(row.new_count),
      ],
    }));
  }
  return classes.map((row) => ({
    ...row,
    bytes: row.retained_bytes,
    cells: [formatBytes(row.retained_bytes), formatBytes(row.self_bytes), formatCount(row.count)],
  }));
}

export function ObjectsView(): VNode {
  const page = usePage();
  const { snapshot, since, retainers, classSearch: search } = page.state;
  const hasSnapshots = page.overview.snapshots.length > 0;
  const { answer, error } = useAnswer(
    'objects',
    hasSnapshots ? { ...selectionParameters(page), snapshot, since, retainers } : null,
  );
  if (error !== undefined) return <Failure error={error} />;
  if (!hasSnapshots) {
    return (
      <Empty title="The trace has no heap snapshot">
        <p>Record Node or Chromium with --heap-graph, or open a .heapsnapshot.</p>
      </Empty>
    );
  }
  if (!answer) return <Empty title="Working…" />;
  const shown = page.overview.snapshots.find(({ number }) => number === answer.snapshot);
  if (answer.snapshot === null || !shown)
    return <Empty title="No heap snapshot is inside this selection or after it" />;

  const rows = rowsOf(answer).filter(({ name }) =>
    name.toLowerCase().includes(search.toLowerCase()),
  );
  const titles = answer.growth ? ['Change', 'New', 'New objects'] : ['Retained', 'Self', 'Objects'];
  return (
    <div class="view">
      <div class="summary snapshot-bar">
        <SnapshotChoices shown={shown} />
        <output aria-label="Total">
          <b>{formatBytes(answer.total_bytes)}</b> in {formatCountOf(answer.total_count, 'object')}
        </output>
        {answer.detached_count > 0 && (
          <button
            type="button"
            class="link warning"
            onClick={() => page.update({ retainers: 'Detached *' })}
          >
            {formatBytes(answer.detached_bytes)} in detached DOM trees
          </button>
        )}
      </div>
      <div class="with-aside">
        <Grid
          label="Classes"
          rows={rows}
          current={rows.findIndex(({ name }) => name === retainers)}
          onMove={({ name }) => page.update({ retainers: name }, true)}
          heading={
            <>
              {titles.map((title) => (
                <Heading key={title} kind="wide number">
                  {title}
                </Heading>
              ))}
              <Heading kind="text">Class</Heading>
            </>
          }
          cellsOf={(row) => (
            <>
              {row.cells.map((cell, index) => (
                <Cell
                  key={index}
                  kind="wide number"
                  share={index === 0 ? row.bytes / answer.total_bytes : 0}
                >
                  {cell}
                </Cell>
              ))}
              <Cell kind="text">
                {row.name}
                <Place {...row} />
              </Cell>
            </>
          )}
        />
        <Keepers answer={answer} />
      </div>
    </div>
  );
}
