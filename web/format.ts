import type { Metric, Name, Unit, Weight } from './answers';

// Amounts read as they do in 'tracelode report'.

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

export function formatCountOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 0) return `−${formatBytes(-bytes)}`;
  if (bytes < 1024) return `${bytes} B`;
  const units = ['KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), units.length);
  return `${(bytes / 1024 ** power).toFixed(1)} ${units[power - 1]}`;
}

export function formatChange(amount: number, format = formatBytes): string {
  return amount > 0 ? `+${format(amount)}` : format(amount);
}

export function formatOf(curve: { isCount: boolean }): (amount: number) => string {
  return curve.isCount ? formatCount : formatBytes;
}

export function formatDuration(nanoseconds: number): string {
  for (const [name, size] of [
    ['s', 1e9],
    ['ms', 1e6],
    ['µs', 1e3],
  ] as const) {
    const value = nanoseconds / size;
    if (Math.abs(value) >= 1) return `${value.toFixed(Math.abs(value) < 100 ? 2 : 1)} ${name}`;
  }
  return nanoseconds === 0 ? '0' : `${nanoseconds} ns`;
}

/** With enough decimals to tell apart times that are `step` apart. */
export function formatTime(nanoseconds: number, step = 1e3): string {
  const decimals = Math.min(Math.max(Math.ceil(9 - Math.log10(step) - 1e-9), 0), 9);
  return `${(nanoseconds / 1e9).toFixed(decimals)} s`;
}

export function formatPercent(part: number, whole: number): string {
  return whole === 0 ? '-' : `${((100 * part) / whole).toFixed(1)}%`;
}

export function formatAmount(amount: number, unit: Unit): string {
  if (unit === 'bytes') return formatBytes(amount);
  return unit === 'ns' ? formatDuration(amount) : formatCount(amount);
}

function formatWithNoun(amount: number, unit: Unit): string {
  return unit === 'bytes' || unit === 'ns'
    ? formatAmount(amount, unit)
    : formatCountOf(amount, unit.slice(0, -1));
}

/** "80.0 MiB ± 1.2 MiB (64 blocks)", or "1.50 s (100.0 ms runnable)" */
export function formatWeight([value, detail, error]: Weight, metric: Metric): string {
  const amount =
    formatWithNoun(value, metric.unit) +
    (error > 0 ? ` ± ${formatAmount(error, metric.unit)}` : '');
  if (detail === 0) return amount;
  const part = metric.detailUnit === metric.unit ? ` ${metric.detailName}` : '';
  return `${amount} (${formatWithNoun(detail, metric.detailUnit)}${part})`;
}

export function fileName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

/** An offset, or a run of them. It says nothing without its module. */
export function isNameless({ name }: Pick<Name, 'name'>): boolean {
  return name.startsWith('0x') || name === '[unnamed]';
}

/** A native function without its template arguments and parameters, which can run to pages. */
export function shortName(whole: Pick<Name, 'name' | 'module'>): string {
  const { name, module } = whole;
  if (module === undefined) return name;
  if (isNameless(whole)) return `${module}!${name}`;
  if (/\boperator\b/.test(name)) return name;
  let depth = 0;
  let short = '';
  for (const character of name.replaceAll('(anonymous namespace)::', '')) {
    if (character === '<' && depth === 0) short += '<…>';
    if (character === '<' || character === '(') depth += 1;
    if (depth === 0) short += character;
    if (character === '>' || character === ')') depth -= 1;
  }
  return depth === 0 && /^\w/.test(short) ? short : name;
}
