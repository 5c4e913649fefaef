/** Turns the mouse, fingers and keys on a canvas into a viewer's events. */

type Point = [x: number, y: number];

/** In CSS pixels, for a wheel that counts lines. */
const LINE = 16;
/** The window's names for the keys that are not letters. */
const KEYS: Record<string, string> = {
  " ": "Space",
  "+": "Plus",
  "=": "Equals",
  "-": "Minus",
  ArrowRight: "Right",
  ArrowUp: "Up",
  ArrowDown: "Down",
};

export function listen(canvas: HTMLCanvasElement, send: (event: object) => void): void {
  const down = new Map<number, Point>();
  const place = (event: PointerEvent): Point => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const pinch = () => {
    const [a, b] = down.values();
    return a && b && { x: (a[0] + b[0]) / 2, y: (a[1] + b[1]) / 2, span: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 };
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, place(event));
    const [pans, isFinger] = [event.button !== 0 || event.shiftKey, event.pointerType === "touch"];
    send(down.size > 1 ? { type: "cancel" } : { type: "press", at: place(event), pans, isFinger });
  };
  canvas.onpointermove = (event) => {
    if (!down.has(event.pointerId)) return;
    const before = pinch();
    down.set(event.pointerId, place(event));
    const now = pinch();
    if (!before || !now) return send({ type: "move", at: place(event) });
    send({ type: "pinch", factor: now.span / before.span, by: [now.x - before.x, now.y - before.y] });
  };
  canvas.onpointerup = (event) => down.delete(event.pointerId) && send({ type: "release" });
  canvas.onpointercancel = (event) => down.delete(event.pointerId) && send({ type: "cancel" });
  canvas.oncontextmenu = (event) => event.preventDefault();
  // Until it has been clicked, the wheel scrolls the page that it is on.
  canvas.onwheel = (event) => {
    if (!canvas.matches(":focus") && document.documentElement.scrollHeight > innerHeight) return;
    event.preventDefault();
    send({ type: "wheel", up: -event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 0.4 : LINE) });
  };
  canvas.onkeydown = (event) => {
    const key = KEYS[event.key] ?? (/^[a-z]$/i.test(event.key) && event.key.toUpperCase());
    if (!key || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    send({ type: "key", key, repeat: event.repeat });
  };
}
