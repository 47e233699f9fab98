// Small pieces of the page. Text from the file only ever becomes text nodes.

const HUES = 5;
const WORDS = /([\p{L}_][\p{L}\p{N}_]*)/u;

// `element("a.size.wide", ...)`. Children may be nested in arrays, and those that are false are left out.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split("."), made = document.createElement(tag || "div");
  if (classes.length) made.className = classes.join(" ").trim();
  return filled(made, children);
}

function filled(parent, children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) parent.append(child);
  return parent;
}

const having = (made, properties) => Object.assign(made, properties);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share < 0.001 ? "<0.1%" : share > 0.995 && share < 1 ? ">99%" : `${Number((100 * share).toPrecision(2))}%`);
const section = (title, ...children) => element("section", element("h2", title), children);

function button(selector, label, onclick) {
  return having(element(`button${selector}`, label), { onclick });
}

function link(selector, target, ...children) {
  return having(element(`a${selector}`, children), { href: `#${new URLSearchParams(target)}`, draggable: false });
}

// Where there is no room for a name, its start gives way.
const tail = (text, selector = "") => having(element(`span.tail${selector}`, element("bdi", text)), { title: text });
const valueLink = (value) => link(".name", { value: value.id }, value.name);

function nodeLink(node) {
  const place = placeOf(node);
  return link(".place", { node: node.id }, element("span", titleOf(node), place && " at "), place && tail(place));
}

// The first few, and a button for more.
function some(items, show, most = 8, selector = "ul") {
  const list = element(selector);
  const add = (from, count) => {
    const last = items.length <= from + count + 1 ? items.length : from + count;
    const rows = items.slice(from, last).map((item) => element("li", show(item)));
    list.append(...rows);
    if (last < items.length) list.append(moreRow(`${(items.length - last).toLocaleString("en")} more`, () => add(last, 500)));
    return rows;
  };
  add(0, most);
  return list;
}

// `open` adds rows, and returns them. The focus goes on to the first.
function moreRow(label, open) {
  const row = element("li.more", button("", label, () => {
    const [first] = open(row);
    row.remove();
    having(first, { tabIndex: -1 }).focus();
  }));
  return row;
}

// Shows what `contents` returns, which is not asked for until the reader wants it.
function disclosure(label, contents) {
  const made = element("details", element("summary", label));
  made.addEventListener("toggle", () => made.append(element("div", contents())), { once: true });
  return made;
}

// Each symbol keeps its colour, wherever it stands.
const hueOf = (word) => (symbols.includes(word) ? `hue${symbols.indexOf(word) % HUES}` : "");

function formula(text) {
  return text.split(WORDS).map((word) => (hueOf(word) ? element(`span.${hueOf(word)}`, word) : word));
}

const sizeText = (size) => String(tried.of(size) ?? formulaOf(size));
const typeText = (type) => data.types[type].map((piece) => (typeof piece === "string" ? piece : sizeText(piece[1]))).join("");

// With a value, each size is a link that follows it.
function typeOf(value, type = value.type) {
  return element("code.type", data.types[type].map((piece) => {
    if (typeof piece === "string") return /^\?($|\[)/.test(piece) ? element("span.gap", piece) : piece;
    const [slot, size] = piece, text = formulaOf(size), shown = sizeText(size);
    const hue = shown !== text && text.split(WORDS).map(hueOf).find(Boolean);
    const selector = `.size.${text === "?" ? "gap" : hue || ""}`;
    const made = value ? link(selector, { value: value.id, slot }, formula(shown)) : element(`span${selector}`, formula(shown));
    return shown === text ? made : having(made, { title: text });
  }));
}

function valueRow(value) {
  const isShort = "elements" in value && typeText(value.elements).length <= 60;
  return element(".pair", link(".name", { value: value.id }, tail(value.name)), element("span", typeOf(value), isShort && [" = ", typeOf(value, value.elements)]));
}

// What a message has between backticks is code, and a link if it names a value of the node.
function prose(message, node) {
  const inputs = node?.role === "function" ? inputsOf(node) : [];
  const near = [...(node?.operands ?? []), ...(node?.results ?? []), ...inputs];
  return message.split("`").map((piece, at) => {
    const named = at % 2 && near.find((value) => value.name === piece);
    return named ? valueLink(named) : at % 2 ? element("code", formula(piece)) : piece;
  });
}

function remarkOf({ message, node }) {
  return [element("p", prose(message, nodes[node])), nodes[node]?.op && nodeLink(nodes[node])];
}

// A search takes no heed of spaces or case.
const squeezed = (text) => text.replace(/\s+/g, "").toLowerCase();

function highlight(cells, query) {
  const texts = cells.flatMap((cell) => {
    const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), found = [];
    while (walker.nextNode()) found.push(walker.currentNode);
    return found;
  });
  const whole = texts.map((text) => squeezed(text.data)).join(""), isFound = [];
  for (let at = whole.indexOf(query); at >= 0; at = whole.indexOf(query, at + query.length)) {
    for (let each = 0; each < query.length; each++) isFound[at + each] = true;
  }
  let position = 0;
  for (const text of texts) {
    const runs = [];
    for (const letter of text.data) {
      const length = squeezed(letter).length, found = Boolean(isFound[position] && (length || isFound[position - 1]));
      if (runs.at(-1)?.found !== found) runs.push({ found, text: "" });
      runs.at(-1).text += letter;
      position += length;
    }
    text.replaceWith(...runs.map((run) => (run.found ? element("mark", run.text) : run.text)));
  }
}
