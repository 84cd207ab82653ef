// Builds elements. Text only ever becomes a text node, so nothing that users wrote can turn into markup.

const SVG = "http://www.w3.org/2000/svg";

/** h("a.quiet", { href, onclick }, "text"). Custom properties such as "--at" go to the element's style. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElementNS(SVG, tag), classes, content);
}

/** Replaces its children. Lists are flattened, and what is empty or false is left out. */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

function furnish(element, classes, content) {
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return content.length ? fill(element, content) : element;
}

/** A canvas's context in CSS pixels, cleared and as sharp as the screen. */
export function brush(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  context.fillStyle = context.strokeStyle = style.color;
  context.font = `${style.fontSize} ${style.fontFamily}`;
  return { context, width, height, style };
}
