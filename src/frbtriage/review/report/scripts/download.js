// The two downloads, written as the results table is.

const VERDICT_COLUMNS = ["file", "name", "id", "time_s", "dm", "verdict", "type"];

// A leading apostrophe keeps a spreadsheet from running text as a formula. Reading the file takes it off again.
const asText = text => (/^[\s\x1c-\x1f\x85]*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text);

function csvCell(value) {
  if (value == null || value === "") return "";
  if (typeof value === "number") return String(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  return `"${asText(Array.isArray(value) ? `[${value.join(" ")}]` : value).replaceAll('"', '""')}"`;
}

function downloadCsv(name, columns, items, valuesOf) {
  const lines = items.map(valuesOf).map(values => `${columns.map(column => csvCell(values[column]))}\n`);
  const href = URL.createObjectURL(new Blob([`${columns}\n`, ...lines], { type: "text/csv" }));
  having(make("a"), { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60e3, href);
}

function downloadRows(listed) {
  downloadCsv("rows.csv", SUMMARY.columns, listed, row => ({ ...row, embedding: bulkOf(row).embedding }));
}

// The DM is the one at which the data were read, so that they can be read again.
function downloadVerdicts() {
  const judged = rowsAsGiven.filter(row => verdicts.has(row));
  downloadCsv("verdicts.csv", VERDICT_COLUMNS, judged, row => ({ ...row, dm: row.dm_data, ...verdicts.get(row) }));
}
