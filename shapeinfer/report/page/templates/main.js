// Shows what the address says, and turns what the reader does into a new address.

const search = byId("search"), functionChoice = byId("function");

function render() {
  const chosen = selection(), view = currentView(), focused = document.activeElement;
  const panel = focused.closest("#summary, #details");
  const root = chosen.node ? functionOf(chosen.node) : entryAt(functions, "function") ?? nodes[summaries[0]?.node];
  const summary = summaryOf(root);
  readSizes(summary);
  document.body.dataset.view = view;
  for (const tab of byId("views").children) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  if (search.value !== (address().get("search") ?? "")) search.value = address().get("search") ?? "";
  for (const name of ["all", "marked"]) byId(name).checked = address().has(name);
  functionChoice.selectedIndex = functions.indexOf(root);
  summaryPanel.update(summary, root);
  showDetails(chosen);
  listing.filter(chosen);
  if (listBox.checkVisibility()) listing.update(chosen);
  if (root && canvas.checkVisibility()) graph.update(root, summary, chosen);
  // A panel that is made anew keeps the focus: on the same link, if it still has it.
  if (panel && !focused.checkVisibility()) {
    const isSame = (each) => each.className === focused.className && each.firstChild?.textContent === focused.firstChild?.textContent;
    const next = [...panel.querySelectorAll("a")].find(isSame);
    [next, panel, canvas, listBox].find((each) => each?.checkVisibility())?.focus({ preventScroll: true });
  }
}

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const target = Object.fromEntries(new URLSearchParams(anchor.hash.slice(1)));
  if (target.view) go(target);
  else if (event.detail === 0 || !getSelection().containsNode(anchor, true) || getSelection().isCollapsed) select(target);
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=checkbox])") || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") go(NO_SELECTION);
  if (event.key === "/") {
    event.preventDefault();
    search.select();
  }
});

// Matches are shown in the list. Once the search is cleared, the view from before it shows the value found.
search.addEventListener("input", ({ inputType = "" }) => {
  const query = squeezed(search.value), row = query && !inputType.startsWith("delete") && listing.found(query);
  const view = address().get("view") === "list" ? {} : { view: null };
  goByTyping(search, { search: search.value, ...view, ...(row && { ...NO_SELECTION, ...listing.targetOf(row) }) });
});
search.addEventListener("keydown", (event) => {
  const by = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by || !listing.query) return;
  event.preventDefault();
  // Enter confirms a value that the search has found by its name.
  if (event.key !== "Enter" || listing.found(listing.query)?.node !== selection().node || !selection().node) listing.move(by);
});

for (const name of ["all", "marked"]) byId(name).onchange = ({ target }) => go({ [name]: target.checked ? 1 : null });
having(filled(functionChoice, functions.map((each) => element("option", titleOf(each)))), { hidden: functions.length < 2 });
functionChoice.onchange = () => go({ ...NO_SELECTION, function: functionChoice.selectedIndex });
addEventListener("popstate", render);
matchMedia("(width < 760px)").addEventListener("change", render);

const firstError = findings.find((each) => each.severity === "error" && nodes[each.node]);
if (firstError && !location.hash) go({ node: firstError.node, view: "summary" }, { replace: true });
else render();
