// Drawing one burst: its waterfall, its DM-time plane, its fit and its residual.

const VIRIDIS = [
  [68, 1, 84],
  [71, 44, 122],
  [59, 81, 139],
  [44, 113, 142],
  [33, 144, 141],
  [39, 173, 129],
  [92, 200, 99],
  [170, 220, 50],
  [253, 231, 37],
];
const BLUE_TO_RED = [
  [33, 102, 172],
  [146, 197, 222],
  [250, 250, 250],
  [244, 165, 130],
  [178, 24, 43],
];
const MASK_GREY = [178, 183, 192];

function raster(plane, [height, width], colours, range) {
  const image = new ImageData(width, height);
  plane.forEach((value, at) => {
    const place = clamp(shareOf(value, range), 0, 0.9999) * (colours.length - 1),
      stop = Math.floor(place);
    const colour = Number.isNaN(value)
      ? MASK_GREY
      : colours[stop].map((part, index) => part + (colours[stop + 1][index] - part) * (place - stop));
    image.data.set([...colour, 255], 4 * ((height - 1 - Math.floor(at / width)) * width + (at % width)));
  });
  const canvas = having(make("canvas"), { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function colourBar(colours, range) {
  const ramp = raster(
    Float32Array.from({ length: 48 }, (_, at) => at / 47),
    [1, 48],
    colours,
    [0, 1],
  );
  return make("span.colour-bar", figures(range[0], 2), ramp, `${figures(range[1], 2)} σ`);
}

function panel(title, { plane, shape, colours, range, time_ms, y, above, beside, notch }) {
  const canvas = having(raster(plane, shape, colours, range), { role: "img", ariaLabel: title });
  return make(
    "figure.plot.panel",
    make("figcaption", make("b", title), colourBar(colours, range)),
    make("div.above", above),
    beside && make("div.beside", beside),
    make("div.frame", canvas, notch),
    axis("x", "Time (ms)", linearTicks(time_ms)),
    axis("y", y.title, linearTicks(y.range)),
  );
}

function quantile(plane, share) {
  const sorted = plane.filter(Number.isFinite).sort();
  return sorted[Math.floor(share * (sorted.length - 1))] ?? 0;
}

function dmTimePanel(row, picture, data) {
  const { plane, shape, offsets } = dmTimeOf(data, picture),
    centre = (row.dm_data ?? 0) + picture.dm_offset;
  const y = {
    title: `${row.dm_data == null ? "DM offset" : "DM"} (pc cm⁻³)`,
    range: offsets.map(offset => centre + offset),
  };
  const fitted = shareOf((row.dm_data ?? 0) + row.dm_offset, y.range);
  const notch = fitted >= 0 && fitted <= 1 && styled(make("span.notch"), { bottom: `${100 * fitted}%` });
  const best = Float32Array.from({ length: shape[0] }, (_, trial) =>
    quantile(plane.subarray(trial * shape[1], (trial + 1) * shape[1]), 1),
  );
  const range = [-1.5, Math.max(quantile(plane, 1), 5)],
    beside = curves([["data", best]], best, { upright: true });
  const figure = panel("DM–time", {
    plane,
    shape,
    colours: VIRIDIS,
    range,
    time_ms: picture.time_ms,
    y,
    beside,
    notch,
  });
  figure.classList.add("dm-time");
  return figure;
}

async function panelsOf(row, picture) {
  const { data, fit, residual } = await planesOf(picture);
  const top = Math.max(quantile(data, 0.997), 3.5),
    residualTop = Math.max(4, top / 4);
  const profile = profileOf(data, picture),
    spectrum = spectrumOf(data, picture);
  const waterfall = (title, plane, traces, look = { colours: VIRIDIS, range: [-1.5, top] }) =>
    panel(title, {
      plane,
      ...look,
      shape: picture.shape,
      time_ms: picture.time_ms,
      y: { title: "Frequency (MHz)", range: picture.band_mhz },
      above: curves(
        traces.map(([name, one]) => [name, profileOf(one, picture)]),
        profile,
      ),
      beside: curves(
        traces.map(([name, one]) => [name, spectrumOf(one, picture)]),
        spectrum,
        { upright: true },
      ),
    });
  return [
    waterfall("Waterfall", data, [["data", data]]),
    dmTimePanel(row, picture, data),
    fit &&
      waterfall("Fit", fit, [
        ["behind", data],
        ["fit", fit],
      ]),
    fit &&
      waterfall("Residual", residual, [["data", residual]], {
        colours: BLUE_TO_RED,
        range: [-residualTop, residualTop],
      }),
  ];
}
