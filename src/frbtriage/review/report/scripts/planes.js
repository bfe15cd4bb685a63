// The arithmetic of a packed picture. A plane is a flat array, (frequency, time) with NaN where it is masked.

const MASKED = -128;
const DM_TRIALS = 65;

async function unpack({ levels, step }) {
  const bytes = Uint8Array.from(atob(levels), letter => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return Float32Array.from(new Int8Array(await new Response(stream).arrayBuffer()), level =>
    level === MASKED ? NaN : level * step,
  );
}

// The data, and the fit and the residual where there is a fit.
async function planesOf(picture) {
  const [rest, model] = await Promise.all(picture.planes.map(unpack));
  if (!model) return { data: rest };
  const fit = model.map((value, at) => (Number.isNaN(rest[at]) ? NaN : value));
  return { data: rest.map((value, at) => value + fit[at]), fit, residual: rest };
}

// Sums with unit noise. `placeOf(band, pixel)` says which of them a value goes into, if any.
function sums(plane, [, pixels], length, placeOf) {
  const totals = new Float32Array(length),
    counts = new Float32Array(length);
  plane.forEach((value, at) => {
    const place = placeOf(Math.floor(at / pixels), at % pixels);
    if (Number.isNaN(value) || !(place >= 0 && place < length)) return;
    totals[place] += value;
    counts[place] += 1;
  });
  return totals.map((total, place) => (counts[place] ? total / Math.sqrt(counts[place]) : NaN));
}

const profileOf = (plane, { shape }) => sums(plane, shape, shape[1], (_, pixel) => pixel);
const spectrumOf = (plane, { shape, on }) =>
  sums(plane, shape, shape[0], (band, pixel) => (pixel >= on[0] && pixel < on[1] ? band : -1));

// The profile at each trial DM, shaped (DM, time), and the outer edges of its DM axis, counted from the picture's DM.
// The last trials sweep across the whole picture. Each turns about the burst's mean delay, so the bow tie is upright.
function dmTimeOf(data, picture) {
  const {
    shape,
    band_mhz: [low, high],
    time_ms: [start, stop],
  } = picture;
  const [bands, pixels] = shape,
    pixel_s = (stop - start) / pixels / 1e3;
  const delays = Array.from(
    { length: bands },
    (_, band) => (GLOSSARY.dispersion_constant * (low + ((high - low) * (band + 0.5)) / bands) ** -2) / pixel_s,
  );
  const weights = spectrumOf(data, picture).map(snr => (snr > 1 ? snr ** 2 : 1));
  const mean = weights.reduce((sum, weight, band) => sum + weight * delays[band], 0) / weights.reduce((a, b) => a + b);
  const reach = pixels / (delays[0] - delays[bands - 1]);
  const plane = new Float32Array(DM_TRIALS * pixels);
  for (let trial = 0; trial < DM_TRIALS; trial++) {
    const dm = reach * ((2 * (trial + 0.5)) / DM_TRIALS - 1),
      shifts = delays.map(delay => Math.round(dm * (delay - mean)));
    plane.set(
      sums(data, shape, pixels, (band, pixel) => pixel - shifts[band]),
      trial * pixels,
    );
  }
  return { plane, shape: [DM_TRIALS, pixels], offsets: [-reach, reach] };
}
