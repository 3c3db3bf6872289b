// What the plots and the map share.

/** Clears a canvas, and gives a pen that draws in its CSS pixels. */
export function startDrawing(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const style = getComputedStyle(canvas);
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `10px ${style.fontFamily}`;
  return { pen, width, height, colour: (name) => style.getPropertyValue(name) };
}

/** 1, 2 or 5 times a power of ten, so that a scale holds still. */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= value);
}

export const formatNumber = (number) => String(Number(number.toPrecision(6)));
