// A canvas with labelled axes, a cursor readout and drag to zoom. What lies between the axes is its user's to paint.
import { labelOf, ticksOf } from "./axes.js";
import { fill, h } from "./dom.js";
import { t } from "./language.js";

/** @typedef {import("./axes.js").Axis} Axis */
/** @typedef {{left: number, top: number, width: number, height: number, x: (value: number) => number, y: (value: number) => number}} Area */
/**
 * @typedef {object} Picture
 * @property {Axis} x
 * @property {Axis} y
 * @property {(pen: CanvasRenderingContext2D, area: Area) => void} paint
 * @property {(x: number, y: number, area: Area) => string[]} readout
 * @property {{axis: Axis, colour: (share: number) => string}} [scale]
 */
/** @typedef {{x?: [number, number], y?: [number, number]}} Zoom */
/**
 * @typedef {object} ChartOptions
 * @property {string} name Its class, which gives its height.
 * @property {string} label
 * @property {boolean} [roomForScale] Keeps its x axis in line with that of a chart that has a scale.
 * @property {boolean} [bare] Has no axes and no margins.
 * @property {"x" | "xy"} [zooms]
 * @property {(zoom: Zoom) => void} [onZoom]
 * @property {(x: number, y: number, area: Area) => void} [onPick]
 */

export const ink = { text: "#4a5568", grid: "#e6eaf0", frame: "#b8c1ce", font: "12px system-ui, sans-serif" };
const leastDrag = 8;

export class Chart {
  /** @param {ChartOptions} options */
  constructor(options) {
    this.options = options;
    this.canvas = h("canvas", { role: "img", "aria-label": options.label });
    this.selection = h("div", { className: "selection", hidden: true });
    this.cursor = h("div", { className: "cursor", hidden: true });
    this.readout = h("div", { className: "readout", hidden: true });
    this.message = h("p", { className: "message" }, t("Loading…", "加载中…"));
    this.element = h("div", { className: `chart ${options.name}` }, this.canvas, this.selection, this.cursor, this.readout, this.message);
    /** @type {Picture | undefined} */
    this.picture = undefined;
    /** @type {[number, number] | undefined} */
    this.pointer = undefined;
    /** @type {[number, number] | undefined} */
    this.dragStart = undefined;
    /** Resolves once the chart is on the page, and so has a size. @type {Promise<void>} */
    this.placed = new Promise((resolve) => new ResizeObserver(() => {
      if (this.element.clientWidth > 0) resolve();
      this.draw();
    }).observe(this.element));
    this.listen();
  }

  /** @param {Picture} picture */
  show(picture) {
    this.picture = picture;
    this.message.hidden = true;
    this.element.dataset.state = "drawn";
    this.draw();
  }

  /** Shows why there is nothing to draw. @param {string} text */
  say(text) {
    this.picture = undefined;
    fill(this.message, text);
    this.message.hidden = false;
    this.element.dataset.state = "empty";
    this.draw();
  }

  /** @returns {Area} */
  area() {
    const narrow = this.element.clientWidth < 500;
    const scaled = this.picture?.scale || this.options.roomForScale;
    const [left, top, right, bottom] = this.options.bare ? [0, 0, 0, 0] : [narrow ? 66 : 76, 10, !scaled ? 20 : narrow ? 56 : 78, 42];
    const [width, height] = [Math.max(1, this.element.clientWidth - left - right), Math.max(1, this.element.clientHeight - top - bottom)];
    const share = (/** @type {Axis | undefined} */ axis, /** @type {number} */ value) => (axis ? (value - axis.min) / (axis.max - axis.min) : 0);
    return { left, top, width, height, x: (v) => left + width * share(this.picture?.x, v), y: (v) => top + height * (1 - share(this.picture?.y, v)) };
  }

  draw() {
    const { canvas, picture } = this;
    [canvas.width, canvas.height] = [this.element.clientWidth, this.element.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    const pen = canvas.getContext("2d");
    if (pen && picture && canvas.width > 0) {
      const area = this.area();
      pen.fillStyle = "#fff";
      pen.fillRect(0, 0, canvas.width, canvas.height);
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.font = ink.font;
      pen.textBaseline = "middle";
      if (!this.options.bare) drawAxes(pen, picture, area);
      pen.save();
      pen.beginPath();
      pen.rect(area.left, area.top, area.width, area.height);
      pen.clip();
      picture.paint(pen, area);
      pen.restore();
      if (picture.scale) drawScale(pen, picture.scale, area, this.element.clientWidth);
    }
    this.follow();
  }

  listen() {
    /** @param {PointerEvent} event @returns {[number, number]} */
    const at = (event) => [event.offsetX, event.offsetY];
    this.canvas.onpointerdown = (event) => {
      this.pointer = at(event);
      if (event.button === 0 && this.isInside(this.pointer)) {
        this.dragStart = this.pointer;
        this.canvas.setPointerCapture(event.pointerId);
      }
      this.follow();
    };
    this.canvas.onpointermove = (event) => {
      this.pointer = at(event);
      this.follow();
    };
    this.canvas.onpointerleave = this.canvas.onpointercancel = (event) => {
      // A finger leaves when it lifts, and its readout is wanted after that.
      if (event.type === "pointercancel" || event.pointerType !== "touch") this.pointer = undefined;
      this.dragStart = undefined;
      this.follow();
    };
    this.canvas.onpointerup = (event) => {
      const [zoom, start] = [this.dragged(), this.dragStart];
      this.dragStart = undefined;
      this.follow();
      if (zoom?.x || zoom?.y) this.options.onZoom?.(zoom);
      else if (start && this.picture && Math.hypot(start[0] - event.offsetX, start[1] - event.offsetY) < leastDrag) this.options.onPick?.(...this.valuesAt(start), this.area());
    };
  }

  /** @param {[number, number]} point */
  isInside([x, y]) {
    const { left, top, width, height } = this.area();
    return this.picture !== undefined && x >= left && x <= left + width && y >= top && y <= top + height;
  }

  /** @param {[number, number]} point @returns {[number, number]} */
  valuesAt([x, y]) {
    const { left, top, width, height } = this.area();
    const along = (/** @type {Axis | undefined} */ axis, /** @type {number} */ share) => (axis ? axis.min + (axis.max - axis.min) * Math.min(1, Math.max(0, share)) : 0);
    return [along(this.picture?.x, (x - left) / width), along(this.picture?.y, 1 - (y - top) / height)];
  }

  /** A drag along one axis only leaves the other as it is. @returns {Zoom | undefined} */
  dragged() {
    const { dragStart, pointer } = this;
    if (!dragStart || !pointer || !this.options.zooms) return undefined;
    const [from, to] = [this.valuesAt(dragStart), this.valuesAt(pointer)];
    /** @param {0 | 1} i @returns {[number, number] | undefined} */
    const range = (i) => (Math.abs(dragStart[i] - pointer[i]) >= leastDrag && from[i] !== to[i] ? [Math.min(from[i], to[i]), Math.max(from[i], to[i])] : undefined);
    return { x: range(0), y: this.options.zooms === "xy" ? range(1) : undefined };
  }

  /** Moves the cursor, its readout and the selection. */
  follow() {
    const [area, zoom, { pointer, picture }] = [this.area(), this.dragged(), this];
    this.selection.hidden = !zoom?.x && !zoom?.y;
    const [left, right] = zoom?.x?.map(area.x) ?? [area.left, area.left + area.width];
    const [bottom, top] = zoom?.y?.map(area.y) ?? [area.top + area.height, area.top];
    place(this.selection, left, top, right - left, bottom - top);

    const lines = pointer && picture && this.isInside(pointer) ? picture.readout(...this.valuesAt(pointer), area) : [];
    this.readout.hidden = lines.length === 0;
    this.cursor.hidden = lines.length === 0 || !this.options.zooms;
    if (!pointer || lines.length === 0) return;
    place(this.cursor, pointer[0], area.top, 1, area.height);
    fill(this.readout, lines.map((line) => h("div", {}, line)));
    const [gap, width] = [14, this.readout.offsetWidth];
    this.readout.style.left = `${Math.max(0, pointer[0] + gap + width > this.element.clientWidth ? pointer[0] - gap - width : pointer[0] + gap)}px`;
    this.readout.style.top = `${Math.max(0, Math.min(pointer[1] + gap, this.element.clientHeight - this.readout.offsetHeight))}px`;
  }

  /** @returns {Promise<Blob>} */
  image() {
    return new Promise((resolve, reject) => this.canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error(t("There is no picture.", "没有图像。"))))));
  }
}

/** @param {HTMLElement} element @param {...number} box Left, top, width and height. */
function place(element, ...box) {
  [element.style.left, element.style.top, element.style.width, element.style.height] = box.map((n) => `${n}px`);
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y */
function drawUpright(pen, text, x, y) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(-Math.PI / 2);
  pen.textAlign = "center";
  pen.fillText(text, 0, 0);
  pen.restore();
}

/** @param {CanvasRenderingContext2D} pen @param {Picture} picture @param {Area} area */
function drawAxes(pen, picture, { left, top, width, height, x, y }) {
  pen.strokeStyle = ink.frame;
  pen.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
  pen.textAlign = "center";
  for (const tick of ticksOf(picture.x, Math.max(3, width / 80))) {
    pen.fillStyle = ink.grid;
    pen.fillRect(Math.round(x(tick.at)), top, 1, height + 5);
    pen.fillStyle = ink.text;
    pen.fillText(tick.text, x(tick.at), top + height + 14);
  }
  pen.fillStyle = ink.text;
  pen.fillText(labelOf(picture.x), left + width / 2, top + height + 32);
  drawUpright(pen, labelOf(picture.y), 8, top + height / 2);
  pen.textAlign = "right";
  for (const tick of ticksOf(picture.y, height / 32)) {
    pen.fillStyle = ink.grid;
    pen.fillRect(left - 5, Math.round(y(tick.at)), width + 5, 1);
    pen.fillStyle = ink.text;
    pen.fillText(tick.text, left - 7, y(tick.at));
  }
}

/** @param {CanvasRenderingContext2D} pen @param {NonNullable<Picture["scale"]>} scale @param {Area} area @param {number} fullWidth */
function drawScale(pen, { axis, colour }, { left, top, width, height }, fullWidth) {
  const [start, thickness] = fullWidth < 500 ? [left + width + 5, 8] : [left + width + 12, 14];
  for (let row = 0; row < height; row++) {
    pen.fillStyle = colour(1 - row / height);
    pen.fillRect(start, top + row, thickness, 1.5);
  }
  pen.fillStyle = ink.text;
  pen.textAlign = "left";
  for (const tick of ticksOf(axis, height / 40)) pen.fillText(tick.text, start + thickness + 3, top + height * (1 - (tick.at - axis.min) / (axis.max - axis.min)));
  drawUpright(pen, labelOf(axis), fullWidth - 7, top + height / 2);
}
