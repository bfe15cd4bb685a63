// Tying the mouse, the keyboard and the browser to the actions, and starting.

function sortBy(name) {
  if (![...controls.sort.options].some(option => option.value === name)) return;
  controls.reverse.checked = controls.sort.value === name && !controls.reverse.checked;
  controls.sort.value = name;
  reorder();
}

function openKey() {
  drawKey();
  byId("key").showModal();
}

const chooseFirst = () => choose(firstRow(view.lines) ?? view.chosen);

function foldChosen(open) {
  const { fold, within } = chosenLine() ?? {},
    own = fold ?? within;
  if (!own) return;
  setFold(own.name, open);
  if (own.name.startsWith("group ")) choose(open ? view.chosen : own.members[0]);
}

const CLICKS = {
  previous: () => step(-1),
  next: () => step(1),
  undo: undo,
  earlier: () => turnTo(view.page - 1),
  later: () => turnTo(view.page + 1),
  "download-list": () => downloadRows(view.matching),
  "download-verdicts": downloadVerdicts,
  "open-key": openKey,
  "close-key": () => byId("key").close(),
  key: ({ target }) => target === byId("key") && target.close(),
  clear: () => {
    for (const name of FILTERS) controls[name].value = "";
    refilter();
  },
  switch: () => {
    bringToFront(!view.listInFront);
    choose(view.chosen);
  },
  lines: ({ target }) => {
    const fold = target.closest(".fold"),
      line = target.closest(".line");
    if (fold) {
      setFold(fold.value, fold.getAttribute("aria-expanded") === "false");
      [...byId("lines").querySelectorAll(".fold")].find(redrawn => redrawn.value === fold.value)?.focus();
    } else if (line) {
      pick(rowByKey.get(line.dataset.key));
    }
  },
  sheet: ({ target }) => {
    if (target.matches(".to-row")) choose(rowByKey.get(target.value));
    else if (target.matches(".flag, .type")) openKey();
  },
  judging: ({ target, shiftKey }) => {
    const button = target.closest("fieldset button");
    if (button) judge({ ...button.dataset }, shiftKey);
  },
};

const STEPS = { arrowdown: 1, j: 1, arrowup: -1, k: -1 };
const KEYS = {
  f: ({ shiftKey }) => judge({ verdict: "FRB" }, shiftKey),
  p: ({ shiftKey }) => judge({ verdict: "pulsar" }, shiftKey),
  r: ({ shiftKey }) => judge({ verdict: "RFI" }, shiftKey),
  ...Object.fromEntries(BURST_TYPES.map((type, at) => [at + 1, () => judge({ type })])),
  home: chooseFirst,
  u: undo,
  x: removeVerdict,
  arrowright: () => foldChosen(true),
  arrowleft: () => foldChosen(false),
  "/": () => controls.q.select(),
  "?": openKey,
};

function onKey(event) {
  const key = event.key.toLowerCase(),
    { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("key").open) return;
  if (target.matches("select, input:not([type=checkbox])")) {
    if (key === "escape" || key === "enter") target.blur();
    if (target !== controls.q || !["enter", "arrowdown"].includes(key)) return;
    target.blur();
    chooseFirst();
  } else if (key in STEPS) {
    step(STEPS[key]);
  } else if (key in KEYS) {
    if (!event.repeat) KEYS[key](event); // a held key must not judge rows that nobody saw
  } else {
    return;
  }
  event.preventDefault();
}

for (const [id, action] of Object.entries(CLICKS)) byId(id).addEventListener("click", action);
byId("filters").oninput = ({ target }) =>
  target === controls.sort || target === controls.reverse ? reorder() : refilter();
byId("filters").onsubmit = event => event.preventDefault();
// A menu that was used with the mouse gives the keyboard back, or the next key would change it again.
for (const menu of byId("filters").querySelectorAll("select")) {
  menu.onpointerdown = () => menu.addEventListener("change", () => menu.blur(), { once: true });
}
document.onkeydown = onKey;
window.onhashchange = followAddress;
// On Back, a browser may fill in or empty the controls by itself, after the page has started.
window.onpageshow = ({ persisted }) => {
  if (persisted) loadVerdicts();
  if (persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate") setTimeout(followAddress);
};
window.onstorage = () => {
  loadVerdicts();
  relist();
  choose(view.chosen);
};
window.onbeforeprint = () => {
  drawKey();
  overview.draw(PRINTED_FRAME);
  drawList(view, { whole: true });
};
window.onafterprint = () => {
  overview.draw();
  drawList(view);
};

loadVerdicts();
drawCount();
drawHeadings(sortBy);
followAddress();
