// Folding rows into the lines of the list. A line has a `row`, a `fold` that it opens, or both; `within` is the fold
// that it came out of. A group's line is that of its first row, and the folds of RFI and the like come last.

const foldsSetByHand = new Map();

function foldName(row, unfolded) {
  if (row.kind === "burst") return !unfolded && row.group != null ? `group ${row.group}` : null;
  return unfolded && (row.kind === "rfi" || row.kind === "none") ? null : row.kind;
}

function foldedLines(matching) {
  const unfolded = isUnfolded(),
    folds = gather(matching, row => foldName(row, unfolded)),
    entries = [];
  for (const row of matching) {
    const name = foldName(row, unfolded),
      members = folds.get(name);
    if (name === null || (row.kind === "burst" && members.length === 1)) entries.push({ row });
    else if (row.kind === "burst" && row === members[0]) entries.push({ row, fold: { name, members } });
  }
  const isSparse = entries.length < 2;
  for (const name of kindOrder) if (folds.has(name)) entries.push({ fold: { name, members: folds.get(name) } });
  return entries.flatMap(({ row, fold }, at) => {
    if (!fold) return { row };
    const usually = controls.q.value.trim() !== "" || fold.name === "failed" || (isSparse && at === 0);
    fold.open = foldsSetByHand.get(fold.name) ?? usually;
    const inner = fold.open ? fold.members.filter(member => member !== row) : [];
    return [{ row, fold }, ...inner.map(member => ({ row: member, within: fold }))];
  });
}

// The place of a row's line, or of the closed fold that hides it; -1 if the filters leave it out.
function placeOf(lines, row) {
  const own = lines.findIndex(line => line.row && line.row === row);
  return own >= 0 ? own : lines.findIndex(line => line.fold?.members.includes(row));
}

const firstRow = lines => lines.find(line => line.row)?.row;

// The row that a step of 1 or -1 leads to, if any.
function neighbour(lines, row, step) {
  const from = placeOf(lines, row);
  if (from < 0) return firstRow(lines);
  let at = from + step;
  while (lines[at] && !lines[at].row) at += step;
  return lines[at]?.row;
}
