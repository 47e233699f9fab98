// A row for each value, and the search among them. Only the rows in view are made.

const ROW_HEIGHT = 24, SPARE_ROWS = 20;
const listBox = byId("listing");
listBox.classList.toggle("numbered", nodes.some((node) => node.line));

const listing = {
  query: "",
  shown: [],
  made: new Map(),
  rows: nodes
    .filter((node) => node.role === "function" || !GROUPS.has(node.role))
    .flatMap((node) => (node.results.length ? node.results.map((value) => ({ node, value })) : [{ node }])),

  // The name, the type, the op and the op's own name: all that is searched.
  textsOf({ node, value }) {
    const shown = value ?? (node.role === "output" && node.operands[0]);
    const op = node.op ?? (node.role === "weight" ? "input" : node.role);
    return [shown ? shown.name : node.op ? "" : titleOf(node), shown ? typeText(shown.type) : "", op, node.name ?? ""];
  },

  targetOf: ({ node, value }) => (value ? { value: value.id } : { node: node.id }),

  matching(query) {
    if (this.searched?.key !== tried.key) {
      this.searched = { key: tried.key, texts: this.rows.map((row) => squeezed(this.textsOf(row).join(""))) };
    }
    return this.rows.filter((_, at) => this.searched.texts[at].includes(query));
  },

  // What a search has found beyond doubt: the value of that name, or the only match.
  found(query) {
    const matches = this.matching(query).filter((row) => row.node.role !== "output");
    const named = matches.filter(({ value }) => value && [query, `%${query}`].includes(squeezed(value.name)));
    return [named, matches].find((each) => each.length === 1)?.[0];
  },

  filter(chosen) {
    const query = squeezed(address().get("search") ?? ""), all = address().has("all"), marked = address().has("marked");
    const folded = !query && !all && FOLDED.has(chosen.node?.role) ? chosen.node : null;
    const key = JSON.stringify([query, all, marked, tried.key, folded?.id]);
    if (key !== this.key) {
      const isListed = ({ node }) => query || all || node === folded || !FOLDED.has(node.role) || !censusOf(functionOf(node)).ops;
      this.shown = (query ? this.matching(query) : this.rows).filter((row) => (marked ? markOf(row.node) : isListed(row)));
      this.isFresh = this.isFresh || query !== this.query;
      Object.assign(this, { key, query, made: new Map(), current: undefined });
      filled(byId("rows"), []).style.height = `${this.shown.length * ROW_HEIGHT}px`;
      this.fitColumns();
      byId("matches").value = query || marked ? `${this.shown.length.toLocaleString("en")} found` : "";
    }
  },

  // Wide enough for all but the longest few, among a sample of the rows.
  fitColumns() {
    const sample = this.shown.filter((_, at) => at % Math.ceil(this.shown.length / 997) === 0).map(this.textsOf);
    ["name", "shape", "op"].forEach((column, at) => {
      const lengths = sample.map((texts) => texts[at].length).sort((a, b) => a - b);
      byId("rows").style.setProperty(`--${column}`, `${(lengths[Math.floor(lengths.length * 0.98)] ?? 0) + 1}ch`);
    });
  },

  positionOf({ node, value }) {
    return this.shown.findIndex((row) => row.node === node && (!value || row.value === value));
  },

  update(chosen) {
    const current = this.positionOf(chosen);
    if (this.isFresh) listBox.scrollTop = 0;
    const top = current * ROW_HEIGHT, room = listBox.clientHeight - ROW_HEIGHT;
    if (current >= 0 && current !== this.current && (top < listBox.scrollTop || top > listBox.scrollTop + room)) {
      listBox.scrollTop = top - room / 2;
    }
    Object.assign(this, { current, isFresh: false });
    this.draw();
  },

  // Rows that stay in view stay as they are, and with them the text that is selected.
  draw() {
    const first = Math.max(0, Math.floor(listBox.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.shown.length, first + Math.ceil(listBox.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    for (const [at, row] of this.made) {
      if (at >= first && at < end) continue;
      if (row.contains(document.activeElement)) listBox.focus({ preventScroll: true });
      row.remove();
      this.made.delete(at);
    }
    for (let at = end - 1; at >= first; at--) {
      if (!this.made.has(at)) this.made.set(at, byId("rows").insertBefore(this.rowAt(at), this.made.get(at + 1) ?? null));
      this.made.get(at).ariaSelected = at === this.current;
    }
    listBox.setAttribute("aria-activedescendant", this.made.has(this.current) ? `row-${this.current}` : "");
  },

  rowAt(at) {
    const { node, value } = this.shown[at], [name, type, op, label] = this.textsOf(this.shown[at]);
    const typed = value ?? (node.role === "output" && node.operands[0]);
    const cells = [tail(name, ".name"), having(element("span.shape", typed && typeOf(typed)), { title: type }), tail(op, ".op"), tail(label, ".about")];
    if (this.query) highlight(cells, this.query);
    if (!label && node.op) cells[3] = element("span.about", node.operands.map((each) => each.name).join(", "));
    const row = element(`.row.${node.role}.${markOf(node)}`, element("span.line", node.line && String(node.line)), cells);
    for (const each of row.querySelectorAll("a")) each.tabIndex = -1;
    row.style.top = `${at * ROW_HEIGHT}px`;
    row.onclick = ({ target }) => {
      if (!target.closest("a") && getSelection().isCollapsed) select(this.targetOf(this.shown[at]));
    };
    return having(row, { id: `row-${at}`, role: "option", ariaPosInSet: at + 1, ariaSetSize: this.shown.length });
  },

  move(by) {
    const current = this.positionOf(selection());
    const row = this.shown[Math.min(Math.max(current + by, 0), this.shown.length - 1)];
    if (row) select(this.targetOf(row), { replace: current >= 0 });
  },
};

// The list is one stop for Tab, and the arrows move in it.
listBox.addEventListener("keydown", (event) => {
  const page = Math.floor(listBox.clientHeight / ROW_HEIGHT) - 1;
  const by = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[event.key];
  if (!by) return;
  event.preventDefault();
  listing.move(by);
});
listBox.addEventListener("scroll", () => listing.draw());
new ResizeObserver(() => listing.draw()).observe(listBox);
