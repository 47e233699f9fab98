// Small moves within a band, for what dagre cannot know.

// dagre puts a fork or a join halfway to the edge that skips a wide box. If it has its band to itself, it can stay on the main line.
function align(cells, edges, passes, width) {
  const crowds = Map.groupBy([...cells, ...passes], (each) => each.band);
  const lone = cells.filter((cell) => crowds.get(cell.band).length === 1).sort((a, b) => a.band.y - b.band.y);
  const moveInLine = (cell, own, other, sides) => {
    const direct = edges.filter((edge) => edge[own] === cell && !edge.passes.length);
    if (new Set(direct.map((edge) => edge[other])).size !== 1) return false;
    const [{ [other]: neighbour, value }] = direct, half = widthOf(cell) / 2;
    const shift = direct.length > 1 ? neighbour.x - cell.x : (portAt(neighbour, sides[0], value) ?? neighbour.x) - (portAt(cell, sides[1], value) ?? cell.x);
    cell.x = Math.min(Math.max(cell.x + shift, half), width - half);
    return true;
  };
  const isFork = (cell) => edges.some((edge) => edge.from === cell && edge.passes.length);
  const settled = new Set(cells.filter((cell) => !lone.includes(cell)));
  for (const cell of lone) {
    const follows = edges.some(({ from, to }) => to === cell && settled.has(from));
    if (follows && !isFork(cell) && moveInLine(cell, "to", "from", ["out", "in"])) settled.add(cell);
  }
  for (const cell of lone.reverse()) if (!settled.has(cell)) moveInLine(cell, "from", "to", ["in", "out"]);
}

// Ports without a tag take no room, so each can lie in line with its edge.
function straighten(row, edges) {
  for (const port of row.every((cell) => cell.side && !cell.tags.length) ? row : []) {
    const [edge] = edges.filter(({ from, to }) => from === port || to === port).sort((a, b) => a.passes.length - b.passes.length);
    const [pass, cell] = port.side === "in" ? [edge.passes[0], edge.to] : [edge.passes.at(-1), edge.from];
    port.x = pass?.x ?? portAt(cell, port.side, edge.value) ?? port.x;
  }
}

// dagre does not know where a group has its ports, so edges may cross just outside it.
function untangle(cells, edges, passes, width) {
  const atPorts = edges.flatMap((edge) => [
    { box: edge.to, side: "in", value: edge.value, other: edge.passes.at(-1) ?? edge.from },
    { box: edge.from, side: "out", value: edge.value, other: edge.passes[0] ?? edge.to },
  ]).map((end) => ({ ...end, x: portAt(end.box, end.side, end.value) })).filter(({ x }) => x !== undefined);
  const agreement = (list, a, b) => list.slice(1).reduce((sum, each, at) => sum + Math.sign((a(each) - a(list[at])) * (b(each) - b(list[at]))), 0);
  const inputs = cells.filter((cell) => cell.member.role === "input");
  const fit = [...Map.groupBy(atPorts, ({ box, side }) => box.key + side).values()]
    .reduce((sum, ends) => sum + agreement(ends, (end) => end.x, (end) => end.other.x), 0);
  if ((fit || agreement(inputs, (cell) => cell.member.id, (cell) => cell.x)) < 0) {
    for (const each of [...cells, ...passes]) each.x = width - each.x;
  }
  // Neighbours that hang on nothing but a port can change places.
  const aims = new Map(atPorts
    .filter(({ other }) => other.key && edges.filter(({ from, to }) => from === other || to === other).length === 1)
    .map(({ box, side, value, other }) => [other, portAt(box, side, value)]));
  for (const row of Map.groupBy([...cells, ...passes], (each) => each.band).values()) {
    let run = [];
    for (const each of [...row.sort((a, b) => a.x - b.x), null]) {
      if (aims.has(each)) run.push(each);
      else if (run.length) run = reorder(run, aims);
    }
  }
}

function reorder(run, aims) {
  const lefts = run.map((cell) => cell.x - widthOf(cell) / 2);
  const gaps = run.map((cell, at) => lefts[at + 1] - lefts[at] - widthOf(cell));
  let [left] = lefts;
  run.sort((a, b) => aims.get(a) - aims.get(b)).forEach((cell, at) => {
    cell.x = left + widthOf(cell) / 2;
    left += widthOf(cell) + gaps[at];
  });
  return [];
}
