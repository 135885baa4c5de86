import { type Page, shownTime } from './page';
import { whoAllocated } from './stacks/growth';
import type { State } from './state';
import { KEYED_TABS, TABS } from './tabs';
import { panned, zoomed, zoomedToSelection } from './timeline/scale';

interface Shortcut {
  keys: string[];
  meaning: string;
  /** It gets the key's position in `keys`, and returns the change to make, if any. */
  act: (page: Page, which: number) => Partial<State> | null | undefined;
  /** It is often held down. */
  repeats?: boolean;
}

function focusOn(selector: string): undefined {
  document.querySelector<HTMLElement>(selector)?.focus();
  return undefined;
}

function movedCursor(page: Page, direction: number): Partial<State> {
  const STEPS = 100;
  const { from, to } = shownTime(page);
  const cursor = (page.state.cursor ?? (from + to) / 2) + (direction * (to - from)) / STEPS;
  return { cursor: Math.round(Math.min(Math.max(cursor, from), to)) };
}

function edgeAtCursor(
  { state: { cursor, from, to } }: Page,
  isEnd: boolean,
): Partial<State> | null {
  if (cursor === null) return null;
  if (isEnd) return { from: from !== null && from < cursor ? from : null, to: cursor };
  return { from: cursor, to: to !== null && to > cursor ? to : null };
}

function nextMetric({ overview, state }: Page): Partial<State> {
  const names = overview.metrics.filter((metric) => metric.isRecorded).map(({ name }) => name);
  return {
    metric: names[(names.indexOf(state.metric) + 1) % names.length] ?? state.metric,
    path: '',
  };
}

function undoNarrowest({ state }: Page): Partial<State> {
  const searchKey = TABS.find(({ id }) => id === state.tab)?.searchKey;
  const steps: [boolean, Partial<State>][] = [
    [state.picked !== '', { picked: '' }],
    [state.path !== '' && state.tab === 'flame', { path: '' }],
    [state.low !== '' && state.tab === 'space', { low: '', high: '' }],
    [searchKey !== undefined && state[searchKey] !== '', { [searchKey ?? 'search']: '' }],
    [state.focus !== '', { focus: '' }],
    [state.from !== null || state.to !== null, { from: null, to: null }],
  ];
  return (
    steps.find(([applies]) => applies)?.[1] ?? {
      threads: [],
      processes: [],
      during: [],
      cursor: null,
    }
  );
}

export function otherTheme({ isDark }: Page): Partial<State> {
  return { theme: isDark ? 'light' : 'dark' };
}

export function showHelp(): undefined {
  document.querySelector('dialog')?.showModal();
  return undefined;
}

export const SHORTCUTS: Shortcut[] = [
  {
    keys: TABS.slice(0, KEYED_TABS).map((_, index) => String(index + 1)),
    meaning: 'Choose a view',
    act: (_, which) => ({ tab: (TABS[which] ?? TABS[0]).id }),
  },
  {
    keys: ['v'],
    meaning: 'Go to the view, where the arrows move and Enter opens or zooms',
    act: () => focusOn('main [tabindex="0"]'),
  },
  { keys: ['m'], meaning: 'Next metric', act: nextMetric },
  { keys: ['h'], meaning: 'Who allocated the heap in the selection?', act: whoAllocated },
  {
    keys: ['j'],
    meaning: 'Scripts only, or all frames',
    act: ({ state }) => ({ frames: state.frames === 'scripts' ? '' : 'scripts', path: '' }),
  },
  { keys: ['/'], meaning: 'Search', act: () => focusOn('input[type="search"]') },
  {
    keys: ['f'],
    meaning: 'Focus on the picked function',
    act: ({ state }) => (state.picked === '' ? null : { focus: state.picked, path: '' }),
  },
  {
    keys: ['w', 's'],
    meaning: 'Zoom the timeline in or out',
    repeats: true,
    act: (page, which) => zoomed(page, which === 0 ? 0.8 : 1.25, page.state.cursor),
  },
  {
    keys: ['a', 'd'],
    meaning: 'Move it left or right',
    repeats: true,
    act: (page, which) => panned(page, which === 0 ? -0.1 : 0.1),
  },
  {
    keys: ['z', '0'],
    meaning: 'Show the selection, or the whole trace',
    act: (page, which) =>
      which === 0 ? zoomedToSelection(page) : { viewFrom: null, viewTo: null },
  },
  {
    keys: [',', '.'],
    meaning: 'Move the cursor',
    repeats: true,
    act: (page, which) => movedCursor(page, which === 0 ? -1 : 1),
  },
  {
    keys: ['[', ']'],
    meaning: 'Begin or end the selection at the cursor',
    act: (page, which) => edgeAtCursor(page, which === 1),
  },
  { keys: ['Escape'], meaning: 'Widen the view by one step', act: undoNarrowest },
  { keys: ['t'], meaning: 'Light or dark', act: otherTheme },
  { keys: ['?'], meaning: 'This help', act: showHelp },
];

export function handleKey(page: Page, event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  // Many keyboards type brackets with AltGr, which also reads as Ctrl and Alt.
  const isChord =
    (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState('AltGraph');
  if (isChord || target.closest('dialog')) return;
  if (target.matches('input[type="search"]')) {
    if (event.key === 'Enter' || event.key === 'Escape') target.blur();
    return;
  }
  const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(event.key));
  if (!shortcut) return;
  event.preventDefault();
  const change = shortcut.act(page, shortcut.keys.indexOf(event.key));
  if (change) page.update(change, shortcut.repeats);
}
