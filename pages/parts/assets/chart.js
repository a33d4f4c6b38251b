// Draws what pages/parts/insights/charts.py has worked out. A series is one path, however many days it has.
const FONT_SIZE = 12.5, LINE = 20, MOST_POINTS = 92, TOOLS = ["Table", "CSV", "PNG", "Full screen"];
const ruler = document.createElement("canvas").getContext("2d");
const widthOf = (words) => ruler.measureText(words).width;
const safe = (words) => String(words).replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const text = (x, y, words, anchor) => `<text x="${x}" y="${y + 4}" text-anchor="${anchor}">${safe(words)}</text>`;
const box = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;

function legend({ series }, width) {
  let x = 0, y = LINE / 2, svg = "";
  for (const { name, colour } of series) {
    const length = 15 + widthOf(name);
    if (x && x + length > width) [x, y] = [0, y + LINE];
    svg += `<path fill="${colour}" d="${box(x, y - 5, 10, 10)}"/>${text(x + 15, y, name, "start")}`;
    x += length + 16;
  }
  return { svg, height: y + LINE / 2 };
}

// The picture, and for the pointer: which place is at a point, and the strip that a place takes.
function plot(chart, width, height) {
  const { labels, series, ticks } = chart, level = chart.kind === "bars", key = legend(chart, width);
  const left = Math.ceil(Math.max(...(level ? labels : ticks.map((tick) => tick[1])).map(widthOf))) + 10;
  const top = 8, right = width - (level ? widthOf(ticks.at(-1)[1]) / 2 + 2 : 2), bottom = height - key.height - 30;
  const start = level ? top : left, pitch = ((level ? bottom : right) - start) / labels.length;
  const middle = (place) => start + (place + 0.5) * pitch, most = ticks.at(-1)[0];
  const scale = (value) => (level ? left + ((right - left) * value) / most : bottom - ((bottom - top) * value) / most);
  const strip = (at, breadth, from, to) => (level ? box(from, at, to - from, breadth) : box(at, from, breadth, to - from));

  const rule = (at) => (level ? `M${at} ${top}V${bottom}` : `M${left} ${at}H${right}`);
  let svg = `<path class="c-grid" d="${ticks.map(([value]) => rule(Math.round(scale(value)) + 0.5)).join("")}"/>`;
  for (const [value, words] of ticks) {
    svg += level ? text(scale(value), bottom + 14, words, "middle") : text(left - 8, scale(value), words, "end");
  }
  const every = level ? 1 : Math.ceil(Math.max(72 / pitch, labels.length / 8));
  for (let place = 0; place < labels.length; place += every) {
    const words = (chart.brief ?? labels)[place], x = Math.min(middle(place), width - widthOf(words) / 2);
    svg += level ? text(left - 8, middle(place), words, "end") : text(x, bottom + 14, words, "middle");
  }

  const piled = labels.map(() => 0), lanes = chart.stacked ? 1 : series.length;
  const breadth = Math.min(pitch * 0.78, level ? 36 : 72) / lanes;
  series.forEach(({ colour, values }, rank) => {
    const known = values.flatMap((value, place) => (value === null ? [] : [[place, value]]));
    if (chart.kind === "lines") {
      const points = known.map(([place, value]) => `${middle(place)} ${scale(value)}`);
      svg += `<path class="c-line" stroke="${colour}" d="M${points.join("L")}"/>`;
      const dots = points.map((point) => `M${point}m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0`);
      if (points.length <= MOST_POINTS) svg += `<path fill="${colour}" d="${dots.join("")}"/>`;
      return;
    }
    const bars = known.map(([place, value]) => {
      const from = chart.stacked ? piled[place] : 0, lane = chart.stacked ? 0 : rank;
      piled[place] += value;
      return strip(middle(place) + (lane - lanes / 2) * breadth, breadth, scale(from), scale(from + value));
    });
    svg += `<path fill="${colour}" d="${bars.join("")}"/>`;
  });
  return {
    svg: `<path class="c-band"/>${svg}<g transform="translate(0 ${height - key.height})">${key.svg}</g>`,
    placeAt: (x, y) => (x < left || y > bottom ? -1 : Math.floor(((level ? y : x) - start) / pitch)),
    pointOf: (place) => (level ? [left, middle(place)] : [middle(place), top]),
    stripOf: (place) => strip(start + place * pitch, pitch, scale(0), scale(most)),
  };
}

function tip({ labels, series, totals, heading, unit }, place) {
  const line = (colour, name, words) =>
    `<div><i style="background:${colour}"></i>${safe(name)}<b>${safe(words)} ${safe(unit ?? "")}</b></div>`;
  const lines = series.filter((one) => one.texts[place]).map((one) => line(one.colour, one.name, one.texts[place]));
  if (totals && lines.length > 1) lines.push(line("none", "All", totals[place]));
  const title = heading === "Week from" ? `${heading} ${labels[place]}` : labels[place];
  return `<b>${safe(title)}</b>${lines.join("") || '<div class="rd-muted">None</div>'}`;
}

function rows({ labels, series, heading, unit }, field) {
  const names = series.map(({ name }) => (unit ? `${name}, ${unit}` : name));
  const all = labels.map((label, place) => [label, ...series.map((one) => one[field][place] ?? "")]);
  return [[heading, ...names], ...all.filter((row) => row.slice(1).some((cell) => cell !== ""))];
}

function table(chart) {
  const cell = (tag) => (words, n) => `<${tag} class="${n ? "rd-right" : ""}">${safe(words)}</${tag}>`;
  const lines = rows(chart, "texts").map((row, n) => `<tr>${row.map(cell(n ? "td" : "th")).join("")}</tr>`);
  return `<table class="rd-table">${lines.join("")}</table>`;
}

function csv(chart) {
  const cell = (value) => (typeof value === "number" ? value : `"${value.replaceAll('"', '""')}"`);
  const lines = rows(chart, "values").map((row) => `${row.map(cell).join(",")}\r\n`);
  return `data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${lines.join("")}`)}`;
}

// Shape by shape, since an SVG that is loaded as an image has neither the page's colours nor its font.
function png(host, svg) {
  const size = { width: 2 * (svg.clientWidth + 32), height: 2 * (svg.clientHeight + 32) };
  const pen = Object.assign(document.createElement("canvas"), size).getContext("2d");
  pen.fillStyle = getComputedStyle(host.querySelector(".c-tools")).backgroundColor;
  pen.fillRect(0, 0, size.width, size.height);
  pen.font = ruler.font;
  for (const shape of svg.querySelectorAll("text, path:not(.c-band)")) {
    const { fill, stroke, strokeWidth, textAnchor } = getComputedStyle(shape), path = new Path2D(shape.getAttribute("d"));
    pen.setTransform(2, 0, 0, 2, 32, 32 + 2 * shape.getCTM().f);
    Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: parseFloat(strokeWidth) });
    pen.textAlign = textAnchor === "middle" ? "center" : textAnchor;
    if (shape.tagName === "text") pen.fillText(shape.textContent, shape.getAttribute("x"), shape.getAttribute("y"));
    else if (fill === "none") pen.stroke(path);
    else pen.fill(path);
  }
  return pen.canvas.toDataURL();
}

// Once for each card on the page. Returns the function that shows new data in it.
function mount(card) {
  card.innerHTML = `<b></b><p></p><div class="rd-empty"><b>No data</b><p></p></div>
    <div class="rd-chart">
      <svg role="img" tabindex="0"></svg><div class="c-tip" role="status"></div>
      <div class="c-table" tabindex="0" hidden></div>
      <div class="c-tools">${TOOLS.map((name) => `<button>${name}</button>`).join("")}</div>
    </div>`;
  const [title, lead, empty, host] = card.children;
  const [svg, note, sheet, tools] = host.children, [tableButton, csvButton, pngButton, screenButton] = tools.children;
  let chart, size, drawn, current = -1;

  function draw() {
    if (!chart || !size?.width) return;
    drawn = plot(chart, size.width, size.height);
    svg.innerHTML = drawn.svg;
    if (!sheet.hidden) sheet.innerHTML = table(chart);
    if (current >= 0) point(-1);
  }
  function point(place, at) {
    current = place in chart.labels ? place : -1;
    svg.firstChild.setAttribute("d", current < 0 ? "" : drawn.stripOf(place));
    note.innerHTML = current < 0 ? "" : tip(chart, place);
    if (current < 0) return;
    const [x, y] = at ?? drawn.pointOf(place), fits = x + 16 + note.offsetWidth < size.width;
    const top = Math.max(Math.min(y + 12, size.height - note.offsetHeight), 0);
    note.style.translate = `${fits ? x + 16 : Math.max(x - 16 - note.offsetWidth, 0)}px ${top}px`;
  }
  const save = (href, ending) => Object.assign(document.createElement("a"), { href, download: title.textContent + ending }).click();

  svg.onpointermove = svg.onpointerdown = ({ clientX, clientY }) => {
    if (!drawn) return; // the pointer can be here before the first drawing
    const corner = svg.getBoundingClientRect(), at = [clientX - corner.x, clientY - corner.y];
    point(drawn.placeAt(...at), at);
  };
  svg.onpointerleave = ({ pointerType }) => pointerType === "touch" || point(-1);
  svg.onblur = () => point(-1);
  svg.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || !drawn) return;
    event.preventDefault();
    point(Math.max(Math.min(current + step, chart.labels.length - 1), 0));
  };
  tableButton.onclick = () => {
    tableButton.ariaPressed = sheet.hidden;
    sheet.hidden = !sheet.hidden;
    draw();
  };
  csvButton.onclick = () => save(csv(chart), ".csv");
  pngButton.onclick = () => save(png(host, svg), ".png");
  screenButton.onclick = () => (document.fullscreenElement ? document.exitFullscreen() : host.requestFullscreen());
  new ResizeObserver(([{ contentRect }]) => {
    size = contentRect;
    ruler.font = `${FONT_SIZE}px ${getComputedStyle(host).fontFamily}`;
    draw();
  }).observe(host);

  return (data) => {
    chart = data.chart;
    [title.textContent, lead.textContent, empty.lastChild.textContent] = [data.name, data.counts, data.otherwise];
    [host.hidden, empty.hidden] = [!chart, !!chart];
    if (chart) host.style.height = `${chart.height}px`;
    svg.ariaLabel = `${data.name}, a chart. The arrow keys read its values.`;
    draw();
  };
}

export default ({ data, parentElement }) => {
  const row = parentElement.querySelector(".rd-charts"), cards = JSON.parse(data);
  if (row.children.length !== cards.length) row.innerHTML = '<section class="rd-card"></section>'.repeat(cards.length);
  cards.forEach((card, n) => (row.children[n].show ??= mount(row.children[n]))(card));
};
