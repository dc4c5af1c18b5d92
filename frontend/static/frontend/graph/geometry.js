// Points are {x, y}, lines are pairs of points, and boxes are centred on their x and y.

const side = (a, b, c) => Math.sign((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));

export const cross = ([a, b], [c, d]) => side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;
export const distance = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);
export const boxAt = ({ x, y }, width, height) => ({ x, y, width, height });
export const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

// From a box to the rim of the round body that fills another.
export function gapTo(box, body) {
  const [across, down] = [Math.abs(box.x - body.x) - box.width / 2, Math.abs(box.y - body.y) - box.height / 2];
  return Math.hypot(Math.max(across, 0), Math.max(down, 0)) - body.width / 2;
}

export function centreOf(points) {
  const mean = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return { x: mean("x"), y: mean("y") };
}

export function passesThrough([a, b], { x, y, width, height }) {
  if (Math.abs(a.x + b.x - 2 * x) > Math.abs(b.x - a.x) + width) return false;
  if (Math.abs(a.y + b.y - 2 * y) > Math.abs(b.y - a.y) + height) return false;
  const [across, down] = [b.x - a.x, b.y - a.y];
  return 2 * Math.abs(across * (y - a.y) - down * (x - a.x)) <= Math.abs(across) * height + Math.abs(down) * width;
}
