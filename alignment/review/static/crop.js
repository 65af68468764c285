// A line's image, from the server or, in report.html, out of its page's stack of crops.
import { book } from "book.js";
import { element } from "dom.js";

// The image is as large as fits. With a delay, it is fetched only if it is still in the page then.
export function crop(line, maxWidth, maxHeight, delay = 0) {
  const [key, top, height, width, left] = line.crop;
  const scale = Math.min(maxHeight / height, maxWidth / width);
  const image = element("img", { alt: "" });
  const frame = element("div", { className: "crop" }, image);
  Object.assign(frame.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  if (!book.served) {
    image.className = "stack";
    image.style.transform = `scale(${scale}) translate(${-left}px, ${-top}px)`;
  }
  const source = book.served ? `crops/${line.crop.join("/")}` : `${book.cache}/${key}.png`;
  if (delay) setTimeout(() => frame.isConnected && (image.src = source), delay);
  else image.src = source;
  return frame;
}
