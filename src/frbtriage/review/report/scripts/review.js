// What the reader is looking at, and the actions that change it.

const view = { chosen: undefined, matching: [], lines: [], page: 0, listInFront: false };
const overview = new Overview(byId("overview"), pick);
const wholeGroup = byId("whole").firstElementChild;
const undoSteps = [];

const chosenLine = () => view.lines[placeOf(view.lines, view.chosen)];
const say = words => {
  byId("said").textContent = byId("said").title = words;
};

function groupOf(row) {
  return row.kind === "burst" && row.group != null
    ? view.matching.filter(one => one.kind === "burst" && one.group === row.group)
    : [];
}

// Work out the lines again, after a filter, a fold or a verdict has changed.
function relist() {
  view.matching = matchingRows();
  view.lines = foldedLines(view.matching);
  view.page = clamp(Math.ceil(view.lines.length / PAGE_LINES) - 1, 0, view.page);
  controls.unfold.disabled = controls.sort.value === "certainty";
  byId("download-list").disabled = !view.matching.length;
  having(byId("download-verdicts"), {
    disabled: !verdicts.size,
    textContent: `↓ ${verdicts.size ? counted(verdicts.size, "verdict") : "Verdicts"}`,
  });
  overview.show(view.matching);
  drawList(view);
}

function turnTo(page) {
  view.page = page;
  drawList(view);
  byId("scroller").scrollTop = 0;
}

function setFold(name, open) {
  foldsSetByHand.set(name, open);
  relist();
  drawJudging();
}

// Show a row in the pane, and bring its line into view.
function choose(row) {
  if (row?.group !== view.chosen?.group) wholeGroup.checked = false;
  view.chosen = row;
  byId("burst").hidden = !row;
  writeAddress(view);
  if (!row) return;
  if (chosenLine() && chosenLine().row !== row) setFold(chosenLine().fold.name, true);
  const place = placeOf(view.lines, row),
    page = Math.floor(Math.max(place, 0) / PAGE_LINES);
  if (page !== view.page) turnTo(page);
  markLine(row)?.scrollIntoView({ block: "nearest" });
  overview.circle(row);
  drawTitle(row, place >= 0);
  drawJudging();
  if (row !== rowInPane) drawBurst(row);
}

function drawJudging() {
  const row = view.chosen,
    given = verdicts.get(row);
  if (!row) return;
  byId("previous").disabled = !neighbour(view.lines, row, -1);
  byId("next").disabled = !neighbour(view.lines, row, 1);
  byId("verdicts").disabled = byId("types").disabled = !canBeJudged(row);
  byId("whole").hidden = groupOf(row).length < 2;
  byId("undo").disabled = !undoSteps.length;
  for (const button of byId("judging").querySelectorAll("fieldset button")) {
    const { verdict, type } = button.dataset;
    button.setAttribute("aria-pressed", Boolean(given) && (verdict === given.verdict || type === given.type));
  }
}

// A phone has room for the list or for the pane.
function bringToFront(list) {
  view.listInFront = list;
  document.body.classList.toggle("list-in-front", list);
  byId("switch").textContent = list ? "Burst" : "List";
}

function pick(row) {
  bringToFront(false);
  choose(row);
}

function step(direction) {
  choose(neighbour(view.lines, view.chosen, direction) ?? view.chosen);
}

// The chosen row stays, even where it no longer passes the filters.
function refilter() {
  foldsSetByHand.clear();
  view.page = 0;
  relist();
  byId("scroller").scrollTop = 0;
  choose(view.chosen ?? firstRow(view.lines));
}

// A new order is shown from its top.
function reorder() {
  refilter();
  turnTo(0);
}

function followAddress() {
  const { chosen, listInFront } = readAddress();
  view.chosen = chosen;
  bringToFront(listInFront);
  refilter();
}

function changeVerdicts(changed, verdictFor) {
  undoSteps.push({ chosen: view.chosen, earlier: changed.map(row => [row, verdicts.get(row)]) });
  for (const row of changed) setVerdict(row, verdictFor(row));
  relist();
}

// Give a verdict or a type, and move on. A group that is not judged as a whole opens, so that none of it is skipped.
function judge(answer, forGroup) {
  const row = view.chosen;
  if (!row || !canBeJudged(row)) return;
  const judged = new Set([row, ...(forGroup || wholeGroup.checked ? groupOf(row) : [])]);
  if (judged.size === 1 && chosenLine()?.row && chosenLine().fold?.open === false)
    setFold(chosenLine().fold.name, true);
  const later = view.lines.slice(placeOf(view.lines, row) + 1);
  const next = later.find(line => line.row && canBeJudged(line.row) && !judged.has(line.row))?.row;
  changeVerdicts([...judged], one => completed(one, answer));
  wholeGroup.checked = false;
  const what =
    judged.size > 1
      ? `${verdicts.get(row).verdict} for ${judged.size} bursts`
      : `${verdictText(verdicts.get(row))}: ${row.name}`;
  say(next ? what : `End of the list. ${what}`);
  choose(next ?? row);
}

function removeVerdict() {
  if (!verdicts.has(view.chosen)) return;
  changeVerdicts([view.chosen], () => undefined);
  say(`Removed: ${view.chosen.name}`);
  choose(view.chosen);
}

function undo() {
  if (!undoSteps.length) return;
  const { chosen, earlier } = undoSteps.pop();
  for (const [row, given] of earlier) setVerdict(row, given);
  relist();
  say(`Undone: ${chosen.name}`);
  choose(chosen);
}
