import type { VNode } from 'preact';

import { MarkersView } from './markers_view';
import { ObjectsView } from './objects_view';
import { metricNamed, usePage } from './page';
import { Checkbox, Choice } from './parts/controls';
import { ProblemsView } from './problems_view';
import { SpaceView } from './space/space_view';
import { CallTreeView, FlameView, FunctionsView, InvertedView } from './stacks/stack_view';

export interface Tab {
  id: string;
  title: string;
  View: () => VNode;
  isOfMetric?: boolean;
  hasSearch?: boolean;
  hasFrames?: boolean;
}

const OF_STACKS = { isOfMetric: true, hasSearch: true, hasFrames: true };

export const TABS: [Tab, ...Tab[]] = [
  { id: 'flame', title: 'Flame graph', View: FlameView, ...OF_STACKS },
  { id: 'tree', title: 'Call tree', View: CallTreeView, ...OF_STACKS },
  { id: 'inverted', title: 'Inverted', View: InvertedView, ...OF_STACKS },
  { id: 'functions', title: 'Functions', View: FunctionsView, ...OF_STACKS },
  { id: 'markers', title: 'Markers', View: MarkersView, hasSearch: true },
  { id: 'space', title: 'Address space', View: SpaceView, hasFrames: true },
  { id: 'problems', title: 'Problems', View: ProblemsView },
  { id: 'objects', title: 'Objects', View: ObjectsView, hasSearch: true },
];

function MetricOptions(): VNode {
  const { overview, state, update } = usePage();
  const chosen = metricNamed(overview, state.metric);
  const allocators = [...new Set([...overview.allocators, ...state.allocator])];
  return (
    <>
      <Choice
        label="Metric"
        value={state.metric}
        options={overview.metrics.map(({ name, meaning, isRecorded }) => [
          name,
          `${name}: ${isRecorded ? meaning : 'not in this trace'}`,
        ])}
        onChoose={(metric) => update({ metric, path: '' })}
      />
      {chosen?.isOfHeap && allocators.length > 1 && (
        <Choice
          label="Allocator"
          value={state.allocator.length > 1 ? ' ' : (state.allocator[0] ?? '')}
          options={[
            ['', 'All allocators'],
            ...(state.allocator.length > 1
              ? [[' ', state.allocator.join(', ')] as [string, string]]
              : []),
            ...allocators.map((name): [string, string] => [name, name]),
          ]}
          onChoose={(name) => update({ allocator: name === '' ? [] : [name] })}
        />
      )}
      {chosen?.hasIdle && overview.hasIdleSamples && <Checkbox flag="idle" label="Idle" />}
      {chosen?.hasWaitParts && (
        <Choice
          label="Part of each wait"
          value={state.state}
          options={[
            ['', 'Whole waits'],
            ['blocked', 'Blocked'],
            ['runnable', 'Runnable'],
          ]}
          onChoose={(part) => update({ state: part })}
        />
      )}
      {chosen?.hasOpenWaits && <Checkbox flag="openWaits" label="Open waits" />}
    </>
  );
}

export function Toolbar({ tab }: { tab: Tab }): VNode {
  const { state, update } = usePage();
  return (
    <div class="toolbar">
      <div role="tablist">
        {TABS.map(({ id, title }, index) => (
          <button
            key={id}
            type="button"
            role="tab"
            aria-selected={id === tab.id}
            title={`Key: ${index + 1}`}
            onClick={() => update({ tab: id, path: '' })}
          >
            {title}
          </button>
        ))}
      </div>
      {tab.isOfMetric && <MetricOptions />}
      {tab.hasFrames && (
        <>
          <Choice
            label="Frames"
            value={state.frames}
            options={[
              ['', 'All frames'],
              ['no-inline', 'Without inlined'],
              ['merged', 'Unnamed merged'],
              ['scripts', 'Scripts only'],
            ]}
            onChoose={(frames) => update({ frames, path: '' })}
          />
          {/* Each line is then a function, so the functions' numbers change. */}
          <Checkbox flag="lines" label="Lines" reset={{ focus: '', picked: '', path: '' }} />
        </>
      )}
      {tab.hasSearch && (
        <input
          type="search"
          aria-label="Search"
          placeholder="Search ( / )"
          value={state.search}
          onInput={(event) => update({ search: event.currentTarget.value }, true)}
        />
      )}
    </div>
  );
}
