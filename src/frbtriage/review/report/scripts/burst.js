// The pane of the chosen row, and the key that explains it.

const LINKED_DUPLICATES = 30;

const flagWords = flag => flag.replaceAll("_", " ");
const flagMeanings = flags => flags.map(flag => [make("dt", flagWords(flag)), make("dd", GLOSSARY.flags[flag])]);
const linkTo = (row, words) => having(make("button.link.to-row", words), { value: row.key });

function drawTitle(row, isListed) {
  fill(byId("name"), make("bdi", row.name), row.whereabouts && make("small", row.whereabouts));
  byId("name").classList.toggle("long", byId("name").textContent.length > 60);
  fill(byId("priority"), make("small", `#${row.rank} · priority `), make("b", fixed(row.priority, 2)));
  byId("reason").textContent = reasonOf(row);
  fill(
    byId("tags"),
    !isListed && make("span.tag.flag", "does not pass the filters"),
    row.type && make("span.tag.type", `${row.type === "none" ? "" : "Type "}${row.type}: ${GLOSSARY.types[row.type]}`),
    sourceTags(row),
    flagsOf(row).map(flag => having(make("span.tag.flag", flagWords(flag)), { title: GLOSSARY.flags[flag] ?? "" })),
  );
  byId("tags").dataset.origin = row.origin ?? "";
}

function duplicatesSection(row) {
  const others = duplicatesOf.get(row.id) ?? [],
    brightest = [...others].sort((a, b) => b.snr - a.snr).slice(0, LINKED_DUPLICATES);
  const words = other =>
    [
      other.bestDm != null && `DM ${fixed(other.bestDm, 1)}`,
      other.snr != null && `S/N ${fixed(other.snr, 0)}`,
      other.beam != null && `beam ${other.beam}`,
    ]
      .filter(Boolean)
      .join(", ") || other.name;
  return (
    others.length > 0 &&
    make(
      "section.duplicates",
      make("h3", counted(others.length, "duplicate")),
      brightest.map(other => linkTo(other, words(other))),
      others.length > brightest.length && "…",
    )
  );
}

let rowInPane;
async function drawBurst(row) {
  rowInPane = row;
  const { picture, priority_terms, components, position_angles } = bulkOf(row),
    better = rowByKey.get(row.duplicate_of);
  fill(
    byId("message"),
    row.message && make(row.kind === "failed" ? "span.error" : "span.caution", row.message),
    better && [" To judge this event, see its better detection, ", linkTo(better, better.name), "."],
  );
  fill(byId("measurements"), measurementsOf(row));
  fill(byId("chances"), probabilitiesOf(row), termsOf(priority_terms));
  fill(
    byId("more"),
    flagsOf(row).length > 0 && make("section", make("h3", "Flags"), make("dl.meanings", flagMeanings(flagsOf(row)))),
    componentsOf(components),
    anglesOf(position_angles),
    duplicatesSection(row),
  );
  const panels = picture ? await panelsOf(row, picture) : [];
  if (rowInPane !== row) return;
  fill(byId("panels"), panels);
  byId("panels").dataset.shows = row.key;
}

function drawKey() {
  const flags = new Set(rows.flatMap(flagsOf));
  fill(byId("key-flags"), flags.size ? flagMeanings([...flags].sort()) : make("dd", "There are none."));
  const used = Object.values(SECTIONS)
    .flatMap(Object.keys)
    .filter(name => rows.some(row => row[name] != null));
  fill(
    byId("key-values").lastElementChild,
    [...gather(used, name => GLOSSARY.columns[name].meaning)].map(([meaning, names]) => [
      make("dt", names.map(labelOf).join("; ")),
      make("dd", meaning),
    ]),
  );
}
