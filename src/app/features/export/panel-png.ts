/** Renders a panel to PNG by drawing its canvases, text, SVG, backgrounds and borders at their layout positions. */

import type { Session } from '../../session/session';
import { resolvePanelVehicles } from '../../session/vehicle-selection';
import { createFileName } from '../../ui/file-name';
import { saveFile } from '../../ui/save-file';
import { getCurrentPage, type Workspace } from '../../workspace/workspace';
import { formatPeriod } from './format-period';

type CanvasContext = CanvasRenderingContext2D;
type SvgImages = ReadonlyMap<Element, HTMLImageElement>;

const CAPTION_HEIGHT_REM = 2;
const CONTROLS_SELECTOR = '.panel-actions, .start-line-tools';
const SVG_STYLES = ['fill', 'stroke', 'stroke-width', 'stroke-dasharray', 'stroke-linecap', 'opacity'];

const parsePx = Number.parseFloat;
const getFont = (style: CSSStyleDeclaration) =>
  `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;

/** Draws a text node. Text that wraps is drawn word by word. */
function drawText(context: CanvasContext, node: Text, style: CSSStyleDeclaration): void {
  const range = new Range();
  range.selectNodeContents(node);
  context.font = getFont(style);
  context.fillStyle = style.color;
  for (const { 0: text, index } of node.data.matchAll(range.getClientRects().length > 1 ? /\S+/g : /\S.*/g)) {
    range.setStart(node, index);
    range.setEnd(node, index + text.length);
    const { left, top, width } = range.getBoundingClientRect();
    const displayText = style.textTransform === 'uppercase' ? text.toUpperCase() : text;
    context.fillText(displayText, left, top + context.measureText(displayText).fontBoundingBoxAscent, width);
  }
}

/** Draws the value of a drop-down list, whose options have no layout. */
function drawControlValue(context: CanvasContext, text: string, box: DOMRect, style: CSSStyleDeclaration): void {
  const paddingPx = parsePx(style.paddingLeft);
  context.font = getFont(style);
  context.fillStyle = style.color;
  context.fillText(
    text,
    box.left + paddingPx,
    box.top + box.height / 2 + parsePx(style.fontSize) / 3,
    box.width - 2 * paddingPx,
  );
}

function drawBox(context: CanvasContext, { left, top, width, height }: DOMRect, style: CSSStyleDeclaration): void {
  const fillRect = (colour: string | CanvasGradient, ...area: [number, number, number, number]) => {
    context.fillStyle = colour;
    context.fillRect(...area);
  };
  fillRect(style.backgroundColor, left, top, width, height);
  // A colour scale legend. Its gradient stops are evenly spaced.
  if (style.backgroundImage.startsWith('linear-gradient(to right')) {
    const stops = style.backgroundImage.match(/rgba?\(.*?\)/g) ?? [];
    const gradient = context.createLinearGradient(left, 0, left + width, 0);
    for (const [index, colour] of stops.entries()) gradient.addColorStop(index / (stops.length - 1), colour);
    fillRect(gradient, left, top, width, height);
  }
  fillRect(style.borderTopColor, left, top, width, parsePx(style.borderTopWidth));
  fillRect(style.borderBottomColor, left, top + height, width, -parsePx(style.borderBottomWidth));
  fillRect(style.borderLeftColor, left, top, parsePx(style.borderLeftWidth), height);
  fillRect(style.borderRightColor, left + width, top, -parsePx(style.borderRightWidth), height);
}

/**
 * Draws a vehicle's marker on a map or scatter plot. It is a round `::before` pseudo-element, which has no DOM node.
 */
function drawVehicleMarker(context: CanvasContext, { left, top }: DOMRect, markerStyle: CSSStyleDeclaration): void {
  context.beginPath();
  context.arc(left, top, (parsePx(markerStyle.width) - parsePx(markerStyle.borderTopWidth)) / 2, 0, 2 * Math.PI);
  context.fillStyle = markerStyle.backgroundColor;
  context.fill();
  context.strokeStyle = markerStyle.borderTopColor;
  context.lineWidth = parsePx(markerStyle.borderTopWidth);
  context.stroke();
}

/**
 * Converts the panel's SVG elements, except button icons, to images that a canvas can draw. Page styles do not apply to
 * an image, so they are inlined.
 */
async function loadSvgImages(panel: HTMLElement): Promise<SvgImages> {
  const pendingImages = Array.from(panel.querySelectorAll('svg:not(button *)'), async (svg) => {
    const copy = svg.cloneNode(true) as SVGElement;
    const copiedElements = [copy, ...copy.querySelectorAll<SVGElement>('*')];
    for (const [index, element] of [svg, ...svg.querySelectorAll('*')].entries()) {
      const style = getComputedStyle(element);
      for (const name of SVG_STYLES) copiedElements[index]!.style.setProperty(name, style.getPropertyValue(name));
    }
    // Firefox does not draw an SVG without `width` and `height` attributes.
    copy.setAttribute('width', String(svg.clientWidth));
    copy.setAttribute('height', String(svg.clientHeight));
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
    await image.decode();
    return [svg, image] as const;
  });
  return new Map(await Promise.all(pendingImages));
}

function drawElement(context: CanvasContext, element: Element, svgImages: SvgImages): void {
  const style = getComputedStyle(element);
  if (element instanceof HTMLCanvasElement && element.matches('.plot-snapshot-source')) {
    const { left, top, width, height } = element.parentElement!.getBoundingClientRect();
    context.drawImage(element, left, top, width, height);
  }
  if (style.display === 'none' || style.visibility === 'hidden' || element.matches(CONTROLS_SELECTOR)) return;
  const box = element.getBoundingClientRect();
  context.save();
  context.globalAlpha *= Number(style.opacity);
  drawBox(context, box, style);
  if (element.matches('.vehicle-marker')) drawVehicleMarker(context, box, getComputedStyle(element, '::before'));
  if (element instanceof HTMLSelectElement)
    drawControlValue(context, element.selectedOptions[0]?.text ?? '', box, style);
  if (svgImages.has(element)) context.drawImage(svgImages.get(element)!, box.left, box.top, box.width, box.height);
  if (element instanceof HTMLCanvasElement && element.width * element.height > 0) {
    context.imageSmoothingEnabled = style.imageRendering !== 'pixelated';
    context.drawImage(element, box.left, box.top, box.width, box.height);
  }
  if (style.overflow !== 'visible' || /strict|paint|content/.test(style.contain)) {
    context.beginPath();
    context.rect(box.left, box.top, box.width, box.height);
    context.clip();
  }
  const getZIndex = (node: Node) => (node instanceof Element && Number(getComputedStyle(node).zIndex)) || 0;
  for (const child of [...element.childNodes].sort((a, b) => getZIndex(a) - getZIndex(b))) {
    if (child instanceof Text) drawText(context, child, style);
    else if (child instanceof Element) drawElement(context, child, svgImages);
  }
  context.restore();
}

/** Renders `panel` with a caption that gives its title, vehicles and time range. */
export async function renderPanel(
  { view, vehicleSelection }: Session,
  workspace: Workspace,
  panel: HTMLElement,
): Promise<HTMLCanvasElement> {
  const svgImages = await loadSvgImages(panel);
  const title = panel.getAttribute('aria-label') ?? '';
  const selection =
    getCurrentPage(workspace.getState()).panels.find(({ id }) => id === panel.dataset.id)?.vehicles ?? [];
  const style = getComputedStyle(panel);
  const remPx = parsePx(getComputedStyle(document.documentElement).fontSize);
  const captionPx = Math.round(CAPTION_HEIGHT_REM * remPx);
  const { left, top, width, height } = panel.getBoundingClientRect();

  const canvas = document.createElement('canvas');
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round((height + captionPx) * devicePixelRatio);
  const context = canvas.getContext('2d')!;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = style.backgroundColor;
  context.fillRect(0, 0, width + 1, height + captionPx + 1);
  context.font = getFont(style);
  context.fillStyle = style.color;
  const caption = [
    title.slice(0, 80),
    resolvePanelVehicles(selection, vehicleSelection.getState()).join(', '),
    formatPeriod(view.getSpan()),
  ].join('  ·  ');
  context.fillText(caption, 0.6 * remPx, captionPx * 0.68, width - 1.2 * remPx);
  context.translate(-left, captionPx - top);
  drawElement(context, panel, svgImages);
  return canvas;
}

export async function savePanelPng(session: Session, workspace: Workspace, panel: HTMLElement): Promise<void> {
  const name = createFileName(panel.getAttribute('aria-label') ?? '', session.view.getSpan().toUs, '.png');
  (await renderPanel(session, workspace, panel)).toBlob((png) => png && saveFile(png, name));
}
