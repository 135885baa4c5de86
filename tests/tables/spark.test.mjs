// The manual's recipe for Spark, in real Spark over 200 runs, against `diff`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { folder, PROGRAM, ROOT, run, scenario } from '../support/tracelode.mjs';

const provided = path.join(PROGRAM, '../../runtimes');
const python = path.join(provided, 'pyspark-4/bin/python');
const RUNS = 100;
process.chdir(folder);

// In `after`, parse has 3 samples more in each run. `rare` is in one run of ten.
function writeRuns(side, extra) {
  fs.mkdirSync(side);
  for (let number = 0; number < RUNS; number++) {
    const counts = [10 + (number % 7) + extra, 5 + (number % 3), number % 10 === 0 ? 2 : 0];
    const samples = counts
      .flatMap((count, index) => Array(count).fill(`0x${index + 1}010`))
      .map((stack, index) => `${number + index + 1}ms sample tid=1 stack=${stack}`);
    const trace = scenario(`
      0s js.load pid=100 start=0x1000 name=parse
      0s js.load pid=100 start=0x2000 name=render
      0s js.load pid=100 start=0x3000 name=rare
      ${samples.join('\n')}`);
    fs.renameSync(trace, `${side}/${number}.etl`);
  }
}

function askSpark(tables) {
  const manual = fs.readFileSync(path.join(ROOT, 'docs/reference/sql.md'), 'utf8');
  const recipe = /```python\n([^`]+)```/.exec(manual)[1];
  const script = `${recipe}\nimport json\njson.dump(dict(means.collect()), open("answer.json", "w"))`;
  run(python, ['-c', script], {
    cwd: tables,
    env: {
      ...process.env,
      JAVA_HOME: path.join(provided, 'openjdk-17/lib/jvm'),
      PYSPARK_PYTHON: python,
      PYSPARK_SUBMIT_ARGS: '--master local[2] --conf spark.ui.enabled=false pyspark-shell',
      SPARK_LOCAL_IP: '127.0.0.1',
    },
  });
  return JSON.parse(fs.readFileSync(`${tables}/answer.json`, 'utf8'));
}

test('the recipe gives the means that diff does', { skip: !fs.existsSync(python) }, () => {
  writeRuns('before', 0);
  writeRuns('after', 3);
  const { rows } = JSON.parse(run(PROGRAM, ['diff', '--json', 'before', 'after']));
  for (const side of ['before', 'after']) {
    run(PROGRAM, ['export', side, '--format', 'jsonl', '-o', `of-${side}/tables/`]);
    const means = askSpark(`of-${side}`);
    assert.deepEqual(Object.keys(means).sort(), ['parse', 'rare', 'render']);
    assert.ok(Math.abs(means.rare - 0.2) < 1e-9);
    assert.ok(rows.length >= 1);
    for (const row of rows)
      assert.ok(Math.abs(means[row.label] - row.self[side] / 1e6) < 1e-6, row.label);
  }
});
