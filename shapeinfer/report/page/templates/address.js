// All that the reader has chosen is in the address, so links, reload and Back need no code of their own.

const address = () => new URLSearchParams(location.hash.slice(1));
const NO_SELECTION = { node: null, value: null, slot: null };

function entryAt(table, name) {
  const number = address().get(name) ?? "";
  return /^\d+$/.test(number) ? table[Number(number)] : undefined;
}

function selection() {
  const value = entryAt(values, "value");
  return { value, node: value?.node ?? entryAt(nodes, "node"), slot: value && address().get("slot") };
}

function currentView() {
  const view = address().get("view");
  if (["summary", "graph", "list"].includes(view)) return view;
  if (address().get("search")?.trim()) return "list";
  return selection().node ? "graph" : "summary";
}

// A change to null takes the entry out.
function go(changes, { replace = false } = {}) {
  const next = address();
  for (const [name, entry] of Object.entries(changes)) {
    if (entry === null || entry === "") next.delete(name);
    else next.set(name, entry);
  }
  if (String(next) !== String(address())) history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  render();
}

function select(target, options) {
  const leavesSummary = address().get("view") === "summary" ? { view: null } : {};
  go({ ...NO_SELECTION, ...leavesSummary, ...target }, options);
}

// One step of Back undoes all that was typed into a field, and not one letter of it.
let typedInto = null;

function goByTyping(field, changes) {
  const replace = typedInto?.field === field && typedInto.hash === location.hash && field.value !== "";
  go(changes, { replace });
  typedInto = field.value === "" ? null : { field, hash: location.hash };
}
