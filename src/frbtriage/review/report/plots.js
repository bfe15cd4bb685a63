// Drawing one burst: its waterfall, fit and residual, each under its profile, with the spectrum beside them.

const MASKED = -128;
const VIRIDIS = [[68, 1, 84], [71, 44, 122], [59, 81, 139], [44, 113, 142], [33, 144, 141], [39, 173, 129],
  [92, 200, 99], [170, 220, 50], [253, 231, 37]];
const BLUE_TO_RED = [[33, 102, 172], [146, 197, 222], [250, 250, 250], [244, 165, 130], [178, 24, 43]];
const INK = "#1c2330", FIT_INK = "#e0621a", FRAME = "#9aa3b2";

async function unpack(plane) {
  const bytes = Uint8Array.from(atob(plane.levels), letter => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const levels = new Int8Array(await new Response(stream).arrayBuffer());
  return Float32Array.from(levels, level => level === MASKED ? NaN : level * plane.step);
}

// Sums along one axis, each with unit noise. `keep(band, pixel)` chooses what goes in.
function collapse(image, mask, [bands, pixels], along, keep) {
  const length = along === "time" ? pixels : bands;
  const sums = new Float32Array(length), counts = new Float32Array(length);
  image.forEach((value, at) => {
    const band = Math.floor(at / pixels), pixel = at % pixels, place = along === "time" ? pixel : band;
    if (Number.isNaN(mask[at]) || !keep(band, pixel)) return;
    sums[place] += value;
    counts[place] += 1;
  });
  return sums.map((sum, place) => counts[place] ? sum / Math.sqrt(counts[place]) : NaN);
}

function roundTicks(low, high, most) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = decade * [1, 2, 5, 10].find(factor => (high - low) / (factor * decade) <= most);
  const ticks = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++) ticks.push(+(count * step).toPrecision(8));
  return ticks;
}

function drawImage(pen, box, image, [bands, pixels], colours, low, high) {
  const raster = new ImageData(pixels, bands);
  image.forEach((value, at) => {
    const place = Math.min(Math.max((value - low) / (high - low), 0), 0.9999) * (colours.length - 1);
    const stop = Math.floor(place);
    const colour = Number.isNaN(value) ? [205, 209, 216]
      : colours[stop].map((part, index) => part + (colours[stop + 1][index] - part) * (place - stop));
    raster.data.set([...colour, 255], 4 * ((bands - 1 - Math.floor(at / pixels)) * pixels + at % pixels));
  });
  const scratch = Object.assign(document.createElement("canvas"), { width: pixels, height: bands });
  scratch.getContext("2d").putImageData(raster, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(scratch, ...box);
}

function drawCurve(pen, [x, y, width, height], values, reference, colour, upright) {
  const finite = [...reference].filter(Number.isFinite);
  const low = Math.min(-3, ...finite), high = 1.08 * Math.max(4, ...finite);
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
  pen.beginPath();
  values.forEach((value, at) => {
    if (Number.isNaN(value)) return;
    const level = (value - low) / (high - low);
    for (const edge of [at, at + 1]) {
      const along = edge / values.length, lifted = edge === at && !Number.isFinite(values[at - 1]);
      const point = upright ? [x + level * width, y + (1 - along) * height] : [x + along * width, y + (1 - level) * height];
      pen[lifted ? "moveTo" : "lineTo"](...point);
    }
  });
  pen.strokeStyle = colour;
  pen.stroke();
  pen.restore();
}

function drawLabel(pen, text, x, y, align = "center") {
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

function drawBurst(canvas, picture, [rest, model]) {
  const { shape, on, band_mhz: band, time_ms: time } = picture;
  const data = model ? rest.map((value, at) => value + model[at]) : rest;
  model &&= model.map((value, at) => Number.isNaN(rest[at]) ? NaN : value);
  const width = canvas.clientWidth, height = canvas.clientHeight;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", fillStyle: INK, strokeStyle: FRAME });

  const sorted = data.filter(Number.isFinite).sort();
  const top = Math.max(sorted[Math.floor(0.997 * sorted.length)], 3.5), restTop = Math.max(4, top / 4);
  const panels = [["Waterfall", data, VIRIDIS, -1.5, top]];
  if (model) panels.push(["Fit", model, VIRIDIS, -1.5, top], ["Residual", rest, BLUE_TO_RED, -restTop, restTop]);
  const left = 56, gap = 8, side = 66, above = 88, below = 36, tall = height - above - below;
  const each = (width - left - side - 1) / panels.length - gap;
  const profile = image => collapse(image, data, shape, "time", () => true);
  const spectrum = image => collapse(image, data, shape, "frequency", (_, pixel) => pixel >= on[0] && pixel < on[1]);

  panels.forEach(([title, image, colours, low, high], index) => {
    const x = left + index * (each + gap), strip = [x, 18, each, above - 22];
    drawLabel(pen, title, x + each / 2, 8);
    drawImage(pen, [x, above, each, tall], image, shape, colours, low, high);
    pen.strokeRect(x, above, each, tall);
    pen.strokeRect(...strip);
    drawCurve(pen, strip, profile(image === model ? data : image), profile(data), image === model ? FRAME : INK);
    if (image === model) drawCurve(pen, strip, profile(model), profile(data), FIT_INK);
    for (const tick of roundTicks(...time, Math.max(each / 42, 2))) {
      const at = x + each * (tick - time[0]) / (time[1] - time[0]);
      pen.fillRect(at, above + tall, 1, 4);
      if (at > x + 7 && at < x + each - 7) drawLabel(pen, tick, at, above + tall + 12);
    }
    drawLabel(pen, "Time (ms)", x + each / 2, height - 7);
  });

  const beside = [width - side - 1, above, side, tall];
  pen.strokeRect(...beside);
  drawLabel(pen, "Spectrum", beside[0] + side / 2, above - 10);
  drawLabel(pen, "Profile", left - 6, above / 2 + 7, "right");
  drawCurve(pen, beside, spectrum(data), spectrum(data), INK, true);
  if (model) drawCurve(pen, beside, spectrum(model), spectrum(data), FIT_INK, true);
  for (const tick of roundTicks(...band, 8)) {
    const at = above + tall * (band[1] - tick) / (band[1] - band[0]);
    pen.fillRect(left - 4, at, 4, 1);
    drawLabel(pen, tick, left - 6, at, "right");
  }
  pen.rotate(-Math.PI / 2);
  drawLabel(pen, "Frequency (MHz)", -above - tall / 2, 7);
}
