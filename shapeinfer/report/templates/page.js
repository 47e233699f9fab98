"use strict";
// Text from the file only ever becomes text nodes.
const { rows, values, roots, errors } = JSON.parse(document.getElementById("data").textContent);
const ROW_HEIGHT = 20, SPARE_ROWS = 20, CHIPS = 8, NODES = 9, CHAIN_END = 3;
const byId = (id) => document.getElementById(id);
const listing = byId("listing"), search = byId("search"), onlyMarked = byId("only-marked");
const isComputed = (id) => values[id].state !== "literal";
const errorAt = new Map(errors.map((error) => [error.row, error]));

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// The listing

let shown = [], current = null, haystack = null;

function markOf(number) {
  if (errorAt.has(number)) return "conflict";
  const isOpen = (id) => ["unknown", "conflict"].includes(values[id].state);
  return rows[number][1].some(isOpen) ? "unknown" : "";
}

function valueButton(id, ...children) {
  const button = element("button", "", ...children);
  button.dataset.value = id;
  return button;
}

function typed(value) {
  return [value.name + " ", element("span", "type " + value.state, value.type)];
}

function linked(text, ids) {
  const named = new Map(ids.map((id) => [values[id].name, id]));
  const link = (word) => (named.has(word) ? valueButton(named.get(word), word) : word);
  return text.split(/([\s,()[\]=]+|:(?=\s))/).map(link);
}

function rowElement(number) {
  const [text, defines, uses] = rows[number];
  const chips = defines.filter(isComputed).slice(0, CHIPS).map((id) => valueButton(id, ...typed(values[id])));
  return element("div", `row ${markOf(number)} ${number === current ? "current" : ""}`,
    element("span", "number", number + 1),
    element("span", "types", ...chips, defines.length > CHIPS ? "…" : ""),
    element("span", "text", ...linked(text, [...uses, ...defines])));
}

// Wide enough for all but the longest few.
function typesWidth() {
  const widths = values.filter((_, id) => isComputed(id)).map((v) => v.name.length + v.type.length);
  widths.sort((a, b) => a - b);
  return Math.min((widths[Math.floor(widths.length * 0.98)] ?? 0) + 5, 72);
}

function draw() {
  const first = Math.max(0, Math.floor(listing.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const count = Math.ceil(listing.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  byId("rows").style.top = `${first * ROW_HEIGHT}px`;
  byId("rows").replaceChildren(...shown.slice(first, first + count).map(rowElement));
}

function filter() {
  const query = search.value.trim().toLowerCase();
  const words = ([text, defines]) => defines.map((id) => `${values[id].name} ${values[id].type}`) + text;
  if (query) haystack ??= rows.map((row) => words(row).toLowerCase());
  const passes = (n) => (!query || haystack[n].includes(query)) && (!onlyMarked.checked || markOf(n));
  shown = [...rows.keys()].filter(passes);
  byId("matches").value = query || onlyMarked.checked ? `${shown.length} of ${rows.length}` : "";
  byId("extent").style.height = `${shown.length * ROW_HEIGHT}px`;
  listing.scrollTop = 0;
  draw();
}

function goTo(number) {
  if (!shown.includes(number)) {
    search.value = "";
    onlyMarked.checked = false;
    filter();
  }
  current = number;
  const top = shown.indexOf(number) * ROW_HEIGHT;
  if (top < listing.scrollTop || top > listing.scrollTop + listing.clientHeight - 2 * ROW_HEIGHT) {
    listing.scrollTop = top - listing.clientHeight / 2;
  }
  draw();
}

// The graph of causes: a node on each line, and an arrow from each cause to its effect

class Graph {
  nodes = new Map();
  edges = [];

  add(key, className, row, label, detail) {
    if (!this.nodes.has(key)) {
      const place = [detail, row === null ? "" : `line ${row + 1}`].filter(Boolean).join(", ");
      const node = element("button", "node " + className, ...label, element("small", "", place));
      if (typeof key === "number") node.dataset.value = key;
      else if (row !== null) node.dataset.row = row;
      this.nodes.set(key, node);
    }
    return key;
  }

  addValue(id) {
    return this.add(id, values[id].state, values[id].row, typed(values[id]), values[id].op);
  }

  addRoot(root) {
    for (const step of [...root.steps].reverse().sort((a, b) => a.row - b.row)) {
      this.add(step, "", step.row, [step.message], step.op);
      this.edges.push(...step.leadsTo.map((number) => [step, root.steps[number] ?? root]));
    }
    return this.add(root, root.kind === "conflict" ? "conflict" : "unknown", root.row, [root.message], root.kind);
  }

  show(title, help) {
    const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    byId("title").textContent = title;
    byId("help").textContent = help ? `help: ${help}` : "";
    byId("graph").replaceChildren(svg, ...this.nodes.values());
    const middle = (key) => this.nodes.get(key).offsetTop + this.nodes.get(key).offsetHeight / 2;
    for (const [cause, effect] of this.edges) {
      const from = middle(cause) + 7, to = middle(effect) - 7;
      const bend = 44 - Math.min(56, 14 + Math.abs(to - from) / 6);
      const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      path.setAttribute("d", `M44 ${from} C${bend} ${from} ${bend} ${to} 43 ${to} m-6 -4 l6 4 l-6 4`);
    }
    byId("why").scrollIntoView();
  }
}

// The shortest way from the root to the value. It passes no tensor that the root has left alone.
function chain(id, number) {
  const starts = new Set(roots[number].values), next = new Map([[id, null]]);
  for (const each of next.keys()) {
    if (starts.has(each)) {
      const path = [];
      for (let step = each; step !== null; step = next.get(step)) path.push(step);
      return path;
    }
    for (const source of values[each].from) {
      const passable = values[source].roots.includes(number) || !/^[\w?]+\[/.test(values[source].type);
      if (!next.has(source) && (passable || starts.has(source))) next.set(source, each);
    }
  }
  return [id];
}

function addCauses(graph, id) {
  const ends = values[id].roots.slice(0, CHAIN_END).map((number) => {
    const path = chain(id, number).slice(0, -1), hidden = path.length - 2 * CHAIN_END;
    if (hidden > 1) path.splice(CHAIN_END, hidden, {});
    let last = graph.addRoot(roots[number]);
    for (const step of path) {
      const isGap = typeof step !== "number";
      const key = isGap ? graph.add(step, "gap", null, [`${hidden} more values`]) : graph.addValue(step);
      graph.edges.push([last, key]);
      last = key;
    }
    return last;
  });
  graph.addValue(id);
  graph.edges.push(...ends.map((end) => [end, id]));
}

function addOperands(graph, id) {
  const near = new Set([id]);
  const sources = (each) => values[each].from.filter(isComputed);
  for (const each of near) for (const source of sources(each)) if (near.size < NODES) near.add(source);
  for (const each of [...near].sort((a, b) => a - b)) {
    graph.addValue(each);
    graph.edges.push(...sources(each).filter((source) => near.has(source)).map((source) => [source, each]));
  }
}

function explain(id) {
  const value = values[id], graph = new Graph();
  (value.roots.length ? addCauses : addOperands)(graph, id);
  graph.show(`Why ${value.name} is ${value.type}`, roots[value.roots[0]]?.help);
  goTo(value.row);
}

function visit(button) {
  const number = Number(button.dataset.row), error = errorAt.get(number);
  if (error && button.classList.contains("error")) {
    const graph = new Graph();
    graph.addRoot(error);
    graph.show(`Why line ${number + 1} is a conflict`, error.help);
  }
  goTo(number);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.value) explain(Number(button.dataset.value));
  else if (button?.dataset.row) visit(button);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
search.addEventListener("input", filter);
onlyMarked.addEventListener("change", filter);
listing.addEventListener("scroll", draw);
addEventListener("resize", draw);
listing.style.setProperty("--types", `${typesWidth()}ch`);
filter();
document.querySelector(".error[data-row]")?.click();
