// The verdicts, each a {verdict, type}. The browser keeps one item for each, so two tabs do not overwrite each other.

const STORAGE_PREFIX = `frbtriage/verdicts/1/${SUMMARY.digest}/`;
const verdicts = new Map();

// A duplicate may never have been read, and then has only the type of its better detection.
const canBeJudged = row => row.kind !== "failed" && row.kind !== "duplicate";
const verdictText = ({ verdict, type }) => (verdict === "RFI" ? verdict : `${verdict}, type ${type}`);

// A browser may forbid storage, or have none left. The verdicts then last as long as the page.
function usingStorage(work) {
  try {
    work(localStorage);
  } catch {
    byId("unsaved").hidden = false;
  }
}

function loadVerdicts() {
  usingStorage(storage => {
    const kept = Object.keys(storage).filter(name => name.startsWith(STORAGE_PREFIX));
    verdicts.clear();
    for (const name of kept) verdicts.set(rowByKey.get(name.slice(STORAGE_PREFIX.length)), JSON.parse(storage[name]));
  });
}

// With no verdict, the row's is removed.
function setVerdict(row, given) {
  given ? verdicts.set(row, given) : verdicts.delete(row);
  const name = STORAGE_PREFIX + row.key;
  usingStorage(storage => (given ? storage.setItem(name, JSON.stringify(given)) : storage.removeItem(name)));
}

// One key gives either the verdict or the type. The other is what was said before, or else what the row says.
function completed(row, { verdict, type }) {
  if (verdict === "RFI") return { verdict, type: "none" };
  const earlier = verdicts.get(row)?.verdict === "RFI" ? undefined : verdicts.get(row);
  const seemsPulsar = row.origin === "galactic" || (row.period_s != null && row.origin !== "extragalactic");
  return {
    verdict: verdict ?? earlier?.verdict ?? (seemsPulsar ? "pulsar" : "FRB"),
    type: type ?? earlier?.type ?? (row.type === "none" ? likeliestBurstType(row) : row.type),
  };
}
