// Numbers and times as text.

const DAY_S = 86400,
  UNIX_EPOCH_MJD = 40587;

const withMinus = text => text.replace(/^-(?=.*[1-9])/, "−").replace(/^-/, "");
const fixed = (value, digits) => (value == null ? "" : withMinus(value.toFixed(digits)));
const percent = share => `${Math.round(100 * share)}%`;
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const isExtreme = value => value !== 0 && (Math.abs(value) >= 1e7 || Math.abs(value) < 1e-4);
const timesTenTo = power => ` × 10${[...String(power)].map(sign => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻").join("")}`;

function figures(value, count = 3) {
  if (!isExtreme(value))
    return withMinus(String(Math.abs(value) >= 10 ** count ? Math.round(value) : +value.toPrecision(count)));
  const [mantissa, power] = value.toExponential(count - 1).split("e");
  return withMinus(String(+mantissa)) + timesTenTo(+power);
}

// To the error's second figure.
function withError(value, error) {
  const size = Math.max(Math.abs(value), error);
  if (isExtreme(size)) {
    const power = Math.floor(Math.log10(size));
    return `(${withError(value / 10 ** power, error / 10 ** power)})${timesTenTo(power)}`;
  }
  const digits = clamp(1 - Math.floor(Math.log10(error)), 0, 9);
  return `${fixed(value, digits)} ± ${fixed(error, digits)}`;
}

// As 2026-01-01 14:24:03.200, in UTC.
const utc = mjd =>
  new Date(Math.round((mjd - UNIX_EPOCH_MJD) * DAY_S * 1e3)).toJSON()?.replace("T", " ").slice(0, -1) ?? "";
