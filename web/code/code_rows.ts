import type { AssemblyAnswer, RowWeight, SourceAnswer } from '../answers';
import { fileName, formatBytes, shortName } from '../format';

/** One row of the Source view, whether it shows text or instructions. */
export interface CodeRow extends RowWeight {
  kind: 'title' | 'gap' | 'source' | 'context' | 'instruction';
  /** A line's number, or an address. */
  place: string;
  text: string;
  remark?: string;
  line?: number;
}

const NO_WEIGHT = { self: 0, total: 0 };
const GAP: CodeRow = { ...NO_WEIGHT, kind: 'gap', place: '⋯', text: '' };

function shortened(name: string): string {
  return shortName({ name, module: '' });
}

export function sourceRows({ files, lines }: SourceAnswer): CodeRow[] {
  return files.flatMap(({ file, proof, read_from: origin }) => {
    const isElsewhere = origin !== null && !file.endsWith(origin);
    const remark = proof === 'kept' ? 'as the trace keeps it' : isElsewhere ? `from ${origin}` : '';
    const rows: CodeRow[] = [{ ...NO_WEIGHT, kind: 'title', place: '', text: file, remark }];
    for (const { line, text, self, total } of lines.filter((one) => one.file === file)) {
      const previous = rows.at(-1)?.line;
      if (text !== null && previous !== undefined && previous !== line - 1) rows.push(GAP);
      rows.push({ kind: 'source', place: String(line), text: text ?? '', line, self, total });
    }
    return rows;
  });
}

export function assemblyRows({ blocks, instructions }: AssemblyAnswer): CodeRow[] {
  const rows: CodeRow[] = [];
  let next = 0n;
  instructions.forEach((instruction, index) => {
    const { address, bytes, text, callee, inlined, file, line, source, self, total } = instruction;
    const previous = instructions[index - 1];
    const block = blocks[instruction.block];
    const isFirst = previous?.block !== instruction.block;
    if (isFirst && block) {
      const remark = [block.tier, `${formatBytes(block.size)} of ${block.processor}`];
      rows.push({
        kind: 'title',
        place: '',
        text: shortened(block.owner),
        remark: remark.filter(Boolean).join(', '),
        self: block.self,
        total: block.total,
      });
      next = BigInt(block.address);
    }
    const follows = BigInt(address) === next;
    if (!follows) rows.push(GAP);
    const isNewLine = isFirst || !follows || previous.line !== line || previous.file !== file;
    if (isNewLine && file !== undefined) {
      const remark = `${fileName(file)}:${line}`;
      rows.push({ ...NO_WEIGHT, kind: 'context', place: '', text: source?.trim() ?? '', remark });
    }
    rows.push({
      kind: 'instruction',
      place: address.slice(2),
      text: callee === undefined ? text : `${text} <${shortened(callee)}>`,
      remark: instruction.own ? inlined && `in ${shortened(inlined)}` : 'not of this function',
      line,
      self,
      total,
    });
    next = BigInt(address) + BigInt(bytes.length / 2);
  });
  return rows;
}

/** The position of the heaviest row, of those at `line` if there are any. */
export function hottestRow(rows: CodeRow[], line: number | undefined): number {
  const hasLine = line !== undefined && rows.some((row) => row.line === line);
  let best = -1;
  rows.forEach((row, index) => {
    const isCandidate = row.kind === 'source' || row.kind === 'instruction';
    if (!isCandidate || (hasLine && row.line !== line)) return;
    if (row.total > (rows[best]?.total ?? -1)) best = index;
  });
  return best;
}
