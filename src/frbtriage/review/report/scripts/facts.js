// A row's values as tables. A column that is not named here is still shown, under its own name and topic.

// The sections, each with the labels of its columns.
const SECTIONS = {
  "The burst": {
    snr: "S/N",
    dm: "DM",
    dm_offset: "DM less the data's",
    dm_structure: "DM of structure",
    width_ms: "Width (σ)",
    scattering_ms: "Scattering",
    peak_freq_mhz: "Peak frequency",
    low_freq_mhz: "Lowest frequency",
    high_freq_mhz: "Highest frequency",
    n_components: "Components",
    drift_mhz_per_ms: "Drift",
    slope_ms_per_mhz: "Slope",
    arrival_s: "Arrival",
    reduced_chi2: "Reduced χ²",
    imposed: "Imposed",
  },
  "Flux, scintillation and polarisation": {
    peak_flux_jy: "Peak flux",
    fluence_jy_ms: "Fluence",
    energy_erg: "Energy",
    energy_erg_low: "Its range",
    scintillation_mhz: "Scintillation",
    modulation_index: "Modulation index",
    rm: "RM",
    rm_snr: "S/N of the RM",
    rm_max: "RM searched to",
    linear_fraction: "L/I",
    linear_fraction_limit: "L/I",
    circular_fraction: "V/I",
    pa_deg: "Position angle",
    pa_shape: "Its course",
    pa_swing_deg: "Its swing",
  },
  Distance: {
    dm_galactic: "Galaxy, NE2001",
    dm_galactic_ymw16: "Galaxy, YMW16",
    dm_excess: "Excess DM",
    z: "Redshift",
    z_low: "90% range",
  },
  Triage: {
    p_repeater: "Repeater chance",
    anomaly: "Anomaly",
    oddness: "Oddest in",
    group: "Group",
    p_coincidence: "Coincidence",
    period_s: "Period",
  },
  "Time and place": {
    mjd: "MJD",
    mjd_inf: "MJD, infinite freq.",
    mjd_bary: "MJD, barycentre",
    time_s: "Time in the file",
    ra_deg: "RA",
    dec_deg: "Dec",
    radius_deg: "Radius",
    gl_deg: "Galactic l",
    gb_deg: "Galactic b",
    source_name: "Target",
    telescope: "Telescope",
    beam: "Beam",
  },
  "The data": {
    dm_data: "Dedispersed at",
    band_low_mhz: "Band",
    n_channels: "Channels",
    dt_ms: "Sampling",
    recording_s: "Recording",
    file: "File",
    id: "Id",
    model: "Model",
  },
};
const QUESTIONS = { p_multi_component: "Several parts", p_narrow_band: "Narrow band", p_drifting: "Drifting" };
const TERMS = {
  real: "Real",
  new: "New",
  extragalactic: "Extragalactic",
  anomaly: "Odd",
  rarity: "Rare type",
  sidelobe: "Sidelobe",
  snr: "Bright",
  repeater: "May repeat",
  nearby: "Nearby",
  distant: "Distant",
  activity: "Active source",
};
const LABELS = Object.assign(
  { certainty: "Certainty", spectral_index: "Spectral index", spectral_running: "Spectral running" },
  QUESTIONS,
  ...Object.values(SECTIONS),
);
const UPPER_ENDS = { z_low: "z_high", energy_erg_low: "energy_erg_high", band_low_mhz: "band_high_mhz" };
const SHOWN_ELSEWHERE = new Set([
  "name",
  "status",
  "message",
  "flags",
  "type",
  "priority",
  "reason",
  "origin",
  "known_source",
  "duplicate_of",
  "scattering_freq_mhz",
  ...TYPES.map(type => `p_${type}`),
  ...Object.values(UPPER_ENDS),
]);
const SHOWN_GAIN = 0.005;

for (const [name, { topic }] of Object.entries(GLOSSARY.columns)) {
  if (!(name in LABELS || SHOWN_ELSEWHERE.has(name) || name.endsWith("_is_limit")))
    (SECTIONS[topic] ??= {})[name] = name;
}

const labelOf = name => LABELS[name] ?? name;
const unitOf = name => (name.startsWith("mjd") ? "" : (GLOSSARY.columns[name]?.unit ?? ""));

function numberText(values, name) {
  const value = values[name],
    error = values[name === "dm_offset" && values.dm == null ? "dm_err" : `${name}_err`];
  if (typeof value !== "number") return String(value);
  if (name.endsWith("_limit") || values[name.replace(/(_ms|_mhz)?$/, "_is_limit")]) return `< ${figures(value)}`;
  if (error > 0) return withError(value, error);
  if (name in UPPER_ENDS)
    return [value, values[UPPER_ENDS[name]]].map(end => figures(end, name === "band_low_mhz" ? 4 : 2)).join(" to ");
  if (name.startsWith("mjd")) return fixed(value, 9);
  if (name === "certainty" || name === "p_repeater")
    return value < 0.1 ? `${figures(100 * value, 2)}%` : percent(value);
  if (name.endsWith("_s") || name === "ra_deg" || name === "dec_deg") return withMinus(String(+value.toFixed(5)));
  return figures(value, ["dm", "dm_data"].includes(name) ? 6 : 3);
}

const valueText = (values, name) => `${numberText(values, name)} ${unitOf(name)}`.trim();

function factLine(row, name) {
  const label = name === "scattering_ms" ? `Scattering, ${fixed(row.scattering_freq_mhz, 0)} MHz` : labelOf(name);
  const line = make("div", make("dt", label), make("dd", valueText(row, name)));
  line.dataset.column = name;
  return having(line, { title: [name, GLOSSARY.columns[name]?.meaning].filter(Boolean).join(": ") });
}

function measurementsOf(row) {
  return Object.entries(SECTIONS).map(([title, labels]) => {
    const present = Object.keys(labels).filter(name => row[name] != null && row[name] !== "");
    return (
      present.length > 0 &&
      make(
        "section",
        make("h3", title),
        make(
          "dl.facts",
          present.map(name => factLine(row, name)),
        ),
      )
    );
  });
}

const shareLine = (label, text, bar) => make("div", make("span", label), bar, make("span", text));

function probabilitiesOf(row) {
  if (row.p_none == null) return null;
  const types = TYPES.map(type => {
    const chance = percent(row[`p_${type}`]),
      bar = styled(make("span.bar"), { "--share": chance });
    return having(shareLine(type, chance, bar), { title: GLOSSARY.types[type] });
  });
  const questions = Object.entries(QUESTIONS)
    .filter(([name]) => name in row)
    .map(([name, label]) => shareLine(label, percent(row[name])));
  return having(make("section", make("h3", "Type"), make("div.shares", types, questions)), { id: "probabilities" });
}

function termsOf(terms) {
  if (!terms) return null;
  const factors = Object.keys(terms).filter(name => !GLOSSARY.gains.includes(name));
  const gains = GLOSSARY.gains.filter(name => terms[name] >= SHOWN_GAIN).sort((a, b) => terms[b] - terms[a]);
  const line = sign => name => shareLine(TERMS[name] ?? name, `${sign}${fixed(terms[name], 2)}`);
  return having(
    make(
      "section",
      make("h3", "Priority = factors × ½ (1 + gains)"),
      make("div.shares", make("section", factors.map(line("×"))), make("section", gains.map(line("+")))),
    ),
    { id: "terms" },
  );
}

function componentsOf(components = []) {
  const block = (part, at) => {
    const names = Object.keys(part).filter(name => part[name] != null && !/_(err|is_limit)$/.test(name));
    return make(
      "section",
      make("h3", `Component ${at + 1}`),
      make(
        "dl.facts",
        names.map(name => factLine(part, name)),
      ),
    );
  };
  return components.length > 1 && make("div.components", components.map(block));
}

function anglesOf(angles = []) {
  const line = angle => make("div", make("dt", valueText(angle, "time_s")), make("dd", valueText(angle, "pa_deg")));
  return (
    angles.length > 1 &&
    make("section", make("h3", "Position angle against time"), make("dl.facts.angles", angles.map(line)))
  );
}
