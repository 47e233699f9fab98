// The summary of one entry function, with the fields in which sizes are tried.

const COSTS = { macs: ["Multiply-adds", ""], weight_bytes: ["Weights", "B"], peak_bytes: ["Peak memory", "B"] };
const SHORT_FORMULA = 44;

// Powers of 1,000, as `shapeinfer summary` has them.
function withUnit(number, unit) {
  const prefixes = ["", "k", "M", "G", "T", "P"];
  let rest = Number(number), power = 0;
  for (; rest >= 999.5 && power < prefixes.length - 1; power++) rest /= 1000;
  return `${power ? rest.toPrecision(3) : number} ${prefixes[power]}${unit}`.trim();
}

const cannotRun = (summary) => summary.accepts.some((each) => formulaOf(each.condition) === "False");

const isUnloadable = findings.some(({ kind }) => kind === "unloadable");

function verdictOf(summary) {
  const subject = functions.length > 1 && element("code", titleOf(nodes[summary.node]));
  const verdict = (mark, title, ...rest) => element(`.${mark}`, subject, element("strong", title), rest);
  const { accepts, unchecked, provided, symbols: own } = summary;
  if (isUnloadable) return verdict("conflict", "Not valid ONNX", "A node does not fit the model's opset, so a runtime may refuse to load it.");
  if (cannotRun(summary)) {
    const { node, message } = accepts.find((each) => formulaOf(each.condition) === "False");
    return verdict("conflict", "Cannot run", nodes[node]?.conflict ? "The program has a conflict." : ["No sizes meet all that its ops need.", remarkOf({ node, message })]);
  }
  const title = accepts.length ? "Runs at the accepted sizes" : own.length ? "Runs at any size" : "Runs";
  const proviso = provided.length > 0 && element("p", "Provided that ", element("code", formula(formulaOf(provided[0]))),
    provided.length > 1 && `, and ${provided.length - 1} more below`, ".");
  if (!unchecked.length) return verdict("good", title, proviso);
  const verb = unchecked.length === 1 ? "is" : "are";
  return verdict("partly", "No conflict found", `${title}, as far as is known: ${counted(unchecked.length, "op")} ${verb} unchecked.`, proviso);
}

// What is to be said of the sizes that are typed, as a mark and a text.
function outcomeOf(summary) {
  const texts = summary.symbols.map(([name]) => typedFor(name)).filter((text) => text.trim());
  if (!texts.length || cannotRun(summary)) return [];
  if (texts.some((text) => parsedSize(text) === undefined)) return ["warning", "A size is a whole number, from 0 to 2⁶³ − 1."];
  const conditions = summary.accepts.map((each) => each.condition);
  const [broken, outside] = [conditions, summary.provided].map((each) => each.find(isBroken));
  const beyond = outside === undefined ? "" : `break \`${formulaOf(outside)}\`, on which this page rests`;
  const fate = summary.enforced ? "do not run" : "fail, or give wrong elements";
  if (broken !== undefined && !beyond) return ["conflict", `These sizes ${fate}: they break \`${formulaOf(broken)}\`.`];
  if (broken !== undefined) return ["conflict", `These sizes break \`${formulaOf(broken)}\`. They also ${beyond}.`];
  if (beyond) return ["warning", `These sizes ${beyond}. They may run, but the shapes and costs shown may be false.`];
  if (isTooLarge(summary)) return ["warning", "These sizes make a tensor of more than 2⁴⁸ elements, for which the shapes and costs shown may be false."];
  if (texts.length < summary.symbols.length) return ["partly", "No condition is broken so far."];
  const open = [...conditions, ...summary.provided].find((each) => tried.of(each) === undefined);
  if (open !== undefined) return ["warning", `These sizes may not run: \`${formulaOf(open)}\` cannot be worked out for them.`];
  return ["good", summary.unchecked.length || isUnloadable ? "These sizes meet every condition that is checked." : "These sizes run."];
}

function conditionRow(condition, ...rest) {
  const holds = tried.of(condition), state = holds === undefined ? "open" : holds ? "met" : "broken";
  const sign = having(element("span.sign", { open: "•", met: "✓", broken: "✕" }[state]), { role: "img", ariaLabel: state });
  return element(`.condition.${state}`, sign, element("div", element("code", formula(formulaOf(condition))), rest));
}

function costRows(summary) {
  return Object.entries(COSTS).map(([key, [label, unit]]) => {
    const { size, term, why } = summary.costs[key];
    if (why) return [element(".pair", label, element("b", "unknown")), element("p.faint", prose(why))];
    const number = typical.of(size), text = formulaOf(size), shown = () => element("code.faint", formula(text));
    const most = number ?? typical.range(data.sizes[size][1], summary.bounds)?.[1];
    const said = most === undefined ? "varies" : [number === undefined && "at most ", withUnit(most, unit)];
    const amount = having(element("b", said), { id: key, title: most?.toLocaleString("en") ?? "" });
    const opening = term && term.length <= SHORT_FORMULA ? element("code", formula(`max(${term}, …)`)) : "formula";
    return [element(".pair", label, amount), /\D/.test(text) && (text.length > SHORT_FORMULA ? disclosure(opening, shown) : element("p", shown()))];
  });
}

function heaviestRows(summary) {
  const total = Number("size" in summary.costs.macs && typical.of(summary.costs.macs.size));
  const layers = summary.heaviest.map((each) => ({ ...each, share: Number(typical.of(each.macs)) / total }));
  return layers.filter(({ share }) => share > 0).sort((a, b) => b.share - a.share).map(({ layer, ops, share }) => {
    const row = element(".share", element("b", percent(share)), tail(layer), element("span.faint", counted(ops, "op")));
    row.style.setProperty("--share", `${100 * share}%`);
    return row;
  });
}

function costSection(summary) {
  const varies = Object.values(summary.costs).some(({ size }) => size !== undefined && /\D/.test(formulaOf(size)));
  const at = summary.symbols.filter(([name]) => typical.numbers.has(name)).map(([name]) => `${name} = ${typical.numbers.get(name)}`);
  // The example's sizes, which fill the empty fields, may not go with those that are typed.
  const conditions = [...summary.accepts.map((each) => each.condition), ...summary.provided];
  const clash = varies ? conditions.find((each) => typical.of(each) === 0n && !isBroken(each)) : undefined;
  return section(["Cost", varies && at.length > 0 && element("small", " at ", formula(at.join(", ")))],
    clash !== undefined && having(element("p.faint", prose(`Together these sizes break \`${formulaOf(clash)}\`, so type the others too.`)), { id: "clash" }),
    costRows(summary), heaviestRows(summary));
}

const boundRow = ({ name, min, max }) => element("code.bound",
  formula([min, name, max].filter((each) => each !== undefined).map((each) => (each === name ? name : sizeText(each))).join(" <= ")));

function withoutSummary(owner) {
  if (!owner) return section("Nothing to show", "The file has no function with a body.");
  return section(`No summary of ${titleOf(owner)}`,
    element("p", `This page sums up ${counted(summaries.length, "function")} of the file. For this one, run `, element("code", `shapeinfer summary --function ${owner.title}`), "."));
}

function uncheckedSection({ unchecked }) {
  const groups = [...Map.groupBy(unchecked, ({ node, message }) => `${nodes[node]?.op} ${message}`).values()];
  const places = (group) => some(group.filter(({ node }) => nodes[node]), ({ node }) => nodeLink(nodes[node]), 1);
  return groups.length > 0 && section("Unchecked", some(groups, (group) => [element("p", prose(group[0].message)), places(group)], 3, "ul.spaced"));
}

function findingRow(finding) {
  const node = nodes[finding.node], mark = finding.severity === "error" ? "conflict" : "warning";
  return element(`.finding.${mark}`, element("p", element(`span.badge.${mark}`, finding.kind), " ", prose(finding.message, node)),
    node ? nodeLink(node) : finding.help && element("p.faint", prose(finding.help)));
}

function trySection(summary) {
  const setAll = (number) => () => go(Object.fromEntries(summary.symbols.map((each) => [`size.${each[0]}`, number(each)])));
  const fields = summary.symbols.map(([name]) => {
    const field = having(element("input"), { inputMode: "numeric", autocomplete: "off", placeholder: "any" });
    field.dataset.symbol = name;
    field.oninput = () => goByTyping(field, { [`size.${name}`]: field.value });
    return element("label", element("code", formula(name)), field);
  });
  const actions = element("span.actions",
    summary.symbols.some(([, example]) => example) && button("", "Example", setAll(([, example]) => example)),
    button("", "Clear", setAll(() => null)));
  return fields.length > 0 && section(["Try sizes", actions], element(".fields", fields), having(element("p"), { id: "outcome", role: "status" }));
}

const summaryPanel = {
  // The fields are made once, so that typing goes on undisturbed. What is around them follows the sizes.
  update(summary, owner) {
    if (!summary) {
      this.summary = null;
      byId("caveat").hidden = true;
      return filled(byId("summary"), [withoutSummary(owner), findings.length > 0 && section("Problems", some(findings, findingRow, 4, "ul.spaced"))]);
    }
    if (summary !== this.summary) {
      Object.assign(this, { summary, key: null, above: element("div"), below: element("div") });
      filled(byId("summary"), [this.above, !cannotRun(summary) && trySection(summary), this.below]);
    }
    if (this.key !== tried.key) this.fill(summary);
    this.key = tried.key;
    for (const field of byId("summary").querySelectorAll("[data-symbol]")) {
      const typed = typedFor(field.dataset.symbol);
      if (field.value !== typed) field.value = typed;
      field.ariaInvalid = typed.trim() !== "" && parsedSize(typed) === undefined;
    }
    const [mark = "", text = ""] = outcomeOf(summary);
    if (byId("outcome")) filled(byId("outcome"), [prose(text)]).className = mark;
    const isAlarming = mark === "conflict" || mark === "warning";
    having(filled(byId("caveat"), [prose(text), mark === "conflict" && " The shapes and costs shown need not hold for them."]), { hidden: !isAlarming, className: mark });
  },

  fill(summary) {
    const owner = nodes[summary.node], outputs = outputsOf(owner), fails = cannotRun(summary);
    // An output may be known better at the end than where it is made.
    const output = (type, at) => {
      const value = outputs.length === summary.outputs.length && outputs[at];
      return element(".pair", value ? valueLink(value) : `result ${at}`, typeOf(value, type));
    };
    const accepted = ({ condition, node, message }) => conditionRow(condition,
      nodes[node] && nodeLink(nodes[node]), message && element("p.faint", prose(message, nodes[node])));
    const isWeight = (value) => value.node.role === "weight";
    const brokenFirst = (list, conditionOf) => list.toSorted((a, b) => isBroken(conditionOf(b)) - isBroken(conditionOf(a)));
    filled(this.above, [
      having(verdictOf(summary), { id: "verdict" }),
      findings.length > 0 && section("Problems", some(findings, findingRow, 4, "ul.spaced")),
      section("Inputs", some(inputsOf(owner).toSorted((a, b) => isWeight(a) - isWeight(b)), valueRow, 5)),
      section("Outputs", some([...summary.outputs.entries()], ([at, type]) => output(type, at), 4)),
    ]);
    filled(this.below, [
      !fails && summary.accepts.length > 0 && section("Accepted sizes", some(brokenFirst(summary.accepts, (each) => each.condition), accepted, 6, "ul.spaced")),
      !fails && costSection(summary),
      uncheckedSection(summary),
      data.bounds.length > 0 && section("Sizes known only at run time", some(data.bounds, boundRow)),
      summary.provided.length + summary.assumptions.length > 0 && section("Provided that",
        some(brokenFirst(summary.provided, (each) => each), conditionRow, 5), some(summary.assumptions, (text) => element("p.faint", prose(text)), 2, "ul.spaced")),
      definitions.size > 0 && section("Long sizes", some([...definitions.values()], ({ line }) => element("code", formula(line)))),
    ]);
  },
};
