// The night at a glance: DM against time, or S/N where no row has a DM.

// In the order of drawing: the legend's words, the colour's name in the style sheet, and the shape.
const MARKS = {
  duplicate: ["duplicate", "--faint", "dot"],
  none: ["none", "--soft", "ring"],
  rfi: ["RFI", "--rfi", "cross"],
  galactic: ["Galactic", "--galactic", "disc"],
  ambiguous: ["ambiguous", "--ambiguous", "disc"],
  burst: ["origin unknown", "--unplaced", "disc"],
  extragalactic: ["extragalactic", "--extragalactic", "disc"],
};
const CLICK_REACH_PX = 16;
const PRINTED_FRAME = { clientWidth: 608, clientHeight: 218 }; // as print.css makes it
const MINUTE_S = 60,
  HOUR_S = 3600;
const CLOCK_STEPS_S = [
  12 * HOUR_S,
  6 * HOUR_S,
  ...[3, 2, 1].map(hours => hours * HOUR_S),
  ...[30, 15, 10, 5, 2, 1].map(minutes => minutes * MINUTE_S),
  30,
  15,
  10,
  5,
  2,
  1,
];

function padded(values, leastSpan, share = 0.04) {
  const low = values.reduce((a, b) => Math.min(a, b)),
    high = values.reduce((a, b) => Math.max(a, b));
  const margin = Math.max(share * (high - low), (leastSpan - (high - low)) / 2);
  return [low - margin, high + margin];
}

// A scale has a `title`, `ticks`, and `place(row)` from 0 to 1.
function datedScale(dated) {
  const firstDay = Math.floor(dated[0].mjd),
    seconds = row => (row.mjd - firstDay) * DAY_S;
  const range = padded(dated.map(seconds), 4),
    place = row => shareOf(seconds(row), range);
  if (range[1] - range[0] > 3 * DAY_S)
    return { title: "MJD", ticks: linearTicks(range.map(s => firstDay + s / DAY_S)), place };
  const step = CLOCK_STEPS_S.find(step => multiples(step, ...range).length >= 3);
  const label = s => utc(firstDay + s / DAY_S).slice(11, step < MINUTE_S ? 19 : 16);
  return {
    title: `UTC from ${utc(firstDay).slice(0, 10)}`,
    ticks: multiples(step, ...range).map(s => [shareOf(s, range), label(s)]),
    place,
  };
}

function undatedScale(undated) {
  if (undated.every(row => row.file === undated[0].file && row.time_s != null)) {
    const range = padded(
      undated.map(row => row.time_s),
      1,
    );
    return { title: "Time in the file (s)", ticks: linearTicks(range, 4), place: row => shareOf(row.time_s, range) };
  }
  const numbers = new Map(undated.map((row, at) => [row, at + 1])),
    range = padded([1, undated.length], 2);
  const ticks = linearTicks(range, 4).filter(
    ([, label]) => Number.isInteger(+label) && label > 0 && label <= undated.length,
  );
  return { title: "Undated, in order of file and time", ticks, place: row => shareOf(numbers.get(row), range) };
}

// Where only some rows are dated, the others get a strip on the right.
function timeScale(plotted) {
  const dated = plotted.filter(row => row.mjd != null),
    undated = plotted.filter(row => row.mjd == null);
  if (!dated.length || !undated.length) return dated.length ? datedScale(dated) : undatedScale(undated);
  const left = datedScale(dated),
    right = undatedScale(undated),
    divide = 0.75;
  const ticks = left.ticks.map(([share, label]) => [divide * share, label]).filter(([share]) => share < divide - 0.02);
  return {
    title: left.title,
    divide,
    ticks: [...ticks, [(1 + divide) / 2, "undated"]],
    place: row => (row.mjd == null ? divide + (1 - divide) * right.place(row) : divide * left.place(row)),
  };
}

// Logarithmic, but linear near zero where RFI lies. Rows with no value get a strip at the bottom.
function heightScale(plotted) {
  const [title, name] = plotted.some(row => row.bestDm != null) ? ["DM (pc cm⁻³)", "bestDm"] : ["S/N (no DMs)", "snr"];
  const stretch = value => Math.asinh(value / 10),
    values = plotted.map(row => row[name]).filter(value => value != null);
  const range = padded(values.length ? values.map(stretch) : [0], 0.05, 0.09),
    divide = values.length < plotted.length ? 0.14 : 0;
  const share = value => divide + (1 - divide) * shareOf(stretch(value), range),
    [low, high] = range.map(end => 10 * Math.sinh(end));
  const decades = [0, 10, 30, 100, 300, 1000, 3000, 10000].filter(tick => tick > low && tick < high);
  const ticks = (decades.length >= 3 ? decades : roundTicks(low, high)).map(tick => [
    share(tick),
    withMinus(String(tick)),
  ]);
  return {
    title,
    divide,
    ticks: divide ? [[divide / 2 - 0.02, "no DM"], ...ticks] : ticks,
    place: row => (row[name] == null ? divide / 2 : share(row[name])),
  };
}

class Overview {
  constructor(figure, onPick) {
    const plotted = rowsByTime.filter(row => row.kind !== "failed");
    this.points = new Map();
    this.canvas = having(make("canvas"), { role: "img", ariaLabel: "Every row's DM against its time" });
    this.ring = make("span.chosen");
    figure.hidden = plotted.length < 2;
    if (figure.hidden) return;
    const across = timeScale(plotted),
      up = heightScale(plotted);
    const marked = gather(plotted, row => (row.kind === "burst" && row.origin in MARKS ? row.origin : row.kind));
    const present = Object.keys(MARKS).filter(mark => marked.has(mark));
    for (const mark of present) {
      for (const row of marked.get(mark)) this.points.set(row, { x: across.place(row), y: up.place(row), mark });
    }
    const legend = present
      .reverse()
      .map(mark =>
        styled(make(`span.mark.${MARKS[mark][2]}`, MARKS[mark][0]), { "--colour": `var(${MARKS[mark][1]})` }),
      );
    const rule = (side, share) => share && styled(make(`span.rule.${side}`), { "--at": `${100 * share}%` });
    fill(
      figure,
      make("figcaption", legend),
      make("div.frame", rule("x", across.divide), rule("y", up.divide), this.canvas, this.ring),
      axis("x", across.title, across.ticks),
      axis("y", up.title, up.ticks),
    );
    this.canvas.onclick = event => this.rowAt(event) && onPick(this.rowAt(event));
    this.canvas.onmousemove = event => {
      this.canvas.title = this.rowAt(event)?.name ?? "";
    };
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  // The nearest mark. Those that are faded or duplicates give way to the others.
  rowAt({ offsetX, offsetY }) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    let nearest,
      least = CLICK_REACH_PX;
    for (const [row, { x, y, mark }] of this.points) {
      const handicap = 5 * (mark === "duplicate") + 5 * !this.matching.has(row);
      const distance = Math.hypot(x * width - offsetX, (1 - y) * height - offsetY) + handicap;
      if (distance <= least) [nearest, least] = [row, distance];
    }
    return nearest;
  }

  show(matching) {
    const same = this.matching?.size === matching.length && matching.every(row => this.matching.has(row));
    this.matching = new Set(matching);
    if (!same) this.draw();
  }

  circle(row) {
    const point = this.points.get(row);
    this.ring.hidden = !point;
    if (point) styled(this.ring, { left: `${100 * point.x}%`, bottom: `${100 * point.y}%` });
  }

  draw({ clientWidth: width, clientHeight: height } = this.canvas) {
    const style = getComputedStyle(this.canvas);
    if (!width || !this.points.size) return;
    const density = Math.max(devicePixelRatio, 2),
      size = this.points.size > 1000 ? 0.55 : 1;
    const pen = having(this.canvas, { width: density * width, height: density * height }).getContext("2d");
    pen.scale(density, density);
    pen.lineWidth = 1.3 * size;
    let inUse;
    for (const [row, { x, y, mark }] of this.points) {
      const [, colour, shape] = MARKS[mark];
      if (mark !== inUse) pen.fillStyle = pen.strokeStyle = style.getPropertyValue(colour);
      inUse = mark;
      pen.globalAlpha = this.matching.has(row) ? 0.8 : 0.12;
      const radius = size * (shape === "dot" ? 1.3 : clamp(0.75 * Math.sqrt(Math.max(row.snr ?? 0, 0)), 2, 7));
      drawMark(pen, shape, x * width, (1 - y) * height, radius);
    }
  }
}

function drawMark(pen, shape, x, y, radius) {
  pen.beginPath();
  if (shape === "cross") {
    const arm = 0.7 * radius;
    for (const slope of [1, -1]) {
      pen.moveTo(x - arm, y - slope * arm);
      pen.lineTo(x + arm, y + slope * arm);
    }
  } else {
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
  shape === "cross" || shape === "ring" ? pen.stroke() : pen.fill();
}
