import { useLayoutEffect, useRef } from 'react';
import type { RequestLogEntry, SourceKind } from '../../../client/types';
import type { CoverageSpan } from '../../../coverage/types';
import type { IntervalMap } from '../../../time/interval-map';
import { subtractSpans } from '../../../time/interval-set';
import type { Span } from '../../../time/span';
import { clamp } from '../../../util/clamp';
import { useFrameLoop } from '../../rendering/frame-loop';
import { EMPTY_AXIS, TimePlot } from '../../rendering/plot/time-plot';
import { useFrame } from '../../rendering/use-frame';
import { useLiveSession } from '../../session/session-manager';
import { getVehicleCoverage } from '../../session/trace-coverage';
import { timeToFraction } from '../../session/view';
import { createElement, setDataAttribute, setText } from '../../ui/dom';
import { formatDuration } from '../../ui/format';
import { COVERAGE_LABELS } from './coverage-legend';
import {
  CAUSE_LABELS,
  formatInteger,
  getDurationUs,
  getOpenSpan,
  hasFailed,
  mapSources,
  OUTCOME_LABELS,
  SOURCE_LABELS,
} from './request-entries';
import './coverage.css';
import './timeline.css';

const ROWS = ['Data', 'Stream', 'Backfill'] as const;
const ROW_LABELS = {
  ticks: ROWS.map((label, index) => ({ label, fraction: (index + 0.5) / ROWS.length })),
  colourBars: [],
};

interface TimelineBar extends Span {
  row: (typeof ROWS)[number];
  kind: string;
  label: string;
  entry?: RequestLogEntry;
}

/** Returns the bars for `entry`. A backfill has two: the span that it requested, and the time during which it ran. */
function createBars(entry: RequestLogEntry, nowUs: number): TimelineBar[] {
  const { origin, reason, requestedSpan, sampleCount, duplicateCount, outcome, transport } = entry;
  const openSpan = getOpenSpan(entry, nowUs);
  if (!openSpan) return [];
  if (origin === 'live') {
    const label = `${CAUSE_LABELS[reason]} · ${entry.hasResponded ? transport.toUpperCase() : OUTCOME_LABELS[outcome]}`;
    return [
      {
        ...openSpan,
        entry,
        row: 'Stream',
        kind: entry.hasResponded ? 'stream' : hasFailed(entry) ? 'failure' : 'attempt',
        label,
      },
    ];
  }
  const label = `${CAUSE_LABELS[reason]} +${formatInteger(sampleCount - duplicateCount)}`;
  const requestBar: TimelineBar = {
    ...openSpan,
    entry,
    row: 'Backfill',
    kind: hasFailed(entry) ? 'failure' : 'request',
    label: '',
  };
  return requestedSpan
    ? [{ ...requestedSpan, entry, row: 'Backfill', kind: 'requested-span', label }, requestBar]
    : [requestBar];
}

/** Returns the bars for `span`. A backfilled span has one for each source that supplied a part of it. */
function createCoverageBars(span: CoverageSpan, sources: IntervalMap<SourceKind>): TimelineBar[] {
  const { kind } = span;
  const createBar = (part: Span, suffix = ''): TimelineBar => {
    const durationText = kind === 'live' ? '' : formatDuration(getDurationUs(part));
    return { ...part, kind, row: 'Data', label: `${COVERAGE_LABELS[kind]} ${durationText}${suffix}` };
  };
  const sourceSpans = kind === 'backfilled' ? sources.slice(span.fromUs, span.toUs) : [];
  return [
    ...subtractSpans(span, sourceSpans).map((part) => createBar(part)),
    ...sourceSpans.map((part) => createBar(part, ` · ${SOURCE_LABELS[part.kind]}`)),
  ];
}

function renderBars(
  layer: HTMLElement,
  bars: TimelineBar[],
  span: Span,
  widthPx: number,
  selectedId: number | undefined,
): void {
  const visibleBars = bars.filter(({ fromUs, toUs }) => toUs >= span.fromUs && fromUs <= span.toUs);
  const toPixel = (atUs: number) => Math.round(clamp(timeToFraction(span, atUs), 0, 1) * widthPx);
  while (layer.children.length > visibleBars.length) layer.lastElementChild!.remove();
  for (const [index, { fromUs, toUs, row, kind, label, entry }] of visibleBars.entries()) {
    const element = (layer.children[index] as HTMLElement | undefined) ?? createElement('div', 'timeline-bar', layer);
    const barWidthPx = toPixel(toUs) - toPixel(fromUs);
    element.style.left = `${toPixel(fromUs)}px`;
    element.style.width = `${barWidthPx}px`;
    if (element.title !== label) element.title = label;
    setDataAttribute(element, 'row', row);
    setDataAttribute(element, 'kind', kind);
    setDataAttribute(element, 'id', String(entry?.id ?? ''));
    setDataAttribute(element, 'selected', String(entry !== undefined && entry.id === selectedId));
    setText(element.firstElementChild ?? createElement('span', '', element), label);
  }
}

interface TimelineProps {
  vehicle: string | undefined;
  entries: readonly RequestLogEntry[];
  selectedId: number | undefined;
  onSelect(entry: RequestLogEntry): void;
}

/**
 * Draws one vehicle's coverage, connections and backfills on the charts' time axis. `RequestTable` is its keyboard
 * equivalent.
 */
export function Timeline({ vehicle, entries, selectedId, onSelect }: TimelineProps) {
  const frames = useFrameLoop();
  const live = useLiveSession();
  const hostRef = useRef<HTMLDivElement>(null);
  const plotRef = useRef<{ plot: TimePlot; layer: HTMLElement }>(null);
  const drawnToUs = useRef(0);
  const selectByIdRef = useRef((_id: number) => {});
  selectByIdRef.current = (id) => entries.filter((entry) => entry.id === id).forEach(onSelect);
  const vehicleEntries = entries.filter((entry) => `, ${entry.vehicle}, `.includes(`, ${vehicle}, `));
  const sources = mapSources(vehicleEntries);

  useLayoutEffect(() => {
    const plot = new TimePlot(hostRef.current!, live.view, frames.requestRedraw);
    const layer = createElement('div', 'timeline-bars', plot.surface);
    plot.setSideAxes({ left: ROW_LABELS, right: EMPTY_AXIS });
    layer.addEventListener('pointerdown', (event) => {
      const id = (event.target as HTMLElement).dataset.id;
      if (!id) return;
      // Otherwise the plot would handle this as a click that places the cursor.
      event.stopPropagation();
      selectByIdRef.current(Number(id));
    });
    plotRef.current = { plot, layer };
    return () => plot.destroy();
  }, [live, frames]);

  useFrame((frame) => {
    const { plot, layer } = plotRef.current!;
    if (!plot.update(frame, []) || (!frame.shouldUpdateReadouts && frame.span.toUs === drawnToUs.current)) return;
    drawnToUs.current = frame.span.toUs;
    const coverageBars = getVehicleCoverage(vehicle, frame.coverage).flatMap((span) =>
      createCoverageBars(span, sources),
    );
    const bars = [...coverageBars, ...vehicleEntries.flatMap((entry) => createBars(entry, frame.nowUs))];
    renderBars(layer, bars, frame.span, plot.area.widthPx / frame.renderStyle.pixelRatio, selectedId);
  });

  return <div className="plot timeline" ref={hostRef} role="img" aria-label="Timeline of connections and backfills" />;
}
