import { useCallback, useEffect, useRef, useState } from 'preact/hooks';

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

  theme: '',
};

export type State = typeof DEFAULTS;

/** A gesture passes `isFleeting`, so that only where it rests becomes a step of the history. */
export type Update = (change: Partial<State>, isFleeting?: boolean) => void;

/** Their values may hold commas, so the key is repeated. */
const TEXT_LISTS = new Set(['during', 'allocator']);

export function encode(parameters: Parameters): string {
  const parts: string[] = [];
  for (const [key, value] of Object.entries(parameters)) {
    if (value === undefined || value === null || value === false) continue;
    const texts =
      Array.isArray(value) && TEXT_LISTS.has(key) ? value : [value === true ? 1 : value];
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
    else if (Array.isArray(usual))
      state[key] = text.split(',').map(Number).filter(Number.isInteger);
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

  useEffect(() => {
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
