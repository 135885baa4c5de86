// The manual's recipes for many traces, in DuckDB.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { DuckDBInstance } from '@duckdb/node-api';

import * as tracelode from '../support/tracelode.mjs';

const { folder, NEEDS_CORPUS, PROGRAM, PV_X64, report, ROOT, run } = tracelode;

const database = await (await DuckDBInstance.create(':memory:')).connect();
const ask = async (query) => (await database.runAndReadAll(query)).getRowsJS();
const recipes = [
  ...fs
    .readFileSync(path.join(ROOT, 'docs/reference/sql.md'), 'utf8')
    .matchAll(/```sql\n([^`]+)```/g),
].flatMap(([, query]) => (query.includes('read_json') ? query : []));
process.chdir(folder);

// `hot` has 2, 4 and 9 samples of a millisecond, and its row has another id in each.
fs.mkdirSync('runs');
for (const samples of [2, 4, 9]) {
  const lines = Array.from({ length: samples }, (_, i) => `${i + 2}ms sample tid=1 stack=0x1010`);
  const trace = tracelode.scenario(`
    0s js.load pid=100 start=0x1000 name=hot
    0s js.load pid=100 start=0x2000 name=cold
    ${samples === 4 ? '1ms' : '20ms'} sample tid=2 stack=0x2010
    ${lines.join('\n')}`);
  fs.renameSync(trace, `runs/${samples}.etl`);
}

test('the recipe for a folder of tables gives the means over the runs', async () => {
  run(PROGRAM, ['export', 'runs', '--format', 'jsonl', '-o', 'tables/']);
  run(PROGRAM, [
    'export',
    'runs/2.etl',
    '--format',
    'jsonl',
    '-o',
    'tables',
    '--labels',
    'default',
  ]);
  assert.deepEqual(await ask(recipes[0]), [
    ['hot', 5],
    ['cold', 1],
  ]);
});

test('an export to a folder skips the runs that it holds, unless they or the options changed', () => {
  const rewritten = (...options) => {
    const times = () =>
      fs
        .readdirSync('again/samples')
        .map((name) => fs.statSync(`again/samples/${name}`, { bigint: true }).mtimeNs);
    const before = times();
    run(PROGRAM, ['export', 'runs', '--format', 'jsonl', '-o', 'again/', ...options]);
    return times().filter((time, index) => time !== before[index]).length;
  };
  run(PROGRAM, ['export', 'runs', '--format', 'jsonl', '-o', 'again/']);
  assert.equal(rewritten(), 0);
  fs.utimesSync('runs/4.etl', 1, 1);
  assert.equal(rewritten(), 1);
  fs.rmSync(`again/stacks/${fs.readdirSync('again/stacks')[0]}`);
  assert.equal(rewritten(), 1);
  assert.equal(rewritten('--scrub'), 3);
  assert.equal(rewritten(), 3);
});

test('the recipe for one file gives the samples of each run', async () => {
  run(PROGRAM, ['export', 'runs', '--format', 'jsonl', '-o', 'all.jsonl.gz']);
  assert.deepEqual(
    (await ask(recipes[1])).map((row) => Number(row[1])),
    [10, 5, 3],
  );
});

test('every table of real traces loads, with the rows that SQLite has', NEEDS_CORPUS, async () => {
  run(PROGRAM, tracelode.recordLeaks('leaks.tlode'));
  const inSqlite = (query, trace) => JSON.parse(run(PROGRAM, ['sql', '--json', query, trace])).rows;
  for (const trace of ['leaks.tlode', PV_X64]) {
    run(PROGRAM, ['export', trace, '--format', 'jsonl', '-o', 'one.jsonl']);
    run(PROGRAM, ['export', trace, '--format', 'jsonl', '-o', 'real/']);
    await ask("CREATE OR REPLACE TABLE one AS FROM 'one.jsonl'");
    for (const [table, rows] of await ask('SELECT table_name, count(*) FROM one GROUP BY 1')) {
      assert.deepEqual(inSqlite(`SELECT count(*) FROM ${table}`, trace), [[Number(rows)]]);
      await ask(`CREATE OR REPLACE TABLE ${table} AS FROM 'real/${table}/*.jsonl'`);
    }
  }
  // PerfView's count is in the corpus's index.
  const hottest = await ask(`
    SELECT f.name, count(*) AS n FROM samples e
    JOIN stacks s ON (s.trace_id, s.id) = (e.trace_id, e.stack_id)
    JOIN functions f ON (f.trace_id, f.id) = (s.trace_id, s.function_id)
    GROUP BY 1 ORDER BY n DESC LIMIT 1`);
  assert.deepEqual(hottest, [['System.DateTime.GetDatePart', 1856n]]);
  const [[bytes]] = await ask('SELECT sum(estimated_bytes) FROM allocations WHERE end_ns IS NULL');
  const { total } = report('leaks.tlode', '--metric', 'heap-live');
  assert.ok(Math.abs(bytes - total) < 1000, `${bytes} and ${total}`);
});
