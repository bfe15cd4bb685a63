// The ranking and the chosen burst. Whatever comes from a file is only ever set as textContent.

const PAGE = 200;
const byId = id => document.getElementById(id);
const TYPES = JSON.parse(byId("types").textContent);
const fixed = digits => value => value.toFixed(digits);
const percent = value => `${Math.round(100 * value)}%`;
const figures = value => String(+value.toPrecision(3));

// A picture stays unparsed, in the element after its row, until it is looked at.
const bursts = [...document.querySelectorAll("script.row")].map(element => {
  const row = { ...JSON.parse(element.textContent), picture: element.nextElementSibling };
  if (row.status !== "ok") Object.assign(row, { type: "error", reason: row.message });
  row.text = [row.name, row.file, row.flags, row.reason].join("\n").toLowerCase();
  return row;
});
bursts.sort((a, b) => b.priority - a.priority || (a.type === "error") - (b.type === "error"));
bursts.forEach((row, at) => { row.rank = at + 1; });

const COLUMNS = [
  ["rank", "#", String], ["name", "Name"], ["type", "Type"], ["snr", "S/N", fixed(0)],
  ["p_repeater", "Repeat", fixed(2)], ["anomaly", "Anomaly", fixed(3)], ["priority", "Priority", fixed(2)],
  ["reason", "Reason"],
].filter(([key]) => bursts.some(row => key in row));
const view = { key: "rank", direction: 1, rows: [], chosen: null };
const body = byId("ranking").tBodies[0];

function addRow(section, texts) {
  const line = section.insertRow();
  for (const text of texts) line.insertCell().textContent = text;
  return line;
}

function fill(id, lines) {
  const section = byId(id).tBodies[0];
  section.replaceChildren();
  byId(id).hidden = !lines.length;
  return lines.map(texts => addRow(section, texts));
}

// A value with its error, to the error's second figure; or a limit.
function measured(values, key, unit = "") {
  const value = values[key], error = values[`${key}_err`];
  if (value == null) return null;
  const digits = Math.min(Math.max(1 - Math.floor(Math.log10(error)), 0), 9);
  const text = values[key.replace(/_ms$/, "") + "_is_limit"] ? `< ${figures(value)}`
    : error > 0 ? `${value.toFixed(digits)} ± ${error.toFixed(digits)}` : String(+value.toPrecision(6));
  return `${text} ${unit}`.trim();
}

function showFacts(row) {
  const chances = row.status !== "ok" ? [] : [
    ...Object.keys(TYPES).map(name => [name, row[`p_${name}`], TYPES[name]]),
    ["Several components", row.p_multi_component], ["Narrow band", row.p_narrow_band], ["Drifting", row.p_drifting],
  ];
  fill("probabilities", chances.map(([name, chance]) => [name, "", percent(chance)])).forEach((line, at) => {
    const bar = line.cells[1].appendChild(document.createElement("div"));
    bar.className = "bar";
    bar.style.setProperty("--share", percent(chances[at][1]));
    line.title = chances[at][2] ?? "";
  });
  const band = part => part.low_freq_mhz && `${part.low_freq_mhz.toFixed(0)} to ${part.high_freq_mhz.toFixed(0)} MHz`;
  fill("values", [
    ["S/N", row.snr?.toFixed(1)],
    ["Time in the file", row.time_s != null ? `${row.time_s.toFixed(4)} s` : null],
    ["DM", measured(row, "dm", "pc cm⁻³")],
    ["Width (sigma)", measured(row, "width_ms", "ms")],
    [`Scattering at ${row.scattering_freq_mhz?.toFixed(0)} MHz`, measured(row, "scattering_ms", "ms")],
    ["Peak frequency", measured(row, "peak_freq_mhz", "MHz")],
    ["Band", band(row)],
    ["Drift", measured(row, "drift_mhz_per_ms", "MHz/ms")],
    ["Reduced χ²", row.reduced_chi2?.toFixed(2)],
    ["Repeater chance", row.p_repeater != null ? percent(row.p_repeater) : null],
    ["Anomaly", row.anomaly?.toFixed(3)],
  ].filter(([, text]) => text));
  const parts = row.components ?? [];
  fill("components", parts.length < 2 ? [] : [
    ["After the first", "S/N", "Width (sigma)", "Peak frequency", "Band"],
    ...parts.map(part => [`${figures(1e3 * (part.arrival_s - parts[0].arrival_s))} ms`, part.snr.toFixed(0),
      measured(part, "width_ms", "ms"), measured(part, "peak_freq_mhz", "MHz"), band(part)]),
  ]);
}

async function choose(row) {
  view.chosen = row;
  body.querySelector('[aria-selected="true"]')?.removeAttribute("aria-selected");
  body.rows[view.rows.indexOf(row)]?.setAttribute("aria-selected", "true");
  byId("burst").hidden = !row;
  if (!row) return;
  const failed = row.status !== "ok";
  byId("name").textContent = row.name + (failed || row.type === "none" ? "" : `: type ${row.type}`);
  byId("reason").textContent = failed ? "Could not be classified." : row.reason;
  byId("remarks").textContent = [row.flags && `Flags: ${row.flags}`, row.message].filter(Boolean).join(" · ");
  byId("remarks").className = failed ? "error" : "";
  byId("origin").textContent = [row.file, row.model && `model ${row.model}`].filter(Boolean).join(" · ");
  showFacts(row);
  const picture = JSON.parse(row.picture.textContent), canvas = byId("plots");
  canvas.hidden = !picture;
  const planes = await Promise.all((picture?.planes ?? []).map(unpack));
  if (view.chosen !== row) return;
  if (picture) drawBurst(canvas, picture, planes);
  canvas.dataset.shows = row.rank;
}

function showMore() {
  for (const row of view.rows.slice(body.rows.length, body.rows.length + PAGE)) {
    const line = addRow(body, COLUMNS.map(([key, , format = String]) => key in row ? format(row[key]) : ""));
    COLUMNS.forEach(([key, , format], at) => { line.cells[at].className = format ? "number" : key; });
    Object.assign(line, { className: row.type, title: row.reason, onclick: () => choose(row) });
  }
  byId("more").hidden = body.rows.length === view.rows.length;
}

const collator = new Intl.Collator("en", { numeric: true });
function compare(a, b) {
  const first = a[view.key], second = b[view.key];
  if (first === undefined || second === undefined) return (first === undefined) - (second === undefined);
  return view.direction * (typeof first === "number" ? first - second : collator.compare(first, second));
}

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/), type = byId("type").value;
  const leastSnr = byId("least-snr").valueAsNumber;
  view.rows = bursts.filter(row => (!type || row.type === type) && (!(leastSnr > 0) || row.snr >= leastSnr)
    && words.every(word => row.text.includes(word))).sort(compare);
  const failures = bursts.filter(row => row.type === "error").length;
  byId("count").textContent = (view.rows.length < bursts.length ? `${view.rows.length} of ` : "")
    + `${bursts.length} burst${bursts.length === 1 ? "" : "s"}` + (failures ? `, ${failures} failed` : "");
  for (const heading of byId("ranking").tHead.rows[0].cells) {
    heading.ariaSort = heading.dataset.key !== view.key ? null : view.direction > 0 ? "ascending" : "descending";
  }
  body.replaceChildren();
  showMore();
  byId("scroller").scrollTop = 0;
  choose(view.rows[0]);
}

for (const [key, title, format] of COLUMNS) {
  const heading = byId("ranking").tHead.rows[0].appendChild(document.createElement("th"));
  heading.appendChild(document.createElement("button")).textContent = title;
  heading.className = format ? "number" : "";
  heading.dataset.key = key;
  heading.onclick = () => {
    view.direction = view.key === key ? -view.direction : format && key !== "rank" ? -1 : 1;
    view.key = key;
    refresh();
  };
}
byId("filters").oninput = refresh;
byId("more").onclick = showMore;
new IntersectionObserver(([seen]) => seen.isIntersecting && showMore(), { root: byId("scroller"), rootMargin: "400px" })
  .observe(byId("more"));
window.onresize = () => choose(view.chosen);
document.onkeydown = event => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], at = view.rows.indexOf(view.chosen) + step;
  if (!view.rows[at] || event.target.matches("select, [type=number]")) return;
  event.preventDefault();
  if (at >= body.rows.length) showMore();
  choose(view.rows[at]);
  body.rows[at].scrollIntoView({ block: "nearest" });
};
refresh();
