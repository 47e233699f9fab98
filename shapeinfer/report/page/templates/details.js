// All that is known of the selection.

const STEPS_AT_EACH_END = 5;

function slotTitle(slot) {
  const items = slot.split("."), [, part, at] = items.pop().match(/([a-z]+)(\d+)/);
  const own = { value: [], length: ["the length"] }[part] ?? [`${part} ${at}`];
  return [...own, ...items.reverse().map((item) => `item ${item}`)].join(" of ") || "the value";
}

const slotsOf = (value) => [value.type, value.elements].flatMap((type) => data.types[type] ?? []).filter(Array.isArray);

// Both ends of a long way, and a button for its middle.
function timeline(items, show) {
  const rows = (part) => part.map((item) => element("li", show(item))), hidden = items.length - 2 * STEPS_AT_EACH_END;
  if (hidden < 3) return element("ol.way", rows(items));
  const more = moreRow(`${hidden.toLocaleString("en")} more steps`, (row) => {
    const middle = rows(items.slice(STEPS_AT_EACH_END, -STEPS_AT_EACH_END));
    for (const each of middle) row.before(each);
    return middle;
  });
  return element("ol.way", rows(items.slice(0, STEPS_AT_EACH_END)), more, rows(items.slice(-STEPS_AT_EACH_END)));
}

// The steps that make the size, and between them the runs of values that only hand it on.
function followed(value, slot) {
  const steps = [];
  for (const each of wayOf(value, slot)) {
    if (each.step.say) steps.push(each);
    else if (Array.isArray(steps.at(-1))) steps.at(-1).push(each);
    else steps.push([each]);
  }
  const piece = (owner) => (each, at) => {
    if (typeof each === "number") return valueLink(referredTo(owner, each));
    return at % 2 ? element("code", each) : formula(each);
  };
  return timeline(steps, (each) => {
    if (Array.isArray(each)) return disclosure(`handed on through ${counted(each.length, "value")}`, () => some(each, (step) => valueRow(step.value), 40));
    const node = nodeOfStep(each);
    return [element("p", each.step.say.map(piece(each.owner))), node && node.role !== "input" && nodeLink(node)];
  });
}

function sizesSection(value, chosen) {
  const slots = slotsOf(value).filter(([slot]) => stepAt(value, slot));
  const row = ([slot, size]) => {
    const starts = [...new Set(wayOf(value, slot).filter(({ step }) => !step.from).map((each) => each.value))];
    const names = starts.slice(0, 2).map((each) => each.name).join(", ") + (starts.length > 2 ? `, and ${starts.length - 2} more` : "");
    const text = [formula(formulaOf(size)), sizeText(size) !== formulaOf(size) && ` = ${sizeText(size)}`];
    const head = link(".axis", slot === chosen ? { value: value.id } : { value: value.id, slot },
      element("span.faint", slotTitle(slot)), element("code", text), slot !== chosen && element("span.origin", "from", tail(names)));
    return [having(head, { ariaExpanded: slot === chosen }), slot === chosen && followed(value, slot)];
  };
  const isLong = slots.length > 8, first = slots.filter(([slot]) => isLong && slot === chosen);
  return slots.length > 0 && section("Where its sizes come from", some([...new Set([...first, ...slots])], row));
}

function gapSection(value, root) {
  const [title, help] = value.unknown ? root.unknown : root.varies;
  const step = (each) => [valueRow(each), each.node.op && nodeLink(each.node)];
  return section(value.unknown ? "Why it is unknown" : "Why it varies",
    element("p", prose(title[0].toUpperCase() + title.slice(1) + ".", root.nodes[0])),
    root.sides.length > 0 && some(root.sides, remarkOf), timeline(spreadOf(root, value), step), helpOf(help));
}

const helpOf = (help) => help && element("p.help", element("b", "Help: "), prose(help));

function findingSection(finding, node) {
  const mark = finding.severity === "error" ? "conflict" : "warning";
  return element(`section.finding.${mark}`,
    element("h2", finding.kind === "conflict" ? "Conflict" : finding.kind.replaceAll("-", " ")),
    element("p.headline", prose(finding.message, node)),
    finding.cause.length > 0 && timeline(finding.cause, remarkOf),
    finding.notes.map((note) => element("p.faint", prose(note, node))),
    helpOf(finding.help));
}

// A conflict that arises again has no finding of its own.
function problemsOf(node) {
  const isTold = !node.conflict || node.findings.some((each) => each.kind === "conflict");
  const again = { kind: "conflict", severity: "error", message: node.conflict, cause: [], notes: [] };
  return [...node.findings, ...(isTold ? [] : [again])].map((finding) => findingSection(finding, node));
}

function affectedSection(node) {
  const affected = affectedBy(node), others = roots.find((root) => root.nodes.includes(node))?.nodes.length - 1;
  const who = others > 0 ? `With ${counted(others, "other use")} of the same op, it` : "It";
  return section("What it affects",
    element("p", `This op has no rule. ${who} leaves ${affected.length ? counted(affected.length, "value") : "no value"} unknown.`), some(affected, valueRow));
}

const valuesSection = (title, list) => list.length > 0 && section(title, some(list, valueRow, 12));

function groupSections(group) {
  const inside = new Set(walk(group)), members = [...inside], isDrawn = (node) => !FOLDED.has(node.role);
  const takes = new Set(members.filter(isDrawn).flatMap((node) => node.operands).filter(({ node }) => !inside.has(node) && isDrawn(node)));
  const gives = members.flatMap((node) => node.results).filter(({ users }) => users.some((node) => !inside.has(node)));
  const marked = members.filter((node) => node !== group && ["conflict", "warning"].includes(markOf(node)));
  const ops = [...Map.groupBy(members.filter((node) => node.role === "op"), titleOf)].sort((a, b) => b[1].length - a[1].length);
  const isFunction = group.role === "function";
  return [
    marked.length > 0 && section("Problems", some(marked, nodeLink)),
    valuesSection("Takes", isFunction ? inputsOf(group) : [...takes]),
    valuesSection("Gives", isFunction ? outputsOf(group) : gives.toSorted((a, b) => isDrawn(b.node) - isDrawn(a.node))),
    group.callers.length > 0 && section("Called by", some(group.callers, nodeLink)),
    ops.length > 0 && section("Ops", some(ops, ([title, alike]) => element(".pair", link("", { node: alike[0].id }, title), String(alike.length)))),
  ];
}

function opSections(node, value) {
  const needs = summaries.flatMap((summary) => (cannotRun(summary) ? [] : summary.accepts)).filter((each) => each.node === node.id);
  const unchecked = summaries.flatMap((summary) => summary.unchecked).find((each) => each.node === node.id);
  const macs = "macs" in node && [formula(formulaOf(node.macs)), sizeText(node.macs) !== formulaOf(node.macs) && ` = ${sizeText(node.macs)}`];
  return [
    needs.length > 0 && section("It needs", needs.map((each) => conditionRow(each.condition, each.message && element("p.faint", prose(each.message, node))))),
    node.callee && !node.callee.call && section("It calls", link("", { node: node.callee.id }, `Show ${titleOf(node.callee)}`)),
    valuesSection("Operands", node.operands),
    (node.results.length > 1 || !value) && valuesSection("Results", node.results),
    node.attributes?.length > 0 && section("Attributes", node.attributes.map(([name, text]) => element(".pair", element("code", name), element("code", text)))),
    value?.users.length > 0 && section("Used by", some(value.users, (user) => (user.role === "output" ? link(".place", { node: user.id }, "the outputs") : nodeLink(user)), 5)),
    macs && section("Multiply-adds", element("code", macs)),
    unchecked && !node.missing && section("Unchecked", element("p", prose(unchecked.message, node))),
    node.text && section(`Line ${node.line}`, element("pre", node.text)),
  ];
}

function headingOf(node, value) {
  const groups = pathTo(node.parent).slice(functions.length > 1 ? 0 : 1);
  const close = having(button(".close", "✕", () => go(NO_SELECTION)), { ariaLabel: "Close", title: "Close ( Esc )" });
  const elements = value && "elements" in value && element("p", "= ", typeOf(value, value.elements));
  return element("header", close,
    groups.length > 0 && element("p.crumbs", groups.map((group) => [link("", { node: group.id }, titleOf(group)), " / "])),
    element("h2", node.op ?? (GROUPS.has(node.role) ? titleOf(node) : node.role === "output" ? "Output" : "Input"),
      node.repeats && ` × ${node.repeats}`, node.op && placeOf(node) && element("small", ` ${placeOf(node)}`)),
    value && element(".subject", element("p.large", typeOf(value)), elements, element("code.name", value.name)),
    value?.constant && element("p.faint", "Its elements are fixed, but too many to be copied into this page."),
    value?.unreached && element("p.faint", "No run reaches it, so this is only its declared type."),
    value?.counters?.map(({ message }) => element("p.faint", prose(message))));
}

function showDetails({ node, value, slot }) {
  const panel = byId("details"), previous = panel.dataset.node;
  having(panel, { hidden: !node }).dataset.node = node ? `${node.id} ${value?.id ?? node.results[0]?.id}` : "";
  if (!node) return filled(panel, []);
  value ??= node.role === "output" ? node.operands[0] : node.results.length === 1 ? node.results[0] : undefined;
  const gaps = value?.roots.filter((root) => !(root.nodes.includes(node) && (node.conflict || node.findings.length))) ?? [];
  filled(panel, [
    headingOf(node, value),
    problemsOf(node),
    node.missing && affectedSection(node),
    gaps.map((root) => gapSection(value, root)),
    value && sizesSection(value, slot),
    GROUPS.has(node.role) ? groupSections(node) : opSections(node, value),
  ]);
  for (const each of panel.querySelectorAll("header .size")) each.classList.toggle("followed", each.hash.endsWith(`slot=${slot}`));
  if (panel.dataset.node !== previous) panel.scrollTop = 0;
}
