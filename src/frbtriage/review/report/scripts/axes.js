// Axes and curves. They are placed in shares of their frame, so a plot fits any screen or page without being redrawn.

// Round values between two others: the coarsest steps that give `fewest` of them.
function roundTicks(low, high, fewest = 3) {
  for (let decade = 10 ** Math.ceil(Math.log10(high - low)); decade > 1e-12 && decade < Infinity; decade /= 10) {
    for (const step of [1, 0.5, 0.25, 0.2].map(factor => factor * decade)) {
      const ticks = multiples(step, low, high);
      if (ticks.length >= fewest) return ticks;
    }
  }
  return [low];
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step),
    count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, at) => +((first + at) * step).toPrecision(13));
}

const shareOf = (value, [low, high]) => (value - low) / (high - low);
const linearTicks = (range, fewest) =>
  roundTicks(...range, fewest).map(tick => [shareOf(tick, range), withMinus(String(tick))]);

// `side` is "x" or "y", and each tick is [its share of the axis, its label].
function axis(side, title, ticks) {
  const marks = ticks.map(([share, label]) => styled(make("span.tick", label), { "--at": `${100 * share}%` }));
  return make(`div.axis.${side}`, marks, make("span.label", title));
}

// A stepped curve for each [class, values], on the scale of `reference`. An upright one rises to the right.
function curves(series, reference, { upright = false } = {}) {
  const svg = tag => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const finite = reference.filter(Number.isFinite),
    range = [Math.min(-3, ...finite), 1.08 * Math.max(4, ...finite)];
  const drawing = svg("svg");
  drawing.setAttribute("viewBox", "0 0 1 1");
  drawing.setAttribute("preserveAspectRatio", "none");
  for (const [name, values] of series) {
    const steps = [...values].map((value, at) => {
      if (Number.isNaN(value)) return "";
      const level = shareOf(value, range),
        point = edge => (upright ? [level, 1 - edge / values.length] : [edge / values.length, 1 - level]);
      return `${Number.isFinite(values[at - 1]) ? "L" : "M"}${point(at)}L${point(at + 1)}`;
    });
    const path = drawing.appendChild(svg("path"));
    path.setAttribute("class", name);
    path.setAttribute("d", steps.join(""));
  }
  return drawing;
}
