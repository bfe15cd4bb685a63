// Which rows are listed, and in what order. The form's controls are the only record of that.

const controls = byId("filters").elements;
const FILTERS = ["q", "show", "type", "verdict", "snr"];
const RISING = 1,
  FALLING = -1;

// By their names in the address: the menu's words, the row's value, and the usual direction.
const SORTS = new Map([
  ["priority", ["By priority", "rank", RISING]],
  ["certainty", ["Least certain", "certainty", RISING]],
  ["time", ["By time", "timeOrder", RISING]],
  ["snr", ["By S/N", "snr", FALLING]],
  ["dm", ["By DM", "bestDm", FALLING]],
  ["anomaly", ["By anomaly", "anomaly", FALLING]],
  ["repeater", ["By repeater chance", "p_repeater", FALLING]],
  ["width", ["By width", "width_ms", FALLING]],
  ["name", ["By name", "name", RISING]],
  ["type", ["By type", "type", RISING]],
]);
const ofKind = kind => row => row.kind === kind;
const ofOrigin = origin => row => row.kind === "burst" && row.origin === origin;
const SHOWN = new Map([
  ["", ["Any kind", () => true]],
  ["burst", ["Bursts", ofKind("burst")]],
  ["extragalactic", ["Extragalactic", ofOrigin("extragalactic")]],
  ["ambiguous", ["Ambiguous", ofOrigin("ambiguous")]],
  ["galactic", ["Galactic", ofOrigin("galactic")]],
  ["known", ["Known sources", row => row.known_source]],
  ["rfi", ["RFI", ofKind("rfi")]],
  ["none", ["None", ofKind("none")]],
  ["duplicate", ["Duplicates", ofKind("duplicate")]],
  ["failed", ["Failed", ofKind("failed")]],
]);

for (const [name, [words, value]] of SORTS) {
  if (name === "priority" || rows.some(row => row[value] != null)) controls.sort.add(new Option(words, name));
}
for (const [name, [words, passes]] of SHOWN) {
  if (!name || rows.some(passes)) controls.show.add(new Option(words, name));
}

const isFiltered = () => FILTERS.some(name => controls[name].value);
// The least certain are as often among `none` as among the bursts, so that order folds neither away.
const isUnfolded = () => controls.unfold.checked || controls.sort.value === "certainty";

function searchText(row) {
  const { name, file, id, flags, reason, message, origin, known_source, group, source_name, telescope } = row;
  row.text ??= [
    name,
    file,
    id,
    flags,
    flags?.replaceAll("_", " "),
    reason,
    message,
    origin,
    known_source,
    group,
    source_name,
    telescope,
  ]
    .join("\n")
    .toLowerCase();
  return row.text;
}

function hasVerdict(row, wanted) {
  const given = verdicts.get(row);
  return wanted === "pending" ? !given && canBeJudged(row) : wanted === "judged" ? given : given?.verdict === wanted;
}

function matchingRows() {
  const words = controls.q.value.toLowerCase().split(/\s+/).filter(Boolean),
    [, isShown] = SHOWN.get(controls.show.value);
  const type = controls.type.value,
    verdict = controls.verdict.value,
    leastSnr = controls.snr.valueAsNumber;
  const passing = rows.filter(
    row =>
      isShown(row) &&
      (!type || row.type === type) &&
      (!verdict || hasVerdict(row, verdict)) &&
      (!(leastSnr > 0) || row.snr >= leastSnr) &&
      words.every(word => searchText(row).includes(word)),
  );
  return passing.sort(comparison());
}

// Rows that lack the value come last in either direction.
function comparison() {
  const [, value, usual] = SORTS.get(controls.sort.value),
    direction = controls.reverse.checked ? -usual : usual;
  const collator = new Intl.Collator("en", { numeric: true });
  const compare =
    {
      name: collator.compare,
      type: (a, b) => TYPES.indexOf(a) - TYPES.indexOf(b),
    }[value] ?? ((a, b) => a - b);
  return ({ [value]: a }, { [value]: b }) =>
    a == null || b == null ? (a == null) - (b == null) : direction * compare(a, b);
}
