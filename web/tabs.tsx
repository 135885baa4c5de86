import type { VNode } from 'preact';

import type { Overview } from './answers';
import { ChartView } from './chart/chart_view';
import { MarkersView } from './markers_view';
import { ObjectsView } from './objects_view';
import { metricNamed, usePage } from './page';
import { Checkbox, Choice } from './parts/controls';
import { ProblemsView } from './problems_view';
import { SpaceView } from './space/space_view';
import {
  CallTreeView,
  FlameView,
  FunctionsView,
  InvertedView,
  SourceView,
} from './stacks/stack_view';

export interface Tab {
  id: string;
  title: string;
  View: () => VNode;
  isOfMetric?: boolean;
  /** The metric whose problems concern it, if it is not the chosen one. */
  metric?: string;
  /** Each kind of thing has a search of its own, which must not filter the others. */
  searchKey?: 'search' | 'markerSearch' | 'classSearch';
  hasFrames?: boolean;
  /** Without its data, it is listed only while it is shown. */
  hasData?: (overview: Overview) => boolean;
}

const OF_STACKS = { isOfMetric: true, searchKey: 'search', hasFrames: true } as const;

/** The digits choose the first so many. */
export const KEYED_TABS = 9;

export const TABS: [Tab, ...Tab[]] = [
  { id: 'flame', title: 'Flame graph', View: FlameView, ...OF_STACKS },
  { id: 'tree', title: 'Call tree', View: CallTreeView, ...OF_STACKS },
  { id: 'inverted', title: 'Inverted', View: InvertedView, ...OF_STACKS },
  { id: 'functions', title: 'Functions', View: FunctionsView, ...OF_STACKS },
  {
    id: 'chart',
    title: 'Flame chart',
    View: ChartView,
    metric: 'cpu',
    searchKey: 'search',
    hasFrames: true,
  },
  { id: 'source', title: 'Source', View: SourceView, ...OF_STACKS },
  { id: 'markers', title: 'Markers', View: MarkersView, searchKey: 'markerSearch' },
  {
    id: 'space',
    title: 'Address space',
    View: SpaceView,
    metric: 'vm-reserved',
    hasFrames: true,
    hasData: (overview) => overview.hasAddressSpaces,
  },
  {
    id: 'objects',
    title: 'Objects',
    View: ObjectsView,
    metric: 'heap-graph',
    searchKey: 'classSearch',
    hasData: (overview) => overview.snapshots.length > 0,
  },
  { id: 'problems', title: 'Problems', View: ProblemsView, hasData: () => false },
];

function MetricOptions(): VNode {
  const { overview, state, update } = usePage();
  const chosen = metricNamed(overview, state.metric);
  const allocators = [...new Set([...overview.allocators, ...state.allocator])];
  return (
    <>
      <Choice
        label="Metric"
        title={chosen?.meaning}
        value={state.metric}
        options={overview.metrics.map(({ name, meaning, isRecorded }) => [
          name,
          // The closed list has no room for the chosen one's meaning.
          name === state.metric ? name : `${name}: ${isRecorded ? meaning : 'not in this trace'}`,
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
  const { overview, state, update } = usePage();
  const { searchKey } = tab;
  return (
    <div class="toolbar">
      <div role="tablist">
        {TABS.map(
          ({ id, title, hasData }, index) =>
            (id === tab.id || (hasData?.(overview) ?? true)) && (
              <button
                key={id}
                type="button"
                role="tab"
                aria-selected={id === tab.id}
                title={index < KEYED_TABS ? `Key: ${index + 1}` : undefined}
                onClick={() => update({ tab: id })}
              >
                {title}
              </button>
            ),
        )}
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
          <Checkbox
            flag="lines"
            label="Lines"
            reset={{ focus: '', picked: '', path: '', toggledRows: [] }}
          />
        </>
      )}
      {searchKey && (
        <input
          type="search"
          aria-label="Search"
          placeholder="Search ( / )"
          value={state[searchKey]}
          onInput={(event) => update({ [searchKey]: event.currentTarget.value }, true)}
        />
      )}
    </div>
  );
}
