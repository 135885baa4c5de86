import { useCallback, useLayoutEffect, useRef, useState } from 'preact/hooks';

export type Parameters = Record<
  string,
  string | number | boolean | null | undefined | readonly (string | number)[]
>;

// All that the page shows follows from these, and they are kept in the address. Most are also the
// server's parameters.
const DEFAULTS = {
  tab: 'flame',
  metric: 'cpu',
  from: null as number | null,
  to: null as number | null,
  threads: [] as number[],
  processes: [] as number[],
  during: [] as string[],
  allocator: [] as string[],
  idle: false,
  openWaits: false,
  state: '',

  frames: '',
  lines: false,
  search: '',
  focus: '',
  picked: '',
  path: '',
  sort: '',
  /** The ids of the tree rows that the user has opened, and negated those closed. */
  toggledRows: [] as number[],
  markerSearch: '',
  markerSort: '',
  noise: false,
  assembly: false,
  whole: false,

  viewFrom: null as number | null,
  viewTo: null as number | null,
  cursor: null as number | null,
  flipped: [] as number[],
  unabridged: [] as number[],
  allProcesses: false,

  space: '',
  low: '',
  high: '',
  toScale: false,

  snapshot: '',
  since: '',
  retainers: '',
  classSearch: '',

  theme: '',
};

export type State = typeof DEFAULTS;

/** A gesture passes `isFleeting`, so that only where it rests becomes a step of the history. */
export type Update = (change: Partial<State>, isFleeting?: boolean) => void;

/** Their values may hold commas, so the key is repeated. */
const TEXT_LISTS = new Set(['during', 'allocator']);

/** Thousands of ids would not fit an address. Bit B of digit D of a bitmap stands for 4D + B. */
const ID_LISTS = new Set(['threads', 'processes']);

function encodeIds(ids: number[]): string {
  const LONGEST_LIST = 200;
  const list = ids.join();
  if (list.length <= LONGEST_LIST) return list;
  const digits: number[] = [];
  for (const id of ids) digits[id >> 2] = (digits[id >> 2] ?? 0) | (1 << (id & 3));
  const bitmap = `x${Array.from(digits, (digit = 0) => digit.toString(16)).join('')}`;
  return bitmap.length < list.length ? bitmap : list;
}

function decodeNumbers(text: string): number[] {
  if (!text.startsWith('x')) return text.split(',').map(Number).filter(Number.isInteger);
  return Array.from(text.slice(1)).flatMap((digit, position) =>
    [0, 1, 2, 3].filter((bit) => (parseInt(digit, 16) >> bit) & 1).map((bit) => 4 * position + bit),
  );
}

export function encode(parameters: Parameters): string {
  const parts: string[] = [];
  for (const [key, value] of Object.entries(parameters)) {
    if (value === undefined || value === null || value === false) continue;
    let texts: unknown[] = [value === true ? 1 : value];
    if (Array.isArray(value) && TEXT_LISTS.has(key)) texts = value;
    if (Array.isArray(value) && ID_LISTS.has(key)) texts = [encodeIds(value)];
    for (const text of texts.map(String).filter((one) => one !== '')) {
      parts.push(`${key}=${encodeURIComponent(text).replaceAll('%2C', ',')}`);
    }
  }
  return parts.join('&');
}

function decode(fragment: string): State {
  const given = new URLSearchParams(fragment.slice(1));
  const state: Parameters = { ...DEFAULTS };
  for (const [key, usual] of Object.entries(DEFAULTS)) {
    const text = given.get(key);
    if (text === null || text === '') continue;
    if (TEXT_LISTS.has(key)) state[key] = given.getAll(key);
    else if (Array.isArray(usual)) state[key] = decodeNumbers(text);
    else if (usual === null) state[key] = Number.isInteger(Number(text)) ? Number(text) : null;
    else state[key] = typeof usual === 'boolean' ? text === '1' : text;
  }
  return state as State;
}

function save(state: State): void {
  const changed = Object.entries(state).filter(
    ([key, value]) => value !== DEFAULTS[key as keyof State],
  );
  const fragment = encode(Object.fromEntries(changed));
  if (fragment !== location.hash.slice(1)) history.pushState(null, '', `#${fragment}`);
}

export function useAddressState(): [State, Update] {
  const REST_MS = 400;
  const [state, setState] = useState(() => decode(location.hash));
  const latest = useRef(state);
  const timer = useRef(0);

  useLayoutEffect(() => {
    const restore = (): void => {
      clearTimeout(timer.current);
      setState((latest.current = decode(location.hash)));
    };
    addEventListener('popstate', restore);
    return () => removeEventListener('popstate', restore);
  }, []);

  const update = useCallback<Update>((change, isFleeting = false) => {
    setState((latest.current = { ...latest.current, ...change }));
    clearTimeout(timer.current);
    if (isFleeting) timer.current = window.setTimeout(() => save(latest.current), REST_MS);
    else save(latest.current);
  }, []);
  return [state, update];
}

export function toggled(list: number[], item: number): number[] {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}
