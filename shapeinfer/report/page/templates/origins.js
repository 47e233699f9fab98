// Where a size comes from, and how an unknown has spread.

const SELF = -1;
const stepAt = (value, slot) => Object.entries(data.ways[value.way] ?? {}).find(([each]) => each === slot)?.[1];

function referredTo(value, reference) {
  if (reference === SELF) return value;
  return values[reference >= 0 ? reference : value.node.positions[SELF - 1 - reference]];
}

// Every value that the size has passed through, each after those that it has it from.
// `owner` is the value to which the references of a step are relative.
function wayOf(value, slot) {
  const way = [], seen = new Set([`${value.id} ${slot}`]);
  const pending = [{ value, slot, owner: value, step: stepAt(value, slot) ?? {}, next: 0 }];
  while (pending.length) {
    const top = pending.at(-1), source = top.step.from?.[top.next++];
    if (!source) {
      way.push(pending.pop());
      continue;
    }
    const [reference, from, ownStep] = source, found = referredTo(top.owner, reference);
    const key = `${found?.id} ${from}${ownStep ? JSON.stringify(ownStep) : ""}`;
    if (!found || seen.has(key)) continue;
    seen.add(key);
    pending.push({ value: found, slot: from, owner: ownStep ? top.owner : found, step: ownStep ?? stepAt(found, from) ?? {}, next: 0 });
  }
  return way;
}

const nodeOfStep = ({ step, value }) => ("node" in step ? nodes[step.node] : value.node);

// The shortest run of values from a root to one that it affects. It passes no tensor that the root has left alone.
function spreadOf(root, value) {
  const starts = new Set(root.nodes), next = new Map([[value, null]]);
  const isTensor = (each) => /^[\w?]+\[/.test(typeText(each.type));
  for (const each of next.keys()) {
    if (starts.has(each.node) || (each.node.role === "input" && pathTo(each.node).some((node) => starts.has(node)))) {
      const path = [];
      for (let step = each; step; step = next.get(step)) path.push(step);
      return path;
    }
    for (const source of sourcesOf(each)) {
      if (!next.has(source) && (source.roots.includes(root) || starts.has(source.node) || !isTensor(source))) next.set(source, each);
    }
  }
  return [value];
}

// What the selection leads back to, for the graph to light up.
function trailOf({ value, node, slot }) {
  if (slot && stepAt(value, slot)) return wayOf(value, slot).map((each) => each.value);
  if (node?.missing) return affectedBy(node);
  const subject = value ?? node?.results[0];
  return subject?.roots.length ? spreadOf(subject.roots[0], subject) : [];
}

const affectedBy = (node) => roots.filter((root) => root.nodes.includes(node)).flatMap((root) => root.values);
