import type { Span } from '../../../time/span';
import { timeToFraction } from '../../session/view';
import { createElement, setDataAttribute, setText } from '../../ui/dom';

/** A labelled vertical line at `atUs`, in session time. With `toUs`, it is a shaded band. */
export interface Annotation {
  kind: 'reference' | 'marker' | 'clock' | 'event';
  atUs: number;
  toUs?: number;
  label: string;
}

const MAX_ANNOTATIONS = 40;

/** Renders the annotations that are inside `span` as children of `layer`. */
export function renderAnnotations(
  layer: HTMLElement,
  annotations: readonly Annotation[],
  span: Span,
  widthPx: number,
): void {
  const visible = annotations
    .filter(({ atUs, toUs = atUs }) => toUs >= span.fromUs && atUs <= span.toUs)
    .slice(0, MAX_ANNOTATIONS);
  while (layer.children.length > visible.length) layer.lastElementChild!.remove();
  for (const [index, { kind, atUs, toUs, label }] of visible.entries()) {
    const element =
      (layer.children[index] as HTMLElement | undefined) ?? createElement('div', 'plot-annotation', layer);
    const fraction = Math.max(0, timeToFraction(span, atUs));
    element.style.width =
      toUs === undefined ? '' : `${Math.round((Math.min(1, timeToFraction(span, toUs)) - fraction) * widthPx)}px`;
    element.style.transform = `translateX(${Math.round(fraction * widthPx)}px)`;
    setDataAttribute(element, 'kind', kind);
    setDataAttribute(element, 'side', fraction > 0.7 ? 'left' : 'right');
    setText(element.firstElementChild ?? createElement('span', '', element), label);
  }
}
