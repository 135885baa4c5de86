import type { Name, TreeAnswer, Weight } from '../answers';

export interface TreeNode {
  /** Null for the root, and for a node that stands for `lighter` siblings. */
  name: Name | null;
  lighter: number;
  weight: Weight;
  self: number;
  /** The weight of all that is drawn before it. */
  left: number;
  depth: number;
  parent: TreeNode | null;
  children: TreeNode[];
}

/** The root is what the answer's path leads to, at depth -1. */
export function readTree({ nodes, names, base }: TreeAnswer): TreeNode {
  const root: TreeNode = {
    name: null,
    lighter: 0,
    weight: base,
    self: 0,
    left: 0,
    depth: -1,
    parent: null,
    children: [],
  };
  const latest = [root];
  nodes.depth.forEach((depth, row) => {
    const parent = latest[depth] ?? root;
    const before = parent.children.at(-1);
    const node: TreeNode = {
      name: names[nodes.name[row] ?? -1] ?? null,
      lighter: nodes.lighter[row] ?? 0,
      weight: [nodes.value[row] ?? 0, nodes.detail[row] ?? 0, nodes.error[row] ?? 0],
      self: nodes.self[row] ?? 0,
      left: before ? before.left + before.weight[0] : parent.left,
      depth,
      parent,
      children: [],
    };
    parent.children.push(node);
    latest[depth + 1] = node;
  });
  return root;
}

/** What the server calls the node's path. A node for lighter siblings has its parent's. */
export function keysDownTo(node: TreeNode): string[] {
  const keys: string[] = [];
  for (let step: TreeNode | null = node; step !== null; step = step.parent) {
    if (step.name) keys.push(step.name.key);
  }
  return keys.reverse();
}

/** Parents first. Stacks are too deep for recursion. */
export function walk<Item>(roots: Item[], childrenOf: (item: Item) => Item[]): Item[] {
  const items: Item[] = [];
  const pending = [...roots].reverse();
  for (let item = pending.pop(); item !== undefined; item = pending.pop()) {
    items.push(item);
    for (const child of [...childrenOf(item)].reverse()) pending.push(child);
  }
  return items;
}
