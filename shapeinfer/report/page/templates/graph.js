// The graph of one function. Only what is open is made and laid out.

const SVG = "http://www.w3.org/2000/svg";
const PADDING = 16, TITLE = 34, FEW_OPS = 24;

const graph = {
  opened: new Set(),
  visited: new Set(),
  boxes: new Map(),

  isDrawn(node) {
    if (node.isJoint || node.call) return false;
    if (node.role === "output" && node.parent.op && node.operands[0]?.node.role === "literal") return false;
    return !FOLDED.has(node.role) || (graph.showsAll && node.role !== "literal");
  },

  canOpen: (node) => node.children.some(graph.isDrawn),
  isOpen: (node) => graph.opened.has(node) && graph.canOpen(node),

  // A folded node is found at the one that it is folded into.
  drawnFor(node) {
    const folded = pathTo(node).find((each) => !this.isDrawn(each));
    return folded?.host ? this.drawnFor(folded.host) : node;
  },

  standIn(node) {
    return this.shownAs.get(this.drawnFor(node));
  },

  update(root, summary, chosen) {
    const isNew = root !== this.root, hasMoved = chosen.node !== this.chosen?.node;
    Object.assign(this, { root, summary, chosen, showsAll: address().has("all") || !censusOf(root).ops });
    if (!this.visited.has(root)) this.openAtFirst();
    // A value that leaves a closed group is in view as it is.
    const tagOf = (value) => drawing.querySelector(`.tag[data-value="${value?.id}"]`);
    if (chosen.node && hasMoved && !tagOf(chosen.value)) {
      for (const group of pathTo(this.drawnFor(chosen.node).parent).slice(1)) this.opened.add(group);
    }
    this.draw();
    if (isNew) viewport.start([...drawing.querySelectorAll(":scope > .input")].sort((a, b) => a.offsetTop - b.offsetTop)[0]);
    else viewport.apply();
    const box = chosen.node && this.boxes.get(this.standIn(chosen.node));
    if (box && hasMoved) viewport.show(this.isOpen(this.standIn(chosen.node)) && tagOf(chosen.value) || box.querySelector(".head"));
  },

  // A group that holds most of the model is no summary of it, and a small model needs none. A stack is clearest when closed.
  openAtFirst() {
    const inside = (group) => group.children.filter(this.isDrawn);
    const isWorthIt = (node) => node.role === "scope" || node.role === "part" || (node.children.length && censusOf(node).ops > total / 2);
    const total = censusOf(this.root).ops;
    let shown = inside(this.root);
    for (;;) {
      const [largest] = shown.filter((node) => node.role !== "stack" && isWorthIt(node)).sort((a, b) => censusOf(b).ops - censusOf(a).ops);
      if (!largest || (total > FEW_OPS && censusOf(largest).ops < total * 0.6)) break;
      this.opened.add(largest);
      shown = shown.flatMap((node) => (node === largest ? inside(node) : node));
    }
    this.visited.add(this.root);
  },

  draw() {
    const key = [this.root.id, this.showsAll, tried.key, ...[...this.opened].map((node) => node.id)].join();
    if (key !== this.key) {
      const hadFocus = drawing.contains(document.activeElement) && this.nodeAt(document.activeElement);
      Object.assign(this, { key, boxes: new Map(), marks: [] }, wiring(this.root, this.isOpen, this.isDrawn));
      const unmeasured = [], top = this.build(this.root, drawing, unmeasured);
      for (const each of unmeasured) Object.assign(each, { width: each.box.offsetWidth, height: each.box.offsetHeight });
      for (const each of drawing.querySelectorAll("a")) each.tabIndex = -1;
      viewport.size = this.place(top, 0, 0, 0);
      viewport.apply();
      if (hadFocus) this.focus(hadFocus);
    }
    this.light();
  },

  // Makes the elements of an open group. They are measured all at once, and placed after that.
  // What is `told` has its tag just outside, and needs none at its port.
  build(group, parent, unmeasured, told = new Set()) {
    const level = this.levels.get(group), { edges } = level, cells = new Map();
    const hiddenUses = new Map(edges.map((edge) => [edge.value, edge.hidden]));
    const dropped = level.dropped > 0 && link(".uses", { node: group.id }, `${counted(level.dropped, "edge")} not drawn`);
    const svg = document.createElementNS(SVG, "svg");
    filled(parent, [svg, group !== this.root && element(".title.head", headOf(group, true), dropped)]);
    for (const member of [...level.ports.values(), ...level.members]) {
      const cell = { key: `cell ${member.id}`, member, side: member.side, width: 0, height: 0 };
      const own = [...level.uses].filter(([, { from }]) => from === member).map(([value]) => value);
      let leaving = [...new Set([...(member.results ?? []), ...own])];
      if (member.side) {
        if (told.has(member.value) && !hiddenUses.get(member.value)) leaving = [];
      } else if (this.isOpen(member)) {
        cell.box = element(`.frame.${markOf(member)}.${pathTo(member).length % 2 ? "odd" : ""}`);
        cell.inner = this.build(member, cell.box, unmeasured, new Set(edges
          .filter(({ value, from, to }) => to === member && !this.isOpen(from) && level.uses.get(value).to.size === 1).map(({ value }) => value)));
        leaving = member.callee ? [] : member.results;
      } else {
        cell.box = closedBox(member, { canOpen: this.canOpen(member), isDrawn: this.isDrawn, summary: this.summary });
        unmeasured.push(cell);
      }
      cell.tags = tagsOf(leaving, member, hiddenUses);
      if (cell.box) {
        cell.box.dataset.node = member.id;
        this.boxes.set(member, parent.appendChild(cell.box));
      }
      for (const tag of cell.tags) {
        unmeasured.push(tag);
        this.marks.push([parent.appendChild(tag.box), tag.values]);
      }
      cells.set(member, cell);
    }
    const title = { box: parent.querySelector(":scope > .title"), width: 0 };
    if (title.box) unmeasured.push(title);
    // Values that share a tag share their edge to a box too.
    const ends = ({ value, from, to }) => {
      const tag = cells.get(from).tags.findIndex((each) => each.values.includes(value));
      const isAtPort = this.levels.get(from)?.hasPort("out", value) || this.levels.get(to)?.hasPort("in", value);
      return [from.id, to.id, isAtPort ? `value ${value.id}` : tag].join();
    };
    const joined = [...Map.groupBy(edges, ends).values()].map((bundle) => {
      const [{ value, from, to }] = bundle;
      return { value, carried: bundle.map((edge) => edge.value), from: cells.get(from), to: cells.get(to) };
    });
    return { group, svg, title, cells: [...cells.values()], edges: joined };
  },

  // Returns the size of the group, and where its ports are.
  place({ group, svg, title, cells, edges }, side, above, below) {
    for (const cell of cells.filter((each) => each.inner)) {
      const ports = (side) => cell.inner.cells.filter((each) => each.side === side);
      const isBare = ports("in").length && ports("in").every((port) => !port.tags.length);
      Object.assign(cell, this.place(cell.inner, PADDING, TITLE - (isBare ? RANK_GAP / 2 : 0), ports("out").length ? 0 : PADDING));
      Object.assign(cell.box.style, { width: `${cell.width}px`, height: `${cell.height}px` });
    }
    const size = arrange(cells, edges), ports = new Map();
    const width = Math.max(size.width + 2 * side, title.width + side), height = size.height + above + below;
    const left = (width - size.width) / 2;
    const line = (points, carried, hasArrow, user) => {
      const path = svg.appendChild(document.createElementNS(SVG, "path"));
      path.setAttribute("d", curve(points.map(([x, y]) => [x + left, y + above]), hasArrow));
      path.classList.toggle("unknown", carried.some((value) => value.unknown));
      this.marks.push([path, carried, user]);
      return path;
    };
    for (const cell of cells) {
      for (const each of [cell, ...cell.tags].filter(({ box }) => box)) {
        Object.assign(each.box.style, { left: `${Math.round(left + each.x - each.width / 2)}px`, top: `${above + each.top}px` });
      }
      for (const tag of cell.tags) {
        const reach = Math.max(0, cell.width / 2 - 10), x = Math.min(Math.max(tag.x, cell.x - reach), cell.x + reach);
        line([[x, cell.top + cell.height], [tag.x, tag.top]], tag.values);
      }
      if (cell.side) {
        ports.set(cell.member.id, left + cell.x);
        line([[cell.x, cell.side === "in" ? -above : size.height + below], [cell.x, cell.top]], [cell.member.value], false, cell.side === "in" && group);
      }
    }
    for (const { points, carried, hasArrow, to } of edges) {
      const path = line(points, carried, hasArrow, !to.side && to.member);
      if (hasArrow) path.dataset.to = to.member.id;
    }
    return { width, height, ports };
  },

  // Marks the selection, what it leads back to, what is searched for, and the ops that the tried sizes fail at.
  light() {
    const { node, value } = this.chosen, trail = new Set(trailOf(this.chosen));
    const given = new Set(trail.size ? [] : value ? [value] : node?.results), taken = new Set(trail.size || value ? [] : node?.operands);
    const broken = this.summary?.accepts.filter((each) => isBroken(each.condition)).map((each) => nodes[each.node]) ?? [];
    const causes = value ? [] : node?.findings.flatMap((finding) => finding.cause.map((step) => nodes[step.node])) ?? [];
    const marked = {
      selected: node ? [node] : [],
      lit: [...[...trail].map((each) => each.node), ...causes.filter(Boolean)],
      found: listing.query ? listing.shown.map((row) => row.node) : [],
      broken: broken.filter((each) => each && !each.conflict),
    };
    for (const [name, members] of Object.entries(marked)) {
      const standIns = new Set(members.map((each) => this.standIn(each)));
      for (const [each, box] of this.boxes) box.classList.toggle(name, standIns.has(each));
    }
    const onTrail = new Set([...marked.selected, ...marked.lit].flatMap((each) => pathTo(this.standIn(each))));
    for (const [mark, carried, user] of this.marks) {
      const leadsOn = (!user || onTrail.has(user)) && carried.some((each) => trail.has(each) || taken.has(each));
      mark.classList.toggle("lit", leadsOn || carried.some((each) => given.has(each)));
    }
  },

  nodeAt: (target) => nodes[target.closest("[data-node]")?.dataset.node],

  focus(node) {
    const label = this.boxes.get(this.standIn(node))?.querySelector(".label");
    (label ?? canvas).focus({ preventScroll: true });
    return label;
  },

  // The group stays where it is on the screen, as far as there is room to scroll.
  toggle(group) {
    const before = this.boxes.get(group).getBoundingClientRect();
    if (!this.opened.delete(group)) this.opened.add(group);
    // A group that holds only another is of no use by itself.
    for (let only = group; this.isOpen(only) && only.children.filter(this.isDrawn).length === 1; ) {
      this.opened.add(only = only.children.find(this.isDrawn));
    }
    this.draw();
    const after = this.boxes.get(group).getBoundingClientRect();
    canvas.scrollBy((after.left + after.right - before.left - before.right) / 2, after.top - before.top);
    this.focus(group);
  },
};

drawing.addEventListener("click", ({ target, detail }) => {
  const node = graph.nodeAt(target), tag = target.closest(".tag[data-value]");
  if (target.closest(".toggle")) return detail > 1 || graph.toggle(node);
  if (target.closest("a") || !getSelection().isCollapsed) return;
  if (tag) select({ value: tag.dataset.value });
  else if (target.closest(".node.group")) graph.toggle(node);
  else if (target.closest(".node")) select({ node: node.id });
});

// The graph is one stop for Tab, however large it is.
canvas.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const order = [...drawing.querySelectorAll("[data-node]")].map(graph.nodeAt), current = graph.nodeAt(event.target);
  const moveTo = (node) => node && viewport.show(graph.focus(node));
  const step = (by) => moveTo(current ? order[order.indexOf(current) + by] : (graph.chosen.node && graph.standIn(graph.chosen.node)) || order[0]);
  const action = {
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    Home: () => moveTo(order[0]),
    End: () => moveTo(order.at(-1)),
    ArrowRight: current && (() => (graph.canOpen(current) && !graph.isOpen(current) ? graph.toggle(current) : step(1))),
    ArrowLeft: current && (() => (graph.isOpen(current) ? graph.toggle(current) : moveTo(graph.standIn(current.parent)))),
    "+": () => viewport.zoomBy(1.25),
    "=": () => viewport.zoomBy(1.25),
    "-": () => viewport.zoomBy(0.8),
    0: () => viewport.fit(),
  }[event.key];
  if (action) event.preventDefault();
  action?.();
});
