import { useEffect, useMemo, useRef, useState } from 'react';
import { SECOND_US } from '../../../../time/units';
import { useLapResults } from '../../../analysis-runner/use-analysis-results';
import type { PanelProps } from '../../../extension-api/panel-definition';
import { useRenderer } from '../../../rendering/canvas/canvas-host';
import { useFrameLoop } from '../../../rendering/frame-loop';
import { Swatch } from '../../../rendering/traces/legend';
import { MAIN_OVERLAY_COLOUR } from '../../../rendering/traces/overlays';
import { formatAge } from '../../../rendering/traces/reading';
import { useDeferrableFrame } from '../../../rendering/use-frame';
import { useActiveSession } from '../../../session/session-manager';
import { setDataAttribute, setText } from '../../../ui/dom';
import { useComparedLaps } from '../compared-laps';
import { DistancePanel, type DistancePanelProps } from '../distance-panel';
import { setOverlayCars, useReferenceStore } from '../reference-store';
import { describeLap, listReferenceLaps, usePinnedLaps } from '../references';
import { DistanceView } from './distance-view';
import { AddLapSelect, ExtraLapLegend, useExtraLaps } from './extra-laps';
import { MAX_LANES } from './max-lanes';
import { type LapSelection, OverlaidLapsCache } from './overlaid-laps';
import { formatExtraReadouts, formatReadouts, locateCars } from './readouts';
import { useSharedLaps } from './share-laps';
import { usePausedAtUs, useVisibleLapNumber } from './visible-lap';
import './overlay.css';
import { LapOverlayRenderer } from './renderer';

const MAX_LAP_OPTIONS = 100;
/** The number of points along a lap while the axis is zoomed. It is the most that a trace has. */
const ZOOMED_POINT_COUNT = 4_000;
const STALE_AFTER_US = 2.5 * SECOND_US;

function LapOverlay({ results, traces, settings }: DistancePanelProps) {
  const { analysis, vehicle } = results;
  const isLog = !useActiveSession().source.isLive;
  const pins = usePinnedLaps();
  const { host, renderer } = useRenderer(LapOverlayRenderer);
  const laps = useMemo(() => results.analysis.getFinishedLaps(), [results]);
  const [selectedLap, setSelectedLap] = useState('');
  const visibleLapNumber = useVisibleLapNumber(results, laps);
  const lap =
    laps.find(({ number }) => String(number) === selectedLap) ??
    laps.find(({ number }) => number === visibleLapNumber) ??
    analysis.getCurrentLap();
  const otherResults = useLapResults('all').filter((other) => other.vehicle !== vehicle);
  const comparedLaps = useComparedLaps();
  const pausedAtUs = usePausedAtUs();
  // A lap that the user selects is shown whole.
  const untilUs = selectedLap === '' ? pausedAtUs : Number.POSITIVE_INFINITY;
  const references = listReferenceLaps(results, lap, otherResults, pins, comparedLaps, pausedAtUs);
  const reference = references.find(({ key }) => key === pins.selectedKey) ?? references[0]!;
  const root = useRef<HTMLDivElement>(null);
  const [cache] = useState(() => new OverlaidLapsCache());
  const extraLaps = useExtraLaps(comparedLaps.map(({ run }) => run));
  const extras = extraLaps.laps.map((extra) => ({ ...extra, option: references.find(({ key }) => key === extra.key) }));
  const selection: LapSelection = { results, lap, untilUs, reference, extras };
  useSharedLaps(
    [
      {
        label: `Lap ${lap?.number}`,
        origin: lap && { lap, vehicle, analysis },
        colour: MAIN_OVERLAY_COLOUR,
        dashIndex: 0,
      },
      { label: reference.shortLabel ?? '', origin: reference.origin, colour: 'silver', dashIndex: 1 },
      ...extras.map(({ option, colour, dashIndex }) => ({
        label: option?.shortLabel ?? '',
        origin: option?.origin,
        colour,
        dashIndex,
      })),
    ],
    untilUs,
  );
  const { view } = useActiveSession();
  const frameLoop = useFrameLoop();
  const referenceStore = useReferenceStore();
  const hasViewChanged = useRef(false);
  const [distanceView] = useState(
    () =>
      new DistanceView({
        onChange() {
          hasViewChanged.current = true;
          frameLoop.requestRedraw();
        },
        onClick(fraction) {
          const { main, lengthM = 0 } = cache.laps ?? {};
          const atUs = main?.distanceToTimeUs(fraction * lengthM);
          if (atUs !== undefined) view.handlePanelClick(atUs);
        },
        onReset: view.goLive,
      }),
  );
  useEffect(() => renderer.current!.bindView(distanceView), [renderer, distanceView]);
  useEffect(() => () => setOverlayCars(referenceStore, root, []), [referenceStore]);

  useDeferrableFrame(({ shouldUpdateReadouts, renderStyle, cursorUs, isLive, nowUs }) => {
    if (!shouldUpdateReadouts && !hasViewChanged.current) return;
    hasViewChanged.current = false;
    const pointCount = distanceView.range.to - distanceView.range.from < 0.5 ? ZOOMED_POINT_COUNT : undefined;
    const overlaid = cache.update(selection, traces, settings, pointCount);
    const comparison = overlaid.main;
    const atUs = cursorUs ?? (isLog && isLive ? nowUs : Number.NaN);
    const isHovered = view.getState().cursorUs === undefined && !Number.isNaN(distanceView.pointerFraction);
    const cursorM = isHovered
      ? distanceView.pointerFraction * overlaid.lengthM
      : (comparison?.timeToDistanceM(atUs) ?? Number.NaN);
    const message = comparison ? '' : lap ? `The samples of lap ${lap.number} are not loaded` : 'No data';
    renderer.current!.draw(renderStyle, overlaid, distanceView.range, traces, cursorM, message);
    setOverlayCars(referenceStore, root, locateCars(overlaid, cursorM, isHovered, renderStyle.palette), isHovered);
    const ageUs = Number.isNaN(cursorM) && !isLog ? (comparison?.getAgeUs(Math.min(nowUs, untilUs)) ?? 0) : 0;
    // Without a cursor, every lap is read as far as a running main lap has come.
    const extrasM =
      Number.isNaN(cursorM) && comparison?.lap.isFinished === false ? comparison.completedDistanceM : cursorM;
    const texts = [
      ...formatReadouts(comparison, traces, cursorM),
      ...overlaid.extras.flatMap((extra) => formatExtraReadouts(extra.comparison, traces, extrasM)),
    ];
    if (ageUs > STALE_AFTER_US) texts[1] = formatAge(ageUs);
    setDataAttribute(root.current, 'stale', String(ageUs > STALE_AFTER_US));
    for (const [index, cell] of root.current!.querySelectorAll('[data-text]').entries())
      setText(cell, texts[index] ?? '');
  });

  return (
    <div className="overlay" ref={root}>
      <div className="overlay-toolbar">
        <select
          className="input"
          aria-label="Lap"
          value={selectedLap}
          onChange={(event) => setSelectedLap(event.target.value)}
        >
          <option value="">
            {vehicle.id}, {selectedLap === '' && lap ? describeLap(lap) : 'the lap'} in view
          </option>
          {laps
            .slice(-MAX_LAP_OPTIONS)
            .reverse()
            .map((lapOption) => (
              <option key={lapOption.startUs} value={lapOption.number}>
                {vehicle.id}, {describeLap(lapOption)}
              </option>
            ))}
        </select>
        <span className="hint">over</span>
        <select
          className="input"
          aria-label="Reference"
          value={reference.key}
          onChange={(event) => references[event.target.selectedIndex]!.select()}
        >
          {references.map(({ key, label }) => (
            <option key={key} value={key}>
              {label}
            </option>
          ))}
        </select>
        <AddLapSelect options={references} extras={extraLaps} />
        <strong className="overlay-delta" data-text />
        <span className="hint" data-text />
      </div>
      <div className="canvas-legend">
        {traces.map((trace) => (
          <span key={trace.key}>
            <Swatch
              trace={{
                ...trace,
                dashIndex: 0,
                ...(extras.length > 0 && { colour: MAIN_OVERLAY_COLOUR, shadeIndex: 0 }),
              }}
            />
            <span className="legend-label">{trace.style.label}</span>
            <span className="readout-value overlay-value" data-text />
            <span className="swatch overlay-reference" />
            <span className="legend-label overlay-value" data-text />
            <span className="readout-unit">{trace.style.unit}</span>
          </span>
        ))}
        <ExtraLapLegend options={references} extras={extraLaps} traces={traces} />
      </div>
      <div className="canvas-host" ref={host} role="img" aria-label="The lap and its reference, by distance" />
    </div>
  );
}

export function LapOverlayView({ panel, traces }: PanelProps<object>) {
  return <DistancePanel panel={panel} traces={traces} maxTraces={MAX_LANES} View={LapOverlay} />;
}
