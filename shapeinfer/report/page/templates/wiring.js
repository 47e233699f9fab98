// Which edges each open group has. A value that crosses a group's border does so at a port.

// A value with more users in one group is drawn to the first, as the mask that goes to 80 layers is.
const MOST_USES = 6, MOST_USES_IN_STACK = 2;
const MOST_PORTS = 8; // on one side of a group

class Level {
  ports = new Map();
  dropped = 0;
  uses = new Map(); // for each value, where it comes from and the set of where it goes

  constructor(members, mostUses) {
    Object.assign(this, { members, mostUses });
  }

  port(side, value) {
    const id = `${side} ${value.id}`;
    if (!this.ports.has(id)) this.ports.set(id, { id, side, value });
    return this.ports.get(id);
  }

  connect(value, from, to) {
    if (!this.uses.has(value)) this.uses.set(value, { from, to: new Set() });
    this.uses.get(value).to.add(to);
  }

  // An edge from each layer's cache to the border would bury the layers. Those of the nearest member stay.
  dropPorts(side) {
    const ports = [...this.ports.values()].filter((port) => port.side === side);
    if (ports.length <= MOST_PORTS) return;
    const nearest = this.members.at(side === "in" ? 0 : -1), usesOf = (port) => this.uses.get(port.value);
    const kept = ports.filter((port) => usesOf(port).from === nearest || usesOf(port).to.has(nearest)).slice(0, MOST_PORTS);
    for (const port of ports.filter((each) => !kept.includes(each))) {
      if (side === "in") this.uses.delete(port.value);
      else usesOf(port).to.delete(port);
      this.ports.delete(port.id);
      this.dropped++;
    }
  }

  hasPort(side, value) {
    return this.ports.has(`${side} ${value.id}`);
  }

  get edges() {
    return [...this.uses].flatMap(([value, { from, to }]) => {
      const drawn = [...to].filter((end, at) => to.size <= this.mostUses || at === 0 || end.side);
      return drawn.map((end) => ({ value, from, to: end, hidden: to.size - drawn.length }));
    });
  }
}

// The level of each open node, and for every node the one that stands for it.
function wiring(root, isOpen, isDrawn) {
  const levels = new Map(), shownAs = new Map();
  (function enter(group) {
    levels.set(group, new Level(group.children.filter(isDrawn), group.repeats ? MOST_USES_IN_STACK : MOST_USES));
    for (const child of levels.get(group).members) {
      shownAs.set(child, child);
      if (isOpen(child)) enter(child);
      else for (const each of walk(child)) shownAs.set(each, child);
    }
  })(root);
  const unpacked = (value) => {
    const same = value.passed ?? (levels.has(value.node) && value.returned);
    if (same) return unpacked(same);
    return value.node.role === "pack" && !isDrawn(value.node) ? value.node.operands.flatMap(unpacked) : [value];
  };
  for (const [node, user] of shownAs) {
    for (const value of isDrawn(node) && !(node.callee && levels.has(node)) ? node.operands.flatMap(unpacked) : []) {
      const maker = shownAs.get(value.node);
      if (maker && maker !== user && isDrawn(value.node)) route(levels, value, pathTo(maker), pathTo(user));
    }
  }
  for (const level of levels.values()) for (const side of ["in", "out"]) level.dropPorts(side);
  return { levels, shownAs };
}

function route(levels, value, up, down) {
  const split = up.findIndex((node, depth) => node !== down[depth]);
  if (split < 0 || !down[split]) return;
  levels.get(up[split - 1]).connect(value, up[split], down[split]);
  for (const node of up.slice(split + 1)) {
    const level = levels.get(node.parent);
    level.connect(value, node, level.port("out", value));
  }
  for (const node of down.slice(split + 1)) {
    const level = levels.get(node.parent);
    level.connect(value, level.port("in", value), node);
  }
}
