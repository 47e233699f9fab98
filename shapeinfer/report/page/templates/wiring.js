// Which edges each open group has. A value that crosses a group's border does so at a port.

const MOST_USES = 6; // in one group. A mask that goes to 80 layers is drawn to the first.

class Level {
  ports = new Map();
  uses = new Map(); // for each value, where it comes from and the set of where it goes

  constructor(members) {
    this.members = members;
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

  get edges() {
    return [...this.uses].flatMap(([value, { from, to }]) => {
      const drawn = [...to].filter((end, at) => to.size <= MOST_USES || at === 0 || end.side);
      return drawn.map((end) => ({ value, from, to: end, hidden: to.size - drawn.length }));
    });
  }
}

// The level of each open node, and for every node the one that stands for it.
function wiring(root, isOpen, isDrawn) {
  const levels = new Map(), shownAs = new Map();
  (function enter(group) {
    levels.set(group, new Level(group.children.filter(isDrawn)));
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
