// Places what one open group holds. dagre orders and spaces it, and a group inside is one box to it.
//
// A cell is a box with a row of tags below it, one for each value that leaves. A port is a cell without a box.

const STEM = 6, TAG_GAP = 8, RANK_GAP = 26, ARROW = 4;

const tagsWidth = (cell) => cell.tags.reduce((sum, tag) => sum + tag.width + TAG_GAP, -TAG_GAP);
const widthOf = (cell) => Math.max(cell.width, tagsWidth(cell), 1);
const tagsHeight = (cell) => (cell.tags.length ? STEM + Math.max(...cell.tags.map((tag) => tag.height)) : 0);

function ranked(cells, edges) {
  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: 22, edgesep: 14, ranksep: RANK_GAP });
  for (const cell of cells) {
    graph.setNode(cell.key, { width: widthOf(cell), height: Math.max(cell.height + tagsHeight(cell), 1) });
  }
  for (const { from, to } of edges) graph.setEdge(from.key, to.key, {});
  // Ports belong at the borders. Edges that are not drawn pull them there.
  const ends = { in: graph.sources(), out: graph.sinks() };
  for (const side of ["in", "out"]) {
    const ports = new Set(cells.filter((cell) => cell.side === side).map((cell) => cell.key));
    if (ports.size) graph.setNode(side, { width: 0, height: 0 });
    for (const key of ports.size ? ends[side] : []) {
      const pull = ports.has(key) ? { weight: edges.length } : { weight: 0, minlen: 2 };
      if (side === "in") graph.setEdge(side, key, pull);
      else graph.setEdge(key, side, pull);
    }
  }
  dagre.layout(graph);
  return graph;
}

// Gives each cell and tag its `x` and `top`, and each edge its `points`. Returns the size of it all.
function arrange(cells, edges) {
  const graph = ranked(cells, edges), bands = new Map();
  for (const cell of cells) {
    const { y, height } = graph.node(cell.key), band = bands.get(y) ?? { y, height: 0 };
    bands.set(y, cell.band = Object.assign(band, { height: Math.max(band.height, height) }));
    cell.x = graph.node(cell.key).x;
  }
  for (const edge of edges) {
    const between = graph.edge(edge.from.key, edge.to.key).points.slice(1, -1).filter(({ y }) => bands.has(y));
    edge.passes = between.map(({ x, y }) => ({ x, band: bands.get(y) }));
  }
  const passes = edges.flatMap((edge) => edge.passes), half = (cell) => widthOf(cell) / 2;
  const left = Math.min(...cells.map((cell) => cell.x - half(cell)), ...passes.map(({ x }) => x));
  const right = Math.max(...cells.map((cell) => cell.x + half(cell)), ...passes.map(({ x }) => x));
  for (const each of [...cells, ...passes]) each.x -= left;
  untangle(cells, edges, passes, right - left);
  align(cells, edges, passes, right - left);
  for (const band of bands.values()) straighten(cells.filter((cell) => cell.band === band), edges);
  const bottom = stack([...bands.values()].sort((a, b) => a.y - b.y), edges);
  for (const cell of cells) placeTags(cell, edges.filter((edge) => edge.from === cell));
  for (const cell of cells) connectTo(cell, edges.filter((edge) => edge.to === cell));
  return cells.length ? { width: right - left, height: bottom } : { width: 0, height: 0 };
}

// An edge that goes far to the side gets more room to do so. Returns where the last band ends.
function stack(bands, edges) {
  for (const { from, passes, to } of edges) {
    const stops = [from, ...passes, to];
    stops.slice(1).forEach(({ x, band }, at) => (band.reach = Math.max(band.reach ?? 0, Math.abs(x - stops[at].x))));
  }
  let bottom = 0;
  bands.forEach((band, at) => {
    band.top = at && bottom + RANK_GAP + Math.min(RANK_GAP, Math.floor((band.reach ?? 0) / 16));
    bottom = band.bottom = band.top + band.height;
  });
  return bottom;
}

// In the order of where their edges go, so that these need not cross.
function placeTags(cell, edges) {
  const aim = (tag) => edges.filter((edge) => tag.values.includes(edge.value)).map((edge) => (edge.passes[0] ?? edge.to).x)[0] ?? 0;
  cell.top = cell.band.top;
  let x = cell.x - tagsWidth(cell) / 2;
  for (const tag of cell.tags.toSorted((a, b) => aim(a) - aim(b))) {
    Object.assign(tag, { x: x + tag.width / 2, top: cell.top + cell.height + STEM });
    x += tag.width + TAG_GAP;
  }
}

function portAt(cell, side, value) {
  const offset = cell.ports?.get(`${side} ${value.id}`);
  return offset === undefined ? undefined : cell.x - cell.width / 2 + offset;
}

function startOf({ from, value }) {
  const tag = from.tags.find((each) => each.values.includes(value));
  return tag ? [tag.x, tag.top + tag.height] : [portAt(from, "out", value) ?? from.x, from.top + from.height];
}

// Edges arrive side by side, in the order of where they come from.
function connectTo(cell, edges) {
  const comesFrom = (edge) => edge.passes.at(-1)?.x ?? startOf(edge)[0];
  const gap = Math.min(Math.max(16, cell.width / 5), (cell.width * 0.7) / edges.length);
  edges.sort((a, b) => comesFrom(a) - comesFrom(b)).forEach((edge, at) => {
    const start = startOf(edge), port = portAt(cell, "in", edge.value);
    const isAbove = Math.abs(comesFrom(edge) - cell.x) < cell.width / 2 - 10 && edges.length === 1;
    const x = port ?? (isAbove ? comesFrom(edge) : cell.x + gap * (at - (edges.length - 1) / 2));
    const passed = edge.passes.flatMap(({ x, band }) => [[x, band.top], [x, band.bottom]]);
    edge.hasArrow = port === undefined && !cell.side;
    edge.points = [start, [start[0], Math.max(start[1], edge.from.band.bottom)], ...passed, [x, cell.top]];
  });
}

function curve(points, hasArrow) {
  const bends = points.slice(1).map(([x, end], at) => {
    const [fromX, fromY] = points[at], y = hasArrow && at === points.length - 2 ? end - 1.5 * ARROW : end, middle = (fromY + y) / 2;
    return `C${fromX} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  const arrow = `v${1.5 * ARROW - 1} m${-ARROW} ${-ARROW - 1} l${ARROW} ${ARROW + 1} l${ARROW} ${-ARROW - 1}`;
  return `M${points[0].join(" ")} ${bends.join(" ")} ${hasArrow ? arrow : ""}`;
}
