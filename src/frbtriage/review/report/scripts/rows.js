// The rows. Each holds its columns, and also its `kind`, `key`, `rank`, `bestDm`, `certainty` and `whereabouts`.

// In the order of the list; singular and plural.
const KINDS = {
  burst: ["burst"],
  rfi: ["RFI", "RFI"],
  none: ["none", "none"],
  duplicate: ["duplicate"],
  failed: ["failed", "failed"],
};
const TYPES = Object.keys(GLOSSARY.types),
  BURST_TYPES = TYPES.filter(type => type !== "none");

const rowsAsGiven = [...document.querySelectorAll("script.row")].map(element => {
  const row = JSON.parse(element.textContent);
  return Object.assign(row, {
    element,
    bestDm: row.dm ?? row.dm_data,
    certainty:
      row.p_none === undefined || row.kind === "duplicate"
        ? undefined
        : Math.max(...TYPES.map(type => row[`p_${type}`])),
  });
});
const kindOrder = Object.keys(KINDS);
const rows = [...rowsAsGiven].sort(
  (a, b) => b.priority - a.priority || kindOrder.indexOf(a.kind) - kindOrder.indexOf(b.kind),
);
rows.forEach((row, at) => {
  row.rank = at + 1;
});

// The picture and the nested columns, which stay unparsed until they are needed.
const bulkOf = row => JSON.parse(row.element.nextElementSibling.textContent);
const flagsOf = row => row.flags?.split(" ").filter(Boolean) ?? [];
const likeliestBurstType = row =>
  BURST_TYPES.reduce((best, type) => (row[`p_${type}`] > row[`p_${best}`] ? type : best));

function gather(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (key != null) (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

// A file that was given twice has one id for two rows.
for (const [id, same] of gather(rowsAsGiven, row => row.id ?? "row")) {
  same.forEach((row, at) => {
    row.key = at ? `${id}-${at + 1}` : id;
  });
}
const rowByKey = new Map(rows.map(row => [row.key, row]));
const duplicatesOf = gather(rows, row => row.duplicate_of);

// A duplicate's reason gives the better detection's id, which the list does not show.
function reasonOf(row) {
  const better = rowByKey.get(row.duplicate_of);
  return better ? row.reason.replace(better.id, () => better.name) : row.reason;
}

// Rows of one name are told apart by where their paths differ, and by their times if they share a file.
for (const namesakes of gather(rows, row => `${row.kind === "duplicate"} ${row.name}`).values()) {
  if (namesakes.length === 1) continue;
  const files = gather(namesakes, row => row.file),
    paths = [...files.keys()].map(file => file.split(/[\\/]/));
  let shared = 0;
  while (paths.every(parts => shared < parts.length - 1 && parts[shared] === paths[0][shared])) shared++;
  [...files.values()].forEach((inFile, at) =>
    inFile.forEach(row => {
      const time = inFile.length > 1 && row.time_s != null && `at ${fixed(row.time_s, 3)} s`;
      row.whereabouts = [files.size > 1 && paths[at].slice(shared).join("/"), time].filter(Boolean).join(" ");
    }),
  );
}

// An undated row's time counts within its file, so such rows follow the dated ones, file by file.
const undatedFiles = gather(rowsAsGiven, row => (row.mjd == null ? row.file : null));
const rowsByTime = [
  ...rowsAsGiven.filter(row => row.mjd != null).sort((a, b) => a.mjd - b.mjd),
  ...[...undatedFiles.values()].flatMap(inFile => inFile.sort((a, b) => (a.time_s ?? 0) - (b.time_s ?? 0))),
];
rowsByTime.forEach((row, at) => {
  row.timeOrder = at;
});
