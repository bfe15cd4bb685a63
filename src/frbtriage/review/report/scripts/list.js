// Drawing the list, a page at a time.

const PAGE_LINES = 100;
const LONG_NAME = 15; // a longer one gets the width of the list to itself

const dates = gather(rows, row => (row.mjd == null ? null : Math.floor(row.mjd)));
function timeText(row) {
  if (row.mjd == null) return row.time_s == null ? "" : `${fixed(row.time_s, 3)} s`;
  return dates.size > 1 ? utc(row.mjd).slice(0, 19) : utc(row.mjd).slice(11, 21);
}

// By the name of their order: the heading and the text.
const CELLS = {
  name: ["Name", row => [make("bdi", row.name), row.whereabouts && make("small", row.whereabouts)]],
  type: ["Type", row => row.type],
  snr: ["S/N", row => fixed(row.snr, row.snr < 10 ? 1 : 0)],
  dm: ["DM", row => fixed(row.bestDm, 1)],
  time: [dates.size ? "UTC" : "Time", timeText],
  priority: ["Priority", row => fixed(row.priority, 2)],
};

function drawHeadings(onSort) {
  byId("night").classList.toggle("many-dates", dates.size > 1);
  fill(
    byId("headings"),
    make("span.rank", "#"),
    Object.entries(CELLS).map(([name, [heading]]) =>
      having(make(`button.${name}`, heading), { value: name, onclick: () => onSort(name) }),
    ),
  );
}

function markSort() {
  for (const heading of byId("headings").querySelectorAll("button")) {
    const falls =
      (heading.value === "priority" || SORTS.get(heading.value)[2] === FALLING) !== controls.reverse.checked;
    heading.dataset.arrow = heading.value !== controls.sort.value ? "" : falls ? "↓" : "↑";
  }
}

function sourceTags(row) {
  const given = verdicts.get(row);
  return [
    given && make(`span.tag.verdict.${given.verdict}`, `✓ ${verdictText(given)}`),
    row.kind === "burst" &&
      row.origin &&
      having(make("span.tag.origin", row.origin), { title: GLOSSARY.columns.origin.meaning }),
    row.known_source &&
      having(make("span.tag.known", row.known_source), { title: GLOSSARY.columns.known_source.meaning }),
  ];
}

function foldButton({ name, members, open }, isGroup) {
  const judged = members.filter(row => verdicts.has(row)).length,
    period_s = members[0].period_s;
  const words = isGroup
    ? [
        `${counted(members.length, "burst")} of ${members[0].known_source ?? "one source"}`,
        period_s && `period ${figures(period_s, 5)} s`,
      ]
    : [counted(members.length, ...KINDS[name])];
  const button = make("button.fold", [...words, judged && `${judged} judged`].filter(Boolean).join(" · "));
  button.setAttribute("aria-expanded", open);
  return having(button, { value: name });
}

function drawLine({ row, fold, within }) {
  if (!row) return make("li.heading", foldButton(fold, false));
  const cells = make(
    "div.cells",
    make("span.rank", String(row.rank)),
    Object.entries(CELLS).map(([name, [, text]]) => make(`span.${name}`, text(row))),
  );
  cells.classList.toggle("long", row.name.length > LONG_NAME || Boolean(row.whereabouts));
  const [, value] = SORTS.get(controls.sort.value);
  const sortedBy =
    !(controls.sort.value in CELLS) &&
    row[value] != null &&
    make("span.tag", `${labelOf(value)} ${valueText(row, value)}`);
  const reason = make("span.reason", row.kind === "failed" ? row.message : reasonOf(row));
  const line = make(
    `li.line.${row.kind}`,
    cells,
    make("p", sourceTags(row), sortedBy, reason),
    fold && foldButton(fold, true),
  );
  line.classList.toggle("member", Boolean(within) && row.kind === "burst");
  Object.assign(line.dataset, { key: row.key, origin: row.origin ?? "" });
  return line;
}

function drawList({ lines, matching, page, chosen }, { whole = false } = {}) {
  const pages = Math.ceil(lines.length / PAGE_LINES);
  fill(byId("lines"), (whole ? lines : lines.slice(page * PAGE_LINES, (page + 1) * PAGE_LINES)).map(drawLine));
  having(byId("nothing"), {
    hidden: lines.length > 0,
    textContent: rows.length ? "No row passes these filters." : "There are no rows.",
  });
  byId("matching").textContent =
    (isFiltered() ? `${matching.length.toLocaleString("en")} of ` : "") + counted(rows.length, "row");
  byId("clear").hidden = !isFiltered();
  byId("pager").hidden = pages < 2;
  byId("page").textContent = `Page ${page + 1} of ${pages}`;
  byId("earlier").disabled = page === 0;
  byId("later").disabled = page + 1 >= pages;
  markSort();
  markLine(chosen);
}

// Return the row's line, if that is on this page.
function markLine(row) {
  byId("lines").querySelector("[aria-current]")?.removeAttribute("aria-current");
  const line = [...byId("lines").children].find(line => row && line.dataset.key === row.key);
  line?.setAttribute("aria-current", "true");
  return line;
}

function drawCount() {
  const kinds = gather(rows, row => row.kind);
  const counts = kindOrder
    .filter(kind => kind === "burst" || kinds.has(kind))
    .map(kind => counted(kinds.get(kind)?.length ?? 0, ...KINDS[kind]));
  byId("count").textContent = counts.join(", ");
}
