// Works out sizes and conditions as Python would: on integers of any length, rounding down.

const LARGEST_SIZE = 2n ** 63n - 1n, MOST_ELEMENTS = 2n ** 48n;
const definitions = new Map(data.definitions.map(([line, tree]) => [line.split(" ")[0], { line, tree }]));
const symbols = [...new Set(summaries.flatMap((summary) => summary.symbols.map(([name]) => name)))];

const floorDivide = (a, b) => a / b - (a % b !== 0n && a < 0n !== b < 0n ? 1n : 0n);
const OPERATORS = {
  Add: (a, b) => a + b,
  Sub: (a, b) => a - b,
  Mult: (a, b) => a * b,
  FloorDiv: (a, b) => (b ? floorDivide(a, b) : undefined),
  Mod: (a, b) => (b ? a - b * floorDivide(a, b) : undefined),
  Pow: (a, b) => (b >= 0n && b <= 64n ? a ** b : undefined),
  USub: (a) => -a,
  Not: (a) => !a,
  Eq: (a, b) => a === b,
  NotEq: (a, b) => a !== b,
  Lt: (a, b) => a < b,
  LtE: (a, b) => a <= b,
  Gt: (a, b) => a > b,
  GtE: (a, b) => a >= b,
  In: (a, ...others) => others.includes(a),
  NotIn: (a, ...others) => !others.includes(a),
  min: (...all) => all.reduce((a, b) => (b < a ? b : a)),
  max: (...all) => all.reduce((a, b) => (b > a ? b : a)),
  abs: (a) => (a < 0n ? -a : a),
  int: (a) => a,
};

// A number for some of the symbols. Whatever needs another, or divides by zero, is undefined.
class Point {
  constructor(numbers) {
    this.numbers = new Map(numbers);
    this.key = String([...this.numbers]);
    this.known = new Map(this.numbers);
    for (const [name, { tree }] of definitions) this.known.set(name, this.evaluate(tree));
  }

  of(size) {
    if (!this.known.has(size)) this.known.set(size, this.evaluate(data.sizes[size][1]));
    return this.known.get(size);
  }

  evaluate(tree) {
    if (tree === null) return undefined;
    if (typeof tree === "string") return /^\d/.test(tree) ? BigInt(tree) : this.known.get(tree);
    const [operator, ...rest] = tree, operands = rest.map((each) => this.evaluate(each));
    if (operator === "If") return operands[0] === undefined ? undefined : operands[operands[0] ? 1 : 2];
    if (operator === "And" && operands.includes(0n)) return 0n;
    if (operator === "Or" && operands.some(Boolean)) return operands.find(Boolean);
    if (operands.includes(undefined)) return undefined;
    const result = operator === "And" || operator === "Or" ? operands.at(-1) : OPERATORS[operator]?.(...operands);
    return result === undefined ? undefined : BigInt(result);
  }

  // The least and the greatest value, whatever the sizes are that are known only at run time.
  range(tree, bounds) {
    const exact = this.evaluate(tree);
    if (exact !== undefined || !tree) return exact === undefined ? undefined : [exact, exact];
    if (definitions.has(tree)) return this.range(definitions.get(tree).tree, bounds);
    if (typeof tree === "string") {
      const { min, max } = bounds.find(({ name }) => name === tree) ?? {}, others = bounds.filter(({ name }) => name !== tree);
      const ends = [min, max].map((size, end) => this.range(data.sizes[size]?.[1] ?? null, others)?.[end]);
      return ends.includes(undefined) ? undefined : ends;
    }
    const [operator, ...rest] = tree, ranges = rest.slice(operator === "If" ? 1 : 0).map((each) => this.range(each, bounds));
    if (ranges.includes(undefined)) return undefined;
    const [a, b] = ranges, hull = (numbers) => [OPERATORS.min(...numbers), OPERATORS.max(...numbers)];
    if (operator === "If") return hull(ranges.flat());
    if (operator === "USub") return [-a[1], -a[0]];
    if (operator === "min" || operator === "max") return [0, 1].map((end) => OPERATORS[operator](...ranges.map((each) => each[end])));
    if (operator === "Mod" && b[0] > 0n) return [0n, b[1] - 1n];
    const peaksAtCorners = ["Add", "Sub", "Mult"].includes(operator) || (operator === "FloorDiv" && b[0] > 0n);
    return peaksAtCorners ? hull(a.flatMap((x) => b.map((y) => OPERATORS[operator](x, y)))) : undefined;
  }
}

const typedFor = (symbol) => address().get(`size.${symbol}`) ?? "";

function parsedSize(text) {
  return /^\s*\d+\s*$/.test(text) && BigInt(text) <= LARGEST_SIZE ? BigInt(text) : undefined;
}

const numbered = (pairs) => pairs.map(([name, text]) => [name, parsedSize(text)]).filter(([, number]) => number !== undefined);

// What the reader has typed; and the same, with the example's sizes for the rest.
let tried = new Point([]), typical = tried;

function readSizes(summary) {
  const typed = numbered((summary?.symbols ?? []).map(([symbol]) => [symbol, typedFor(symbol)]));
  tried = new Point(typed);
  typical = new Point([...numbered(summary?.symbols ?? []), ...typed]);
}

const formulaOf = (size) => data.sizes[size][0];
const isBroken = (condition) => tried.of(condition) === 0n;

// Shapes hold only while each tensor fits an address space, with an empty axis counted as 1.
function isTooLarge({ node }) {
  const owner = nodes[node];
  owner.types ??= new Set([...reachedFrom(owner)].flatMap((each) => [...walk(each)]).flatMap((each) => each.results).map(({ type }) => type));
  return [...owner.types].some((type) => {
    const sizes = data.types[type].filter((piece) => Array.isArray(piece) && piece[0].startsWith("dim")).map(([, size]) => tried.of(size) || 1n);
    return sizes.reduce((a, b) => a * b, 1n) > MOST_ELEMENTS;
  });
}

// The part of all multiply-adds that a group has. A shared function has those of all its calls, so its callers have none.
function shareOf(group, summary) {
  const { macs, calls } = censusOf(group), { size } = summary?.costs.macs ?? {};
  const callees = [...new Set(calls)].flatMap((each) => [...reachedFrom(each)]);
  if (size === undefined || callees.some((callee) => censusOf(callee).macs.size) || !macs.size || functionOf(group).id !== summary.node) return undefined;
  return [...macs].reduce((sum, [each, count]) => sum + count * Number(typical.of(each)), 0) / Number(typical.of(size));
}
