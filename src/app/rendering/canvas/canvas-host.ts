import { type RefObject, useLayoutEffect, useRef } from 'react';
import { createElement } from '../../ui/dom';
import type { RenderStyle } from '../frame-loop';
import { useFrameLoop } from '../frame-loop';
import './canvas.css';

/**
 * A canvas's context, size in device pixels and render style. The object keeps its identity until one of them changes.
 */
export interface CanvasSurface {
  context: CanvasRenderingContext2D;
  widthPx: number;
  heightPx: number;
  /** One rem, in device pixels. */
  remPx: number;
  renderStyle: RenderStyle;
}

export function formatFont(sizePx: number, weight = 400): string {
  return `${weight} ${Math.round(sizePx)}px "Inter Variable", sans-serif`;
}

export function clearSurface({ context, widthPx, heightPx, renderStyle }: CanvasSurface): void {
  context.fillStyle = renderStyle.palette.panel;
  context.fillRect(0, 0, widthPx, heightPx);
}

/** An opaque canvas that fills `element`, at one canvas pixel for each device pixel. */
export class CanvasHost {
  private readonly canvas: HTMLCanvasElement;
  private readonly resizeObserver: ResizeObserver;
  private size = { width: 0, height: 0 };
  private surface: CanvasSurface | undefined;

  constructor(
    readonly element: HTMLElement,
    onResize: () => void,
  ) {
    this.canvas = createElement('canvas', 'canvas-host-canvas', element);
    this.resizeObserver = new ResizeObserver(([entry]) => {
      this.size = entry!.contentRect;
      onResize();
    });
    this.resizeObserver.observe(element);
  }

  /** Returns the surface to draw on in this frame, or undefined if it has no area. A new surface is blank. */
  getSurface(renderStyle: RenderStyle): CanvasSurface | undefined {
    const { canvas, surface } = this;
    const { pixelRatio } = renderStyle;
    const widthPx = Math.floor(this.size.width * pixelRatio);
    const heightPx = Math.floor(this.size.height * pixelRatio);
    if (surface?.renderStyle === renderStyle && surface.widthPx === widthPx && surface.heightPx === heightPx)
      return surface;
    Object.assign(canvas, { width: widthPx, height: heightPx });
    Object.assign(canvas.style, { width: `${widthPx / pixelRatio}px`, height: `${heightPx / pixelRatio}px` });
    this.surface = undefined;
    if (widthPx < 1 || heightPx < 1) return undefined;
    const context = canvas.getContext('2d', { alpha: false })!;
    this.surface = { context, widthPx, heightPx, remPx: renderStyle.remPx * pixelRatio, renderStyle };
    clearSurface(this.surface);
    return this.surface;
  }

  /** Converts a pointer's client coordinates to canvas pixels. */
  toCanvasPoint({ clientX, clientY }: { clientX: number; clientY: number }): { x: number; y: number } {
    const { left, top } = this.element.getBoundingClientRect();
    const pixelRatio = this.surface?.renderStyle.pixelRatio ?? 1;
    return { x: (clientX - left) * pixelRatio, y: (clientY - top) * pixelRatio };
  }

  destroy(): void {
    this.resizeObserver.disconnect();
    this.element.replaceChildren();
  }
}

/**
 * Creates a renderer with a canvas inside `host`, which must be an element with the class `canvas-host` and no React
 * children.
 */
export function useRenderer<Renderer>(RendererClass: new (canvasHost: CanvasHost) => Renderer): {
  host: RefObject<HTMLDivElement | null>;
  renderer: RefObject<Renderer | null>;
} {
  const frameLoop = useFrameLoop();
  const host = useRef<HTMLDivElement>(null);
  const renderer = useRef<Renderer>(null);
  useLayoutEffect(() => {
    const canvasHost = new CanvasHost(host.current!, frameLoop.requestRedraw);
    renderer.current = new RendererClass(canvasHost);
    return () => canvasHost.destroy();
  }, [RendererClass, frameLoop]);
  return { host, renderer };
}

/** Moves an element that overlays a canvas to `point`, in canvas pixels, or hides it if `point` is undefined. */
export function positionOverCanvas(
  element: HTMLElement,
  point: { x: number; y: number } | undefined,
  { renderStyle }: CanvasSurface,
): void {
  const toCssLength = (px: number) => `${Math.round(px) / renderStyle.pixelRatio}px`;
  if (element.hidden !== !point) element.hidden = !point;
  if (point) element.style.transform = `translate(${toCssLength(point.x)}, ${toCssLength(point.y)})`;
}
