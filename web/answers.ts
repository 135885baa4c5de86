// What the server sends. Times are nanoseconds from the trace's start.

export type Unit = 'samples' | 'ns' | 'bytes' | 'blocks' | 'ranges' | 'events';

export type Weight = [value: number, detail: number, error: number];

export interface Span {
  from: number;
  to: number;
}

export interface Metric {
  name: string;
  meaning: string;
  unit: Unit;
  detailName: string;
  detailUnit: Unit;
  /** These four say which of the toolbar's filters it heeds. */
  isOfHeap: boolean;
  hasIdle: boolean;
  hasWaitParts: boolean;
  hasOpenWaits: boolean;
  /** It is the trace's best answer to who made memory grow. */
  showsGrowth: boolean;
  recordFlag: string;
  isRecorded: boolean;
}

export interface Thread {
  id: number;
  label: string;
  samples: number;
  waits: number;
  memoryEvents: number;
  markerLanes: number;
}

export interface Process {
  id: number;
  label: string;
  command: string;
  samples: number;
  threads: Thread[];
}

export interface Curve {
  id: number;
  process: number;
  name: string;
  isRelative: boolean;
  isCount: boolean;
  isOfSnapshots: boolean;
}

export interface Snapshot {
  number: number;
  name: string;
  time_ns: number;
  thread: { tid: number; process: string; site: string | null };
}

export interface ScriptPlace {
  url: string | null;
  line: number | null;
}

export interface KeeperPath {
  bytes: number;
  steps: ({ label: string; count: number } & ScriptPlace)[];
  sampled_count: number;
  allocated_by: { function: string; least_count: number }[];
}

/** As `objects --json` has it. */
export interface Objects {
  snapshot: number;
  total_count: number;
  total_bytes: number;
  detached_count: number;
  detached_bytes: number;
  classes: ({
    name: string;
    count: number;
    self_bytes: number;
    retained_bytes: number;
  } & ScriptPlace)[];
  growth: {
    classes: ({
      name: string;
      bytes_before: number;
      bytes_after: number;
      new_count: number;
      new_bytes: number;
    } & ScriptPlace)[];
  } | null;
  paths: KeeperPath[];
}

export interface Overview extends Span {
  files: string[];
  system: string;
  hasIdleSamples: boolean;
  hasAddressSpaces: boolean;
  hasMarkers: boolean;
  activities: { name: string; colour: string }[];
  metrics: Metric[];
  allocators: string[];
  processes: Process[];
  curves: Curve[];
  snapshots: Snapshot[];
  problems: { kind: string; count: number; message: string; cause: string }[];
}

/** Percents of each bucket. An array is empty if all would be 0. */
export interface ActivityTrack {
  id: number;
  running: number[][];
  blocked: number[];
  runnable: number[];
}

export interface MarkerBar extends Span {
  name: string;
  lane: number;
  count: number;
}

export interface CurveTrack {
  id: number;
  low: (number | null)[];
  high: (number | null)[];
  snapshots: number[];
}

export interface Tracks extends Span {
  threads: ActivityTrack[];
  processes: ActivityTrack[];
  markers: { id: number; bars: MarkerBar[] }[];
  curves: CurveTrack[];
}

export interface Change {
  id: number;
  bytes: number;
  nextSnapshot?: number;
  nextBytes?: number;
}

/** A function, or a process at the root of a tree. */
export interface Name {
  key: string;
  name: string;
  activity: number;
  module?: string;
  place?: string;
  matches?: boolean;
  inlined?: 'always' | 'sometimes';
}

export interface Totals {
  metric: string;
  total: Weight;
  totalText: string;
  shown: Weight;
  notes: string[];
  focus?: Name;
}

export interface TreeAnswer extends Totals {
  base: Weight;
  path: number[];
  names: Name[];
  nodes: {
    name: (number | null)[];
    depth: number[];
    lighter: number[];
    value: number[];
    detail: number[];
    error: number[];
    self: number[];
  };
}

export interface FunctionRow extends Name {
  self: Weight;
  total: Weight;
}

export interface FunctionAnswer extends FunctionRow {
  metric: string;
  whole: Weight;
  lines: { file: string; line: number; self: number; total: number }[];
  tiers: { name: string; total: number }[];
}

export interface RowWeight {
  self: number;
  total: number;
}

interface Annotation extends FunctionRow {
  metric: string;
  unplaced: RowWeight;
  remarks: string[];
}

export interface SourceAnswer extends Annotation {
  files: { file: string; proof: string; read_from: string | null; note: string | null }[];
  lines: (RowWeight & { file: string; line: number; text: string | null })[];
}

export interface Instruction extends RowWeight {
  block: number;
  address: string;
  bytes: string;
  text: string;
  own: boolean;
  file?: string;
  line?: number;
  source?: string;
  inlined?: string;
  callee?: string;
}

export interface AssemblyAnswer extends Annotation {
  blocks: (RowWeight & {
    owner: string;
    tier: string | null;
    processor: string;
    address: string;
    size: number;
  })[];
  instructions: Instruction[];
}

export interface History extends Name, Span {
  measure: 'bytes' | 'percent';
  values: number[];
}

export interface MarkerList {
  count: number;
  nameCount: number;
  names: { provider: string; name: string; count: number; intervals: number; duration: number }[];
  markers: (Span & {
    name: string;
    thread: string;
    process: number;
    stack: number | null;
    fields: string[];
  })[];
}

export interface Digest {
  metric: string;
  total: number;
  /** Only for a browser's samples. */
  labels: { name: string; weight: number }[];
  /** What else the metric can be listed by, such as "file", and the heaviest of those. */
  subject: string;
  subjects: { name: string; weight: number }[];
  /** The kinds of those that bear on these stacks. */
  problems: string[];
}

/** A slice, or with an empty category a marker. It stands for `count` that begin in its pixel. */
export interface ChartBar extends Span {
  name: string;
  category: string;
  count: number;
  fields: string[];
}

export interface Chart extends Span {
  thread: number;
  sampleCount: number;
  drawnCount: number;
  isCut: boolean;
  names: Name[];
  calls: { name: number[]; depth: number[]; from: number[]; to: number[]; at: number[] };
  lanes: { track: string; bars: ChartBar[] }[];
}

/** Addresses are hexadecimal text. */
export interface Cell {
  low: string;
  high: string;
  size: number;
  width: number;
  reserved: number;
  committed: number;
  images: number;
  pieces: number;
  owner?: {
    since: number;
    thread: string;
    stack: number | null;
    isDiscarded: boolean;
    commitStack?: number | null;
  };
}

export interface Space {
  id: number;
  time: number;
  reserved: number;
  committed: number;
  images: number;
  free: number;
  largestFree: number;
  largestFreeAt: string;
  regionCount: number;
  holeCount: number;
  failedCallCount: number;
  knowsFailedCalls: boolean;
  blame: { stack: number | null; regions: number; bytes: number; splitBytes: number }[];
  failedCalls: {
    stack: number | null;
    time: number;
    call: string;
    error: string;
    size: number;
    largestFree: number;
  }[];
  cells: Cell[];
}

/** Its place and width are shares of the whole graph. */
export interface ChangeBox {
  depth: number;
  left: number;
  width: number;
  text: string;
  label: string;
  weight: string;
  colour: string;
}

export interface Comparison {
  title: string;
  by: string;
  isBySelf: boolean;
  notes: string[];
  legend: { colour: string; meaning: string }[];
  boxes: ChangeBox[];
  rows: {
    label: string;
    isFinding: boolean;
    change: string;
    percent: string;
    before: string;
    after: string;
  }[];
}

export interface Answers {
  objects: Objects | { snapshot: null };
  comparison: Comparison;
  overview: Overview;
  timeline: Tracks;
  changes: { changes: Change[] };
  rise: Partial<Span>;
  windows: { windows: Span[] };
  digest: Digest;
  chart: Chart;
  call: Span;
  tree: TreeAnswer;
  functions: Totals & { count: number; functions: FunctionRow[] };
  scripts: { metric: string; functions: (Name & { weight: number })[] };
  function: FunctionAnswer;
  code: SourceAnswer | AssemblyAnswer;
  history: History;
  stack: { functions: Name[] };
  markers: MarkerList;
  space: { spaces: { id: number; label: string }[]; note?: string; space?: Space };
}
