// The program, with objects in the place of the numbers by which the data refers to them.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { nodes, values, summaries, findings, roots } = data;
const GROUPS = new Set(["function", "scope", "stack", "part"]);
const FOLDED = new Set(["weight", "size", "literal", "pack", "check"]);

const picked = (table, numbers = []) => numbers.map((number) => table[number]).filter(Boolean);

values.forEach((value, id) => {
  Object.assign(value, { id, users: [], roots: picked(roots, value.roots), handed: picked(values, value.handed) });
});
nodes.forEach((node, id) => {
  // The steps of a trace count the operands, those that are left out too.
  node.positions = node.operands ?? [];
  Object.assign(node, {
    id, findings: [], callers: node.callers ?? [], host: nodes[node.host], callee: nodes[node.callee],
    operands: picked(values, node.operands), results: picked(values, node.results), children: picked(nodes, node.children),
  });
  [node.op, node.attributes] = data.kinds[node.kind] ?? [];
  for (const child of node.children) child.parent = node;
  for (const value of node.results) value.node = node;
  for (const value of new Set(node.operands)) value.users.push(node);
  if (node.callee) (node.callee.callers ??= []).push(node);
});
for (const finding of findings) nodes[finding.node]?.findings.push(finding);
for (const root of roots) Object.assign(root, { nodes: picked(nodes, root.nodes), values: [] });
for (const value of values) for (const root of value.roots) root.values.push(value);

function* walk(node) {
  yield node;
  for (const child of node.children) yield* walk(child);
}

// From its function down to the node itself.
const pathTo = (node) => (node ? [...pathTo(node.parent), node] : []);

function functionOf(node) {
  const [top] = pathTo(node);
  return top.call ? functionOf(top.call) : top;
}

// The inputs and outputs of a function: all that is in it, outside any op, and is no op.
const ownNodes = (group) => group.children.flatMap((node) => (GROUPS.has(node.role) ? ownNodes(node) : node.op ? [] : node));
const inOrder = (list) => list.sort((a, b) => a.id - b.id);
const inputsOf = (owner) => inOrder(ownNodes(owner)).flatMap((node) => node.results);
const outputsOf = (owner) => inOrder(ownNodes(owner)).flatMap((node) => node.operands);

// A function with one caller is drawn where it is called. Its inputs and outputs only join the edges up.
for (const callee of nodes.filter((node) => node.callers.length === 1)) {
  const [call] = callee.callers, inputs = inputsOf(callee), outputs = outputsOf(callee);
  const fits = inputs.length === call.positions.length && outputs.length === call.results.length;
  if (!fits || call.children.length || functionOf(call) === callee || summaries.some(({ node }) => node === callee.id)) continue;
  Object.assign(callee, { call, host: call });
  for (const child of (call.children = callee.children)) child.parent = call;
  for (const node of ownNodes(callee)) Object.assign(node, { isJoint: true, host: node.host ?? call });
  inputs.forEach((input, at) => (input.passed = values[call.positions[at]]));
  call.results.forEach((result, at) => (result.returned = outputs[at]));
}

const functions = nodes.filter((node) => node.role === "function" && !node.call);

function markOf(node) {
  if (node.conflict || node.findings.some((each) => each.severity === "error")) return "conflict";
  if (node.missing || node.findings.length) return "warning";
  return node.results.some((value) => value.unknown) ? "unknown" : "";
}

// What a node and all those in it amount to.
function censusOf(node) {
  if (!node.census) {
    node.census = { ops: 0, conflict: 0, warning: 0, unknown: 0, calls: [], macs: new Map() };
    for (const each of walk(node)) {
      if (each.role === "op") node.census.ops++;
      if (each.callee && !each.callee.call) node.census.calls.push(each.callee);
      if (markOf(each)) node.census[markOf(each)]++;
      if ("macs" in each) node.census.macs.set(each.macs, (node.census.macs.get(each.macs) ?? 0) + 1);
    }
  }
  return node.census;
}

// The function, and all those that it calls.
function reachedFrom(owner) {
  const reached = (owner.reached ??= new Set([owner]));
  for (const each of reached) for (const callee of censusOf(each).calls) reached.add(callee);
  return reached;
}

// Its own; or, if only the program calls it, that of an entry which does. A reducer is named, and not called.
function summaryOf(owner) {
  const own = summaries.find(({ node }) => node === owner?.id);
  if (own || data.entries.includes(owner?.id)) return own;
  return summaries.find(({ node }) => data.entries.length === 1 || reachedFrom(nodes[node]).has(owner));
}

// The values that this one is made of, through regions and calls too.
function sourcesOf({ node, handed }) {
  if (node.role !== "input") return [...handed, ...node.operands];
  const owner = pathTo(node).findLast((each) => each.op || each.role === "function");
  return [owner, ...owner.callers].flatMap((each) => each.operands);
}

// What most ops' names start with says nothing, and is left out of the graph.
const commonPrefixes = (() => {
  const names = [...new Set(nodes.filter((node) => node.role === "op").map((node) => node.op))];
  const prefixes = new Set(names.flatMap((name) => [2, 1].map((length) => name.split(".", length).join(".") + ".")));
  const isCommon = (prefix) => {
    const rests = names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
    const isDialect = prefix.split(".").length === 2;
    return rests.length > names.length / 2 && (isDialect || new Set(rests.map((rest) => rest.split(".")[0])).size > 2);
  };
  return [...prefixes].filter(isCommon).sort((a, b) => b.length - a.length);
})();

function titleOf(node) {
  if (node.role === "function") return `@${node.title}`;
  if (node.callee) return titleOf(node.callee);
  if (node.op) return node.op.slice(commonPrefixes.find((prefix) => node.op.startsWith(prefix))?.length);
  if (node.title) return node.title;
  const ops = [...walk(node)].filter((each) => each.role === "op");
  return ops.length ? `${titleOf(ops[0])} … ${titleOf(ops.at(-1))}` : "";
}

const placeOf = (node) => (node.line ? `line ${node.line}` : node.name ?? "");
