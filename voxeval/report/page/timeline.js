// A time axis on a canvas that zooms and pans. A scene draws on it, and has
// {extent: [start, end], height, gutter, legend, paint(timeline), describe(time)}.

const AXIS_HEIGHT = 26;
const SHORTEST_VIEW = 0.5;
const TICK_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

class Timeline {
  constructor(canvas, onPick) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.listenToPointer(onPick);
    this.listenToKeys();
    for (const event of ["resize", "themechange"]) addEventListener(event, () => this.draw());
  }

  load(scene) {
    Object.assign(this, { scene, selection: null, playhead: null });
    this.canvas.style.height = `${scene.height + AXIS_HEIGHT}px`;
    this.showAll();
  }

  show(start, end) {
    const [first, last] = this.scene.extent;
    this.length = clamp(end - start, SHORTEST_VIEW, last - first);
    this.start = clamp(start, first, last - this.length);
    byId("range").value = `${clock(this.start)} – ${clock(this.start + this.length)}`;
    this.draw();
  }

  showAll() {
    this.show(...this.scene.extent);
  }

  /** Mark a stretch, and show it with some of what surrounds it. */
  select(start, end) {
    const margin = Math.max(3, (end - start) / 2);
    this.selection = [start, end];
    this.show(start - margin, end + margin);
  }

  zoom(factor, around = this.start + this.length / 2) {
    const length = Math.max(this.length / factor, SHORTEST_VIEW);
    const start = around - ((around - this.start) * length) / this.length;
    this.show(start, start + length);
  }

  pan(seconds) {
    this.show(this.start + seconds, this.start + seconds + this.length);
  }

  x(time) {
    return this.left + (time - this.start) * this.scale;
  }

  timeAt(event) {
    return this.start + Math.max(0, event.offsetX - this.left) / this.scale;
  }

  /** Choose one of the style sheet's colours. */
  use(name) {
    this.pen.fillStyle = this.pen.strokeStyle = this.colours.getPropertyValue(`--${name}`);
  }

  /** Fill spans, given as start, end, start, end, ... None is drawn thinner than `least`. */
  fill(colour, spans, top, height, least = 0.4) {
    this.use(colour);
    for (let i = 0; i < spans.length; i += 2) {
      const [from, to] = [Math.max(this.x(spans[i]), this.left), this.x(spans[i + 1])];
      if (to < from || from > this.width) continue;
      this.pen.fillRect(from, top, clamp(to - from, least, this.width), height);
    }
  }

  /** Write in the gutter. A long name loses its middle, since clusters differ in their ends. */
  label(colour, text, middle, align = "left") {
    const letters = [...text];
    letters.splice(30, letters.length - 60);
    while (letters.length > 1 && this.pen.measureText(letters.join("")).width > this.left - 12) {
      letters.splice((letters.length - 1) >> 1, 2, "…");
    }
    this.use(colour);
    this.pen.textAlign = align;
    this.pen.fillText(letters.join(""), align === "left" ? 4 : this.left - 8, middle);
  }

  draw() {
    const { canvas, pen, scene, playhead } = this;
    if (!scene || !canvas.clientWidth) return;
    this.width = canvas.clientWidth;
    this.left = Math.min(scene.gutter, this.width / 3);
    this.scale = (this.width - this.left) / this.length;
    this.colours = getComputedStyle(canvas);
    canvas.width = this.width * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, AXIS_HEIGHT * devicePixelRatio);
    pen.font = `12px ${this.colours.fontFamily}`;
    pen.textBaseline = "middle";
    if (this.selection) this.fill("selection", this.selection, 0, scene.height);
    this.drawAxis();
    scene.paint(this);
    if (playhead !== null) this.fill("text", [playhead, playhead], 0, scene.height, 2);
  }

  drawAxis() {
    const least = 80 / this.scale;
    const step = TICK_STEPS.find((each) => each >= least) ?? 3600 * Math.ceil(least / 3600);
    for (let n = Math.ceil(this.start / step); n * step < this.start + this.length; n++) {
      const x = Math.round(this.x(n * step));
      this.use("rule");
      this.pen.fillRect(x, -16, 1, this.scene.height + 16);
      this.use("quiet");
      const text = clock(n * step, step < 1 ? 1 : 0);
      if (x + 4 + this.pen.measureText(text).width < this.width) this.pen.fillText(text, x + 4, -9);
    }
    // Like a scroll bar: which part of the recording this is.
    const [first, last] = this.scene.extent;
    const pixels = (this.width - this.left) / (last - first);
    if (this.length === last - first) return;
    this.use("rule");
    this.pen.fillRect(this.left, -AXIS_HEIGHT, this.width, 4);
    this.use("accent");
    const from = Math.min(this.left + (this.start - first) * pixels, this.width - 6);
    this.pen.fillRect(from, -AXIS_HEIGHT, Math.max(6, this.length * pixels), 4);
  }

  listenToPointer(onPick) {
    const { canvas } = this;
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      drag = { x: event.clientX, start: this.start, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (drag && (drag.moved ||= Math.abs(event.clientX - drag.x) > 3)) {
        this.pan(drag.start - this.start + (drag.x - event.clientX) / this.scale);
      }
      const time = this.timeAt(event);
      byId("readout").textContent = [clock(time), ...this.scene.describe(time)].join(" · ");
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved && event.offsetX >= this.left) onPick(this.timeAt(event));
    });
    canvas.addEventListener("lostpointercapture", () => (drag = null));
    canvas.addEventListener("pointerleave", () => (byId("readout").textContent = ""));
    // A plain wheel still scrolls the page. A pinch on a touchpad arrives as Ctrl+wheel.
    canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) {
        this.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), this.timeAt(event));
      } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.pan(event.deltaX / this.scale);
      } else return;
      event.preventDefault();
    }, { passive: false });
  }

  listenToKeys() {
    const actions = new Map([
      ["+", () => this.zoom(2)],
      ["=", () => this.zoom(2)],
      ["-", () => this.zoom(0.5)],
      ["0", () => this.showAll()],
      ["ArrowLeft", () => this.pan(-this.length / 5)],
      ["ArrowRight", () => this.pan(this.length / 5)],
    ]);
    this.canvas.addEventListener("keydown", (event) => {
      if (!actions.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions.get(event.key)();
    });
  }
}

/** From the earliest to the latest of these times, and never too short to draw. */
function extentOf(times) {
  const first = times.length ? -largest(times.map((time) => -time), -Infinity) : 0;
  return [first, largest(times, first + 1)];
}

const covers = (spans, time) =>
  spans.some((t, i) => i % 2 === 0 && t <= time && time < spans[i + 1]);
