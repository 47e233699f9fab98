// Pan and zoom. The canvas scrolls as any box does, so wheels, touch and scroll bars need nothing of ours.

const canvas = byId("canvas"), sheet = byId("sheet"), drawing = byId("drawing");

const viewport = {
  MARGIN: 28,
  scale: 1,
  size: { width: 0, height: 0 },

  apply() {
    const width = this.size.width * this.scale, height = this.size.height * this.scale;
    const left = Math.max(this.MARGIN, (canvas.clientWidth - width) / 2);
    drawing.style.transform = `translate(${Math.floor(left)}px, ${this.MARGIN}px) scale(${this.scale})`;
    sheet.style.width = `${Math.floor(width + 2 * left)}px`;
    sheet.style.height = `${height + 2 * this.MARGIN}px`;
  },

  // The point of the screen stays over the same point of the drawing.
  zoomTo(scale, x, y) {
    const frame = canvas.getBoundingClientRect(), before = drawing.getBoundingClientRect();
    x ??= frame.left + canvas.clientWidth / 2;
    y ??= frame.top + canvas.clientHeight / 2;
    const factor = Math.min(Math.max(scale, 0.02), 2.5) / this.scale;
    this.scale *= factor;
    this.apply();
    const after = drawing.getBoundingClientRect();
    canvas.scrollBy(after.left + (x - before.left) * factor - x, after.top + (y - before.top) * factor - y);
  },

  zoomBy(factor, x, y) {
    this.zoomTo(this.scale * factor, x, y);
  },

  scaleToFit(side) {
    const room = side === "width" ? canvas.clientWidth : canvas.clientHeight;
    return Math.min(1, (room - 2 * this.MARGIN - 2) / this.size[side]);
  },

  fit() {
    this.zoomTo(Math.min(this.scaleToFit("width"), this.scaleToFit("height")));
  },

  // The top of the drawing, as wide as fits while it can still be read.
  start(input) {
    this.scale = Math.max(0.75, this.scaleToFit("width"));
    this.apply();
    canvas.scrollTo((canvas.scrollWidth - canvas.clientWidth) / 2, 0);
    const { left, right } = input?.getBoundingClientRect() ?? {}, frame = canvas.getBoundingClientRect();
    if (left < frame.left || right > frame.right) this.show(input);
    canvas.scrollTop = 0;
  },

  show(box) {
    const frame = canvas.getBoundingClientRect(), { left, right, top, bottom } = box.getBoundingClientRect();
    const isAside = left < frame.left || right > frame.left + canvas.clientWidth;
    const isAway = top < frame.top || bottom + 40 > frame.top + canvas.clientHeight;
    canvas.scrollBy(
      isAside || isAway ? (left + right) / 2 - frame.left - canvas.clientWidth / 2 : 0,
      isAway ? top - frame.top - canvas.clientHeight / 3 : 0);
  },
};

canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  viewport.zoomBy(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 200), event.clientX, event.clientY);
}, { passive: false });

// A drag pans, unless it starts on text, which it selects.
canvas.addEventListener("pointerdown", (down) => {
  if (down.pointerType !== "mouse" || down.button !== 0 || down.target === canvas || down.target.closest(".node, .tag, .title")) return;
  const left = canvas.scrollLeft + down.clientX, top = canvas.scrollTop + down.clientY;
  down.preventDefault();
  canvas.focus({ focusVisible: false });
  sheet.setPointerCapture(down.pointerId);
  sheet.onpointermove = (move) => canvas.scrollTo(left - move.clientX, top - move.clientY);
  sheet.onlostpointercapture = () => (sheet.onpointermove = null);
});

byId("zoom-in").onclick = () => viewport.zoomBy(1.25);
byId("zoom-out").onclick = () => viewport.zoomBy(0.8);
byId("zoom-fit").onclick = () => viewport.fit();
new ResizeObserver(() => viewport.apply()).observe(canvas);
