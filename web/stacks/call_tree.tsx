import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';

import type { TreeAnswer } from '../answers';
import { formatAmount, formatCountOf } from '../format';
import { usePage } from '../page';
import { Failure } from '../parts/controls';
import { Cell, Grid, Heading } from '../parts/grid';
import { FunctionName, isFunction } from '../parts/names';
import { ask } from '../server';
import type { Parameters } from '../state';
import { keysDownTo, readTree, type TreeNode, walk } from './tree';
import { DetailCells, DetailHeadings, ShareCells, type Whole } from './weight_cells';

// The server takes addresses of up to 8 KiB.
const LONGEST_PATH = 5000;

/** Branches lighter than one such part of their tree are fetched when they are opened. */
export const TREE_PARTS = 200;

const MOST_PARTS = 1_000_000;
const INDENT = 14;

interface TreeRow {
  node: TreeNode;
  /** The same for the same path in any answer, so that a new selection keeps what is open. */
  id: number;
  indent: number;
  isOpen: boolean;
}

/** Fetches the children that the server left out, and hangs them into the tree. */
function useGrafts(
  root: TreeNode,
  parameters: Parameters,
): {
  version: number;
  error?: string;
  load: (node: TreeNode) => void;
  isLoaded: (node: TreeNode) => boolean;
} {
  const [outcome, setOutcome] = useState<{ version: number; error?: string }>({ version: 0 });
  const partsOf = useMemo(() => new Map<TreeNode, number>(), [root]);
  const load = (node: TreeNode): void => {
    const isFirst = !partsOf.has(node) && node.children.length === 1;
    const parts = isFirst
      ? TREE_PARTS
      : Math.min(10 * (partsOf.get(node) ?? TREE_PARTS), MOST_PARTS);
    partsOf.set(node, parts);
    ask('tree', { ...parameters, path: keysDownTo(node), parts, depth: isFirst ? null : 1 }).then(
      (answer) => {
        const known = new Map(
          node.children.filter((child) => child.name).map((child) => [child.name?.key, child]),
        );
        node.children = readTree(answer).children.map(
          (child) => known.get(child.name?.key) ?? Object.assign(child, { parent: node }),
        );
        setOutcome(({ version }) => ({ version: version + 1 }));
      },
      (error: Error) => setOutcome({ version: 0, error: error.message }),
    );
  };
  return { ...outcome, load, isLoaded: (node) => partsOf.has(node) };
}

/** FNV-1a, over the keys of a path. */
function idOfChild(parentId: number, key = ''): number {
  let id = parentId;
  for (const character of `/${key}`) id = Math.imul(id ^ character.charCodeAt(0), 16777619) >>> 0;
  return id;
}

// Stacks are deep and fork seldom, so only a fork is indented.
function listRows(
  root: TreeNode,
  rootId: number,
  toggledRows: number[],
  opensItself: (node: TreeNode) => boolean,
): TreeRow[] {
  const rowsUnder = (parent: TreeRow): TreeRow[] => {
    const { children } = parent.node;
    const isOnlyChild = children.length === 1 && parent.node !== root;
    return (parent.isOpen ? children : []).map((node) => {
      const id = idOfChild(parent.id, node.name?.key);
      const isWanted =
        isOnlyChild || opensItself(node) ? !toggledRows.includes(-id) : toggledRows.includes(id);
      const isOpen = node.children.length > 0 && isWanted;
      return { node, id, indent: parent.indent + (isOnlyChild ? 0 : 1), isOpen };
    });
  };
  return walk(rowsUnder({ node: root, id: rootId, indent: -1, isOpen: true }), rowsUnder);
}

function TreeName({ row, onToggle }: { row: TreeRow; onToggle: () => void }): VNode {
  const { node, isOpen } = row;
  const sign =
    node.children.length === 0 ? '' : !isOpen ? '▸' : node.children.length === 1 ? '↓' : '▾';
  return (
    <span
      class="tree-name"
      style={{ paddingLeft: `${row.indent * INDENT}px`, '--indent': `${row.indent * INDENT}px` }}
    >
      <span class="twisty" onClick={onToggle} onDblClick={(event) => event.stopPropagation()}>
        {sign}
      </span>
      {node.name ? (
        <FunctionName name={node.name} />
      ) : (
        <span class="link" onClick={onToggle}>
          {formatCountOf(node.lighter, 'lighter call')}…
        </span>
      )}
    </span>
  );
}

export function CallTree(props: {
  answer: TreeAnswer;
  parameters: Parameters;
  whole: Whole;
  isInverted: boolean;
  isStale: boolean;
}): VNode {
  const OPEN_SHARE = 0.25;
  const { answer, whole, isInverted } = props;
  const { state, update } = usePage();
  const root = useMemo(() => readTree(answer), [answer]);
  const grafts = useGrafts(root, props.parameters);
  const [currentId, setCurrentId] = useState(0);
  const rows = useMemo(
    () =>
      listRows(
        root,
        isInverted ? 2 : 1,
        state.toggledRows,
        (node) => !isInverted && node.weight[0] >= OPEN_SHARE * answer.base[0],
      ),
    [root, state.toggledRows, grafts.version],
  );
  useEffect(() => {
    for (const { node, isOpen } of props.isStale ? [] : rows) {
      const lacksChildren = isOpen && node.children[0]?.name === null && !grafts.isLoaded(node);
      if (lacksChildren && keysDownTo(node).join().length < LONGEST_PATH) grafts.load(node);
    }
  }, [rows, props.isStale]);

  const toggle = ({ node, id, isOpen }: TreeRow): void => {
    const others = state.toggledRows.filter((other) => Math.abs(other) !== id);
    if (node.name) update({ toggledRows: [...others, isOpen ? -id : id] }, true);
    else if (node.parent && !props.isStale) grafts.load(node.parent);
  };
  const move = (row: TreeRow | undefined): void => {
    if (row) setCurrentId(row.id);
    if (row?.node.name && isFunction(row.node.name)) update({ picked: row.node.name.key }, true);
  };
  const onKey = (key: string, row: TreeRow): boolean => {
    if (key !== 'ArrowRight' && key !== 'ArrowLeft') return false;
    if (row.isOpen === (key === 'ArrowLeft')) toggle(row);
    else
      move(
        key === 'ArrowLeft'
          ? rows.find(({ node }) => node === row.node.parent)
          : rows[rows.indexOf(row) + 1],
      );
    return true;
  };

  // A function that was picked elsewhere is shown at its first row.
  const moved = rows.findIndex(({ id }) => id === currentId);
  const movedName = rows[moved]?.node.name;
  const isElsewhere =
    state.picked !== '' &&
    (moved < 0 || (movedName && isFunction(movedName) && movedName.key !== state.picked));
  const current = isElsewhere
    ? rows.findIndex(({ node }) => node.name?.key === state.picked)
    : moved;

  if (grafts.error !== undefined) return <Failure error={grafts.error} />;
  return (
    <Grid
      label={isInverted ? 'Inverted tree' : 'Call tree'}
      rows={rows}
      current={current}
      onMove={move}
      onOpen={toggle}
      onKey={onKey}
      isExpanded={(row) => (row.node.children.length > 0 ? row.isOpen : undefined)}
      heading={
        <>
          <Heading>Total%</Heading>
          <Heading kind="wide number">Total</Heading>
          {!isInverted && <Heading kind="wide number">Self</Heading>}
          <DetailHeadings whole={whole} />
          <Heading kind="text">{isInverted ? 'Function, then its callers' : 'Function'}</Heading>
        </>
      }
      cellsOf={(row) => (
        <>
          <ShareCells value={row.node.weight[0]} whole={whole} />
          {!isInverted && (
            <Cell kind="wide number">
              {row.node.self > 0 && formatAmount(row.node.self, whole.metric.unit)}
            </Cell>
          )}
          <DetailCells weight={row.node.weight} whole={whole} />
          <Cell kind="text">
            <TreeName row={row} onToggle={() => toggle(row)} />
          </Cell>
        </>
      )}
    />
  );
}
