// What the graph shows of a node, and of the values that leave it.

const MOST_TAGS = 3, MOST_WEIGHTS = 2;

// The module that an op stands in, where no box around it says so.
function moduleOf({ module, parent }) {
  return module && !pathTo(parent).some((group) => group.title?.split("/").includes(module)) ? module : "";
}

function badgesOf(node) {
  if (!node.children.length) {
    const label = node.conflict ? "conflict" : node.missing ? "no rule" : node.findings[0]?.kind;
    return label && element(`span.badge.${markOf(node)}`, label);
  }
  const { conflict, warning, unknown } = censusOf(node);
  return [
    conflict > 0 && element("span.badge.conflict", counted(conflict, "conflict")),
    warning > 0 && element("span.badge.warning", counted(warning, "warning")),
    unknown > 0 && !conflict && !warning && element("span.badge.unknown", `${unknown.toLocaleString("en")} unknown`),
  ];
}

function headOf(node, isOpen) {
  const toggle = isOpen !== undefined && having(element("button.toggle", isOpen ? "−" : "+"), {
    tabIndex: -1, ariaLabel: `${isOpen ? "Close" : "Open"} ${titleOf(node)}`, ariaExpanded: isOpen,
  });
  const label = having(link(".label", { node: node.id }, element("bdi", titleOf(node))), { title: node.name ?? node.op ?? titleOf(node) });
  return [toggle, label, node.repeats && element("b.repeats", `× ${node.repeats.toLocaleString("en")}`),
    moduleOf(node) && element("span.module", moduleOf(node)), badgesOf(node)];
}

function contentsOf(node, summary) {
  const inner = [...new Set(node.op && !node.callee ? node.children.filter((each) => each.role === "op").map(titleOf) : [])];
  if (inner.length && inner.length <= 3) return inner.join(", ");
  const share = shareOf(node, summary);
  return [counted(censusOf(node).ops - (node.op ? 1 : 0), "op"), share >= 0.005 && ` · ${percent(share)} of multiply-adds`];
}

function foldedInto(node, isDrawn) {
  const isTold = (value) => node.role === "output" || (value.node.role === "weight" && !/\[1?\]$/.test(typeText(value.type)));
  const folded = [...new Set(node.operands)].filter((value) => !isDrawn(value.node) && isTold(value));
  const shown = folded.slice(0, folded.length > MOST_WEIGHTS ? 1 : MOST_WEIGHTS), more = folded.length - shown.length;
  return folded.length > 0 && element(".weights",
    shown.map((value) => having(link("", { value: value.id }, typeText(value.type)), { title: value.name })),
    more > 0 && link("", { node: node.id }, `${more} more`));
}

function closedBox(node, { canOpen, isDrawn, summary }) {
  const kind = GROUPS.has(node.role) ? "group" : "macs" in node ? "heavy" : "";
  return element(`.node.${node.role}.${kind}.${markOf(node)}`,
    element(".head", headOf(node, canOpen ? false : undefined)),
    canOpen && element(".contents", contentsOf(node, summary)),
    node.callee && !canOpen && element(".contents", link(".uses", { node: node.callee.id }, `${counted(censusOf(node.callee).ops, "op")} ›`)),
    !node.callee && foldedInto(node, isDrawn));
}

// One for each value, or else for the first few and one for the rest.
function tagsOf(leaving, node, hiddenUses) {
  const shown = leaving.length > MOST_TAGS ? leaving.slice(0, MOST_TAGS - 1) : leaving, rest = leaving.slice(shown.length);
  const tags = shown.map((value) => {
    const hidden = hiddenUses.get(value), isNumbers = FOLDED.has(value.node.role) && "elements" in value;
    const box = element(`.tag.${value.unknown ? "unknown" : ""}`,
      element("span.shape", typeOf(value), isNumbers && [" = ", typeOf(value, value.elements)]),
      hidden > 0 && link(".uses", { value: value.id }, `to ${hidden} more`));
    box.dataset.value = value.id;
    return { values: [value], box: having(box, { title: `${value.name}  ${typeText(value.type)}` }) };
  });
  if (rest.length) tags.push({ values: rest, box: element(".tag", link(".uses", { node: node.id }, `${rest.length} more`)) });
  return tags;
}
