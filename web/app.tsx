import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';

import type { Overview } from './answers';
import { formatDuration } from './format';
import { handleKey, otherTheme, SHORTCUTS, showHelp } from './keys';
import {
  type Page,
  PageContext,
  selectedTime,
  selectionParameters,
  stackParameters,
  usePage,
} from './page';
import { ProblemsBanner } from './problems_view';
import { useAnswer } from './server';
import { Growth } from './stacks/growth';
import { useAddressState } from './state';
import { TABS, Toolbar } from './tabs';
import { SelectionBar } from './timeline/selection_bar';
import { Timeline } from './timeline/timeline';

function Header(): VNode {
  const page = usePage();
  const { files, system, from, to } = page.overview;
  return (
    <header>
      <h1 title={files.join('\n')}>{files[0] ?? 'Tracelode'}</h1>
      <span class="faint">{[formatDuration(to - from), system].filter(Boolean).join(' · ')}</span>
      <ProblemsBanner />
      <button type="button" onClick={() => page.update(otherTheme(page))}>
        {page.isDark ? 'Light' : 'Dark'}
      </button>
      <button type="button" onClick={showHelp}>
        Help
      </button>
    </header>
  );
}

function Help(): VNode {
  return (
    <dialog aria-label="Help">
      <form method="dialog">
        <button class="close" aria-label="Close">
          ×
        </button>
      </form>
      <h2>Mouse</h2>
      <p>
        On the timeline, drag to select, and drag an edge to move it. Ctrl and the wheel zoom, and
        Shift and the wheel move. Click a marker to select its time, or a name to select its thread;
        Ctrl-click adds another.
      </p>
      <p>
        In the flame chart, click a call or slice to select its time. In a flame graph, click to
        pick a function and double-click to zoom. The browser's Back button undoes any step.
      </p>
      <h2>Keys</h2>
      <dl>
        {SHORTCUTS.map(({ keys, meaning }) => (
          <>
            <dt>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </>
        ))}
      </dl>
    </dialog>
  );
}

/** Sets how much of the window the timeline may take. */
function Splitter({
  share,
  onChange,
}: {
  share: number;
  onChange: (share: number) => void;
}): VNode {
  const STEP = 5;
  const change = (wanted: number): void => onChange(Math.min(Math.max(Math.round(wanted), 10), 80));
  return (
    <div
      class="splitter"
      role="separator"
      aria-label="Height of the timeline"
      aria-valuenow={share}
      tabIndex={0}
      onKeyDown={({ key }) =>
        change(share + (key === 'ArrowDown' ? STEP : key === 'ArrowUp' ? -STEP : 0))
      }
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) &&
        change((100 * event.clientY) / innerHeight)
      }
    />
  );
}

function usePrefersDark(): boolean {
  const [preference] = useState(() => matchMedia('(prefers-color-scheme: dark)'));
  const [prefersDark, setPrefersDark] = useState(preference.matches);
  useEffect(
    () => preference.addEventListener('change', (event) => setPrefersDark(event.matches)),
    [],
  );
  return prefersDark;
}

export function App({ overview }: { overview: Overview }): VNode {
  const [state, update] = useAddressState();
  const [timelineShare, setTimelineShare] = useState(innerHeight < 800 ? 32 : 40);
  const prefersDark = usePrefersDark();
  const tab = TABS.find(({ id }) => id === state.tab) ?? TABS[0];
  const isDark = state.theme === '' ? prefersDark : state.theme === 'dark';
  const page: Page = { overview, state, update, isDark, windows: [] };
  const marked = useAnswer('windows', state.during.length === 0 ? null : selectionParameters(page));
  page.windows = marked.answer?.windows ?? [];
  const stacks = tab.metric
    ? { ...selectionParameters(page), metric: tab.metric }
    : stackParameters(page);
  page.digest = useAnswer('digest', stacks).answer;
  // Before the canvases read their colours, which an effect of this component would be too late for.
  document.documentElement.dataset.theme = page.isDark ? 'dark' : 'light';
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => handleKey(page, event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  });

  const changes =
    useAnswer('changes', selectedTime(page) && selectionParameters(page)).answer?.changes ?? [];
  return (
    <PageContext.Provider value={page}>
      <div class="top" style={{ maxHeight: `${timelineShare}vh` }}>
        <Header />
        <Timeline changes={changes} />
      </div>
      <Splitter share={timelineShare} onChange={setTimelineShare} />
      <SelectionBar />
      <Toolbar tab={tab} />
      {tab.isOfMetric && <Growth changes={changes} />}
      <main aria-label={tab.title}>
        <tab.View />
      </main>
      <Help />
    </PageContext.Provider>
  );
}
