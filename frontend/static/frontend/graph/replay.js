// The time slider. Its track is a histogram of the transactions, and it stops only where one happened.
import { palette } from "./style.js";
import { moment } from "./text.js";

const BAR = 4;
const MOST_FRAMES = 40;
const LONGEST_FRAME_MS = 700;
const WHOLE_PLAY_MS = 9000;

export class Replay {
  place = null; // among `stops`, or null when all is shown

  // `moved` is told the time reached, or null for the whole, and whether the slider is still on its way.
  constructor(bar, moved) {
    Object.assign(this, { bar, moved });
    [this.button, this.canvas, this.slider, this.output] = bar.querySelectorAll("button, canvas, input, output");
    this.slider.addEventListener("input", () => this.#seek(this.#placeAt(this.stops[0] + this.slider.valueAsNumber), true));
    this.slider.addEventListener("change", () => this.#seek(this.place ?? Infinity, false));
    this.slider.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.#seek((this.place ?? this.stops.length - 1) + step, false);
    });
  }

  show({ timeline: { times }, timezone }, until) {
    Object.assign(this, { times, timezone, stops: [...new Set(times)] });
    this.place = until === null ? null : this.#placeAt(until);
    this.bar.hidden = this.stops.length < 2;
    this.slider.max = this.stops.at(-1) - this.stops[0] || 0;
    this.paint();
  }

  toggle() {
    if (this.timer) return this.#seek(this.place, false);
    if (this.bar.hidden) return;
    const stride = Math.ceil(this.stops.length / MOST_FRAMES);
    const pause = Math.min((WHOLE_PLAY_MS * stride) / this.stops.length, LONGEST_FRAME_MS);
    this.button.textContent = "Pause";
    this.timer = setInterval(() => {
      const next = this.place + stride;
      if (next < this.stops.length - 1) this.#go(next, true);
      else this.#seek(next, false);
    }, pause);
    this.#go(this.place ?? 0, true);
  }

  end() {
    this.#seek(Infinity, true);
  }

  #placeAt(time) {
    return Math.max(this.stops.findLastIndex((stop) => stop <= time), 0);
  }

  #seek(place, isMoving) {
    this.timer = clearInterval(this.timer);
    this.button.textContent = "Replay";
    this.#go(place, isMoving);
  }

  #go(place, isMoving) {
    this.place = place < this.stops.length - 1 ? Math.max(place, 0) : null;
    this.paint();
    this.moved(this.place === null ? null : this.stops[this.place], isMoving);
  }

  paint() {
    if (this.bar.hidden) return;
    const { canvas, stops } = this;
    const now = stops.at(this.place ?? -1);
    this.slider.value = now - stops[0];
    this.slider.ariaValueText = this.output.textContent = moment(now, this.timezone);

    const bars = Math.max(Math.floor(canvas.clientWidth / BAR), 1);
    const barOf = (time) => Math.round(((time - stops[0]) / (stops.at(-1) - stops[0])) * (bars - 1));
    const heights = new Array(bars).fill(0);
    for (const time of this.times) heights[barOf(time)]++;
    Object.assign(canvas, { width: bars * BAR * 2, height: 52 });
    const [pen, colour, tallest] = [canvas.getContext("2d"), palette(canvas), Math.max(...heights)];
    pen.fillStyle = colour("line-strong");
    pen.fillRect(0, 46, canvas.width, 2);
    heights.forEach((height, bar) => {
      const tall = height && 6 + (36 * height) / tallest;
      pen.fillStyle = colour(bar <= barOf(now) ? "folded" : "line");
      pen.fillRect(bar * BAR * 2, 46 - tall, BAR * 2 - 2, tall);
    });
  }
}
